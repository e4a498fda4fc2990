package finding

import (
	"bytes"
	"fmt"
	"io"
	"strings"
)

// Case is the outcome of a test. Unlike a finding, it is reported also when all is well.
type Case struct {
	Name, File   string
	Line, Column int // of the failure, or else of the test
	Seconds      float64
	Failure      string // one line or several; empty if the test passed
}

// RenderCases writes the outcomes of a command's tests as text, github or junit.
func RenderCases(w io.Writer, format, command string, cases []Case) error {
	var out bytes.Buffer
	all := junitSuites{Name: command, Tests: len(cases)}
	for i, c := range cases {
		at, name, file := Finding{Rule: c.Name, File: c.File, Line: c.Line, Column: c.Column}, plain(c.Name), plain(c.File)
		lines := strings.Split(c.Failure, "\n")
		for i, line := range lines {
			lines[i] = plain(strings.ReplaceAll(line, "\t", "    "))
		}
		failure := at.place() + ": " + strings.Join(lines, "\n  | ")
		switch {
		case format == "junit":
			if i == 0 || c.File != cases[i-1].File {
				all.Suites = append(all.Suites, junitSuite{Name: file})
			}
			suite := &all.Suites[len(all.Suites)-1]
			test := junitCase{Name: name, Class: file, File: file, Line: c.Line, Seconds: fmt.Sprintf("%.3f", c.Seconds)}
			if c.Failure != "" {
				test.Failure = &junitFailure{Type: Error, Message: lines[0], Text: failure}
				suite.Failures++
				all.Failures++
			}
			suite.Tests++
			suite.Cases = append(suite.Cases, test)
		case c.Failure == "":
			fmt.Fprintf(&out, "ok    %s\n", name)
		case format == "github":
			fmt.Fprintf(&out, "FAIL  %s\n", name)
			annotate(&out, string(Error), at, failure)
		default:
			fmt.Fprintf(&out, "FAIL  %s\n  %s\n", name, failure)
		}
	}
	if format == "junit" {
		if err := all.write(&out); err != nil {
			return err
		}
	}
	_, err := w.Write(out.Bytes())
	return err
}
