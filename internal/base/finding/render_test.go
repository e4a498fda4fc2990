package finding

import (
	"encoding/xml"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

func render(t rapid.TB, format string, report Report) string {
	var out strings.Builder
	if err := Render(&out, format, report); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestTextPutsTheCaretUnderThePosition(t *testing.T) {
	got := render(t, "text", Report{
		Findings: []Finding{{Rule: "r", Severity: Warning, File: "a.json", Line: 12, Column: 9, Server: "s", Message: "bad", Fix: "mend"}},
		Excerpt:  func(Finding) (Excerpt, bool) { return Excerpt{"\t\t\"é名\":\t", "1\r\n"}, true },
	})
	want := "a.json:12:9: warning: server \"s\": bad [r]\n  12 | \"é名\": 1\n     |        ^\n  fix: mend\n"
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

func TestJUnitFailsOnlyWhatFailsTheCommand(t *testing.T) {
	findings := []Finding{{Severity: Error, File: "a"}, {Severity: Warning, File: "a"}, {Severity: Note, File: "b"}}
	for failOn, want := range map[Severity]int{Error: 1, Warning: 2, Note: 3} {
		if got := strings.Count(render(t, "junit", Report{Findings: findings, FailOn: failOn}), "<failure"); got != want {
			t.Errorf("failing on %s: %d failures, want %d", failOn, got, want)
		}
	}
}

func TestNamesStayTextInEveryFormat(t *testing.T) {
	piece := rapid.SampledFrom([]string{"\n", "\r", "::error::", ":", "##[", "#", "[", "##vso[", "%0A", ",", "\x1b[2J", "\u202e", "\u2028", "\x00", "\xff", "]]>", "<b>", "[a](b)", "{0}", " ", "a"})
	hostile := rapid.Map(rapid.SliceOfN(piece, 1, 5), func(pieces []string) string { return strings.Join(pieces, "") })
	rapid.Check(t, func(t *rapid.T) {
		text := hostile.Draw(t, "text")
		report := Report{
			Findings: []Finding{{Rule: text, Severity: Error, File: text, Line: 1, Column: 1, Server: text, Message: text, Fix: text}},
			Excerpt:  func(Finding) (Excerpt, bool) { return Excerpt{text, text}, true },
		}
		for _, format := range []string{"text", "github", "junit", "sarif"} {
			out := render(t, format, report)
			commands := 0
			for line := range strings.Lines(out) {
				if strings.HasPrefix(strings.TrimSpace(line), "::") {
					commands++
				}
			}
			if (commands == 1) != (format == "github") || commands > 1 || strings.Contains(out, "##[") || strings.Contains(out, "##vso[") || strings.ContainsAny(out, "\r\x1b\x00\u202e") {
				t.Fatalf("%s lets markup through: %q", format, out)
			}
		}

		var suites junitSuites
		if err := xml.Unmarshal([]byte(render(t, "junit", report)), &suites); err != nil || suites.Suites[0].Cases[0].Failure.Message != report.Findings[0].headline() {
			t.Fatalf("junit reads back as %+v: %v", suites, err)
		}
		var log sarifLog
		if err := rawjson.Unmarshal([]byte(render(t, "sarif", report)), &log); err != nil {
			t.Fatal(err)
		}
		result := log.Runs[0].Results[0]
		uri, err := url.Parse(result.Locations[0].Physical.Artifact.URI)
		if err != nil || strings.TrimPrefix(uri.Path, "./") != text || strings.Contains(result.Message.Text, "[a](b)") {
			t.Fatalf("sarif has %+v: %v", result, err)
		}
	})
}
