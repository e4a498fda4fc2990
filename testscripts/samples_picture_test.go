//go:build unix

package testscripts

import (
	"fmt"
	"html"
	"os"
	"regexp"
	"strings"
	"testing"
)

var (
	// coloured matches a run of text with the codes that colour it.
	coloured = regexp.MustCompile("\x1b\\[([0-9;]+)m(.*?)\x1b\\[0m")
	// systemProgram matches what the doctor says of a program, which depends on the machine.
	systemProgram = regexp.MustCompile(`/\S+, a program for \w+/\w+`)
)

// TestSamplesPicture keeps the README's picture true to a run of the doctor on a terminal. UPDATE_SCRIPTS draws it again.
func TestSamplesPicture(t *testing.T) {
	const path, command = "../docs/doctor.svg", "mcpbus server doctor -o text -- sh server.sh"
	home := newSampleHome(t)
	home.write(t, "server.sh", "echo 'fatal: DATABASE_URL is not set' >&2; exit 3\n")
	screen, err := home.run(t, nil, "typing", "", "sh", "-c", "stty -echo; "+command+"; test $? = 1")
	must(t, err)
	got := drawTerminal("$ \x1b[1m" + command + "\x1b[0m\n" + screen)
	if os.Getenv("UPDATE_SCRIPTS") != "" {
		must(t, os.WriteFile(path, []byte(got), 0o600))
	}
	want, err := os.ReadFile(path)
	must(t, err)
	if !sampleMatches(systemProgram.ReplaceAllString(string(want), "…"), got) {
		t.Errorf("%s is out of date; run this test with UPDATE_SCRIPTS=1. The screen is now:\n%s", path, screen)
	}
}

// drawTerminal returns an SVG of a screen of 100 columns. Each of its colour codes becomes a class.
func drawTerminal(screen string) string {
	const width, lineHeight, margin = 830, 18, 20
	lines := strings.Split(strings.TrimSpace(screen), "\n")
	height := len(lines)*lineHeight + 2*margin
	var svg strings.Builder
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" xml:space="preserve">
<style>
text { font: 13px ui-monospace, Menlo, Consolas, "DejaVu Sans Mono", monospace; fill: #e6edf3; white-space: pre }
.c1 { font-weight: bold } .c2 { fill: #9198a1 } .c31 { fill: #ff7b72 } .c32 { fill: #3fb950 } .c33 { fill: #d29922 }
</style>
<rect width="100%%" height="100%%" rx="8" fill="#0d1117"/>
`, width, height)
	for i, line := range lines {
		spans := coloured.ReplaceAllStringFunc(html.EscapeString(line), func(run string) string {
			parts := coloured.FindStringSubmatch(run)
			return fmt.Sprintf(`<tspan class="c%s">%s</tspan>`, strings.ReplaceAll(parts[1], ";", " c"), parts[2])
		})
		fmt.Fprintf(&svg, "<text x=\"%d\" y=\"%d\">%s</text>\n", margin, margin+13+i*lineHeight, spans)
	}
	return svg.String() + "</svg>\n"
}
