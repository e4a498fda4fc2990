package fuzz

import (
	"cmp"
	"fmt"
	"time"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/suite"
)

// Tests returns a file for server test, in which each test fails until its finding is fixed.
func Tests(findings []Finding, timeout time.Duration) *suite.File {
	file := &suite.File{}
	for i, finding := range findings {
		s := suite.Step{Call: finding.Tool, Arguments: finding.Arguments, Fails: finding.Invalid}
		if finding.Tool == "" {
			s = suite.Step{Request: conn.Tools.Method}
		}
		if finding.late {
			s.Wait = afterReplay.String()
		}
		switch finding.Problem {
		case Unawaited:
			s.Expect = []string{fmt.Sprintf("any(.. | strings; test(%s)) | not", rawjson.Quote(unawaitedText))}
		case Hang:
			s.Timeout = timeout.String()
		case Unmarked:
			s.Fails = true
		case Blocking:
			s.Timeout = (slowCall + blockedPing).String()
		case Exception, InternalError, BadOutput, BadReply:
			if s.Fails { // it fails today too, but in the wrong way
				s.Expect = []string{fmt.Sprintf("any(.. | strings; contains(%s)) | not", rawjson.Quote(finding.opening()))}
			}
		}
		name := fmt.Sprintf("%s: no %s (%d)", cmp.Or(finding.Tool, "start"), finding.Problem, i+1)
		file.Tests = append(file.Tests, suite.Test{Name: name, Steps: append(finding.before, s)})
	}
	return file
}

// opening returns the start of the message, which clipping has left alone.
func (f Finding) opening() string {
	runes := []rune(f.Message)
	return string(runes[:min(len(runes), maxMessage/5)])
}
