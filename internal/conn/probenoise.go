package conn

import (
	"slices"
	"strings"

	"mcpbus/internal/base/wire"
)

// WithoutProbeNoise returns a server's stderr less the log records that name server/discover. The Python SDK
// logs hundreds of lines about that request, which is our doing and would crowd out the cause of an error.
func WithoutProbeNoise(stderr string) string {
	var kept strings.Builder
	start, end := 0, 0
	endRecord := func() {
		if record := stderr[start:end]; !strings.Contains(record, wire.MethodDiscover) {
			kept.WriteString(record)
		}
		start = end
	}
	for line := range strings.Lines(stderr) {
		if !continuesRecord(line) {
			endRecord()
		}
		end += len(line)
	}
	endRecord()
	return kept.String()
}

// continuesRecord reports whether a line of a log belongs with the one before it.
func continuesRecord(line string) bool {
	text := strings.TrimLeft(line, " \t")
	word, _, _ := strings.Cut(strings.TrimSpace(text), " ")
	if text == line {
		return strings.Contains(word, "Request.") && word == strings.TrimSpace(line) // pydantic's heading, as in PingRequest.method
	}
	// Python's rich leaves the time blank when it repeats, so its records can start indented.
	return !slices.Contains([]string{"DEBUG", "INFO", "WARNING", "ERROR", "CRITICAL"}, word)
}
