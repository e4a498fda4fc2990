package finding

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

// Rule describes a kind of finding.
type Rule struct {
	ID       string   `json:"id"`
	Severity Severity `json:"severity"`
	Summary  string   `json:"summary"`
}

// Excerpt is the line that a finding points into, fit to be shown.
type Excerpt struct {
	Before, After string // the text on either side of the position
}

// Excused is a finding that doesn't count, and why.
type Excused struct {
	Finding
	Reason string
}

// Report is a list of findings, and what the formats say around them.
type Report struct {
	Name     string // the command that made it, such as "mcpbus config check"
	Findings []Finding
	Excused  []Excused                     // optional; only SARIF lists them
	Compared bool                          // an earlier revision was judged too, so a finding that isn't Old is new
	Rules    []Rule                        // optional
	FailOn   Severity                      // JUnit's failures are the findings at least this grave
	Excerpt  func(Finding) (Excerpt, bool) // optional
	Color    bool
}

// Renders reports whether Render knows the format.
func Renders(format string) bool {
	return format == "text" || format == "sarif" || format == "github" || format == "junit"
}

// Render writes the report as text, sarif, github or junit.
func Render(w io.Writer, format string, report Report) error {
	var out bytes.Buffer
	var err error
	switch format {
	case "text":
		writeText(&out, report)
	case "github":
		writeGitHub(&out, report)
	case "sarif":
		err = writeSARIF(&out, report)
	case "junit":
		err = writeJUnit(&out, report)
	default:
		err = fmt.Errorf("findings have no format %q", format)
	}
	if err == nil {
		_, err = w.Write(out.Bytes())
	}
	return err
}

// Sort orders findings by file and position, and drops repeats.
func Sort(findings []Finding) []Finding {
	slices.SortFunc(findings, func(a, b Finding) int {
		if order := cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column, b.Severity.Rank()-a.Severity.Rank()); order != 0 {
			return order
		}
		return cmp.Or(strings.Compare(a.Rule, b.Rule), strings.Compare(a.Server, b.Server), strings.Compare(a.Message, b.Message))
	})
	return slices.Compact(findings)
}

// Count returns how many findings are at least as grave as severity, and not old.
func Count(findings []Finding, severity Severity) int {
	count := 0
	for _, f := range findings {
		if f.counts(severity) {
			count++
		}
	}
	return count
}

func (f Finding) counts(from Severity) bool { return !f.Old && f.Severity.Rank() >= from.Rank() }

// grade is the severity, marked if the finding is old.
func (f Finding) grade() string {
	if f.Old {
		return "old " + string(f.Severity)
	}
	return string(f.Severity)
}

// InertJSON respells JSON text so that no CI runner finds a logging command in its strings.
func InertJSON(text []byte) []byte {
	text = bytes.ReplaceAll(text, []byte("##["), []byte(`#\u0023[`))
	return bytes.ReplaceAll(text, []byte("##vso["), []byte(`#\u0023vso[`))
}

// PlainJSON is InertJSON for a table or YAML, which undo escapes: a string that holds a command is spelled as in
// the text format, and every other stays as it is.
func PlainJSON(text []byte) []byte {
	return rawjson.MapScalars(text, func(s rawjson.Scalar) string {
		if !strings.Contains(s.Text, "##[") && !strings.Contains(s.Text, "##vso[") && !slices.ContainsFunc(strings.Split(s.Text, "\n"), opensCommand) {
			return s.Text
		}
		shown := plain(s.Text)
		if opensCommand(shown) {
			return `\` + shown
		}
		return shown
	})
}

func opensCommand(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "::") }

// plain makes text from a file one line of visible characters, with no logging command of GitHub's
// or Azure's runner, which act on those anywhere in a line.
func plain(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(text, "##[", `##\[`), "##vso[", `##vso\[`)
	if !strings.ContainsFunc(text, phrase.IsUnprintable) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if phrase.IsUnprintable(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// headline is the message, with the server's name unless that is what the message is about.
func (f Finding) headline() string {
	if f.Changed != "" {
		f.Message += " (the base had this too, but " + f.Changed + " has changed)"
	}
	if f.Server != "" && !strings.HasPrefix(f.Subject+" ", f.Server+" ") {
		return plain("server " + strconv.Quote(f.Server) + ": " + f.Message)
	}
	return plain(f.Message)
}

func (f Finding) withFix() string {
	if f.Fix == "" {
		return f.headline()
	}
	return f.headline() + "\nFix: " + plain(f.Fix)
}

func (f Finding) place() string {
	file := plain(f.File)
	// At the start of a line, "::" opens a workflow command.
	if strings.HasPrefix(strings.TrimSpace(file), ":") {
		file = "./" + file
	}
	return fmt.Sprintf("%s:%d:%d", file, f.Line, f.Column)
}
