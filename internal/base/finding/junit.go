package finding

import (
	"bytes"
	"cmp"
	"encoding/xml"
)

type junitSuites struct {
	XMLName  xml.Name     `xml:"testsuites"`
	Name     string       `xml:"name,attr"`
	Tests    int          `xml:"tests,attr"`
	Failures int          `xml:"failures,attr"`
	Suites   []junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	Name     string      `xml:"name,attr"`
	Tests    int         `xml:"tests,attr"`
	Failures int         `xml:"failures,attr"`
	Cases    []junitCase `xml:"testcase"`
}

type junitCase struct {
	Name    string        `xml:"name,attr"`
	Class   string        `xml:"classname,attr"`
	File    string        `xml:"file,attr,omitempty"`
	Line    int           `xml:"line,attr,omitempty"`
	Seconds string        `xml:"time,attr,omitempty"`
	Failure *junitFailure `xml:"failure"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitFailure struct {
	Type    Severity `xml:"type,attr"`
	Message string   `xml:"message,attr"`
	Text    string   `xml:",chardata"`
}

// writeJUnit writes a suite for each file and a case for each finding. A clean report has one passing
// case, since some readers take a report with none for a fault.
func writeJUnit(out *bytes.Buffer, report Report) error {
	all := junitSuites{Name: report.Name, Tests: max(len(report.Findings), 1)}
	for i, f := range report.Findings {
		file := plain(f.File)
		if i == 0 || f.File != report.Findings[i-1].File {
			all.Suites = append(all.Suites, junitSuite{Name: file})
		}
		suite := &all.Suites[len(all.Suites)-1]
		test := junitCase{Name: plain(f.Rule) + " at " + f.place(), Class: file, File: file, Line: f.Line}
		if text := f.grade() + ": " + f.withFix(); f.counts(cmp.Or(report.FailOn, Error)) {
			test.Failure = &junitFailure{Type: f.Severity, Message: f.headline(), Text: text}
			suite.Failures++
			all.Failures++
		} else {
			test.Output = text
		}
		suite.Tests++
		suite.Cases = append(suite.Cases, test)
	}
	if len(all.Suites) == 0 {
		all.Suites = []junitSuite{{Name: report.Name, Tests: 1, Cases: []junitCase{{Name: "no findings", Class: report.Name}}}}
	}
	return all.write(out)
}

func (all junitSuites) write(out *bytes.Buffer) error {
	out.WriteString(xml.Header)
	encoder := xml.NewEncoder(out)
	encoder.Indent("", "  ")
	err := encoder.Encode(all)
	out.WriteByte('\n')
	return err
}
