package proc

import (
	"errors"
	"slices"
	"strings"
)

// cmdLine returns the command line for what only cmd.exe can run on Windows: a batch file such as npx.cmd, or a line
// from Shell. Real executables need none, and viaShell is false.
//
// Each argument of a batch file is quoted, with its quotes doubled. That keeps cmd.exe inside quotes for all of the
// text, on its first reading and again when a shim passes %* on, so & | < > and ^ stay text.
func cmdLine(path string, args []string) (line string, viaShell bool, err error) {
	lower := strings.ToLower(path)
	if strings.HasSuffix(lower, `\cmd.exe`) && len(args) == 4 && slices.Equal(args[:3], []string{"/d", "/s", "/c"}) {
		return `cmd.exe /d /s /c "` + args[3] + `"`, true, nil
	}
	if !strings.HasSuffix(lower, ".cmd") && !strings.HasSuffix(lower, ".bat") {
		return "", false, nil
	}
	words := make([]string, 0, len(args)+1)
	for _, word := range append([]string{path}, args...) {
		if strings.ContainsAny(word, "\r\n") {
			return "", false, errors.New("a batch file cannot take an argument with a line break")
		}
		words = append(words, quoteForBatch(word))
	}
	return `cmd.exe /d /s /e:on /v:off /c "` + strings.Join(words, " ") + `"`, true, nil
}

func quoteForBatch(word string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	slashes := 0
	for _, r := range word {
		switch r {
		case '"':
			quoted.WriteString(strings.Repeat(`\`, slashes) + `""`)
		case '%':
			// Quotes don't stop %NAME%. An empty slice of %cd% after each percent sign does.
			quoted.WriteString("%%cd:~,%")
		default:
			quoted.WriteRune(r)
		}
		slashes++
		if r != '\\' {
			slashes = 0
		}
	}
	return quoted.String() + strings.Repeat(`\`, slashes) + `"`
}
