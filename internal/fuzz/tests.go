package fuzz

import (
	"fmt"
	"time"

	"mcpbus/internal/base/rawjson"
)

// Tests returns a file for server test, in which each test fails until its finding is fixed.
func Tests(findings []Finding, timeout time.Duration) rawjson.Value {
	type step struct {
		Call      string        `json:"call"`
		Arguments rawjson.Value `json:"arguments"`
		Timeout   string        `json:"timeout,omitempty"`
		Fails     bool          `json:"fails,omitzero"`
		Expect    []string      `json:"expect,omitempty"`
	}
	type test struct {
		Name  string `json:"name"`
		Steps []step `json:"steps"`
	}
	var tests []test
	for i, finding := range findings {
		s := step{Call: finding.Tool, Arguments: finding.Arguments, Fails: finding.Invalid}
		switch finding.Problem {
		case Hang:
			s.Timeout = timeout.String()
		case Blocking:
			s.Timeout = (slowCall + blockedPing).String()
		case Exception, InternalError, BadOutput:
			if s.Fails { // it fails today too, but in the wrong way
				s.Expect = []string{fmt.Sprintf("any(.. | strings; contains(%s)) | not", rawjson.Quote(finding.opening()))}
			}
		}
		tests = append(tests, test{fmt.Sprintf("%s: no %s (%d)", finding.Tool, finding.Problem, i+1), []step{s}})
	}
	return rawjson.Object(rawjson.Field{Name: "tests", Value: rawjson.MustMarshal(tests)})
}

// opening returns the start of the message, which clipping has left alone.
func (f Finding) opening() string {
	runes := []rune(f.Message)
	return string(runes[:min(len(runes), maxMessage/5)])
}
