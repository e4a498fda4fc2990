package suite

import (
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/phrase"
)

// Result is the record of one test.
type Result struct {
	File       string   `json:"file"`
	Line       int      `json:"line"`
	Name       string   `json:"name"`
	Status     string   `json:"status"` // passed or failed
	DurationMs float64  `json:"durationMs"`
	Failure    *Failure `json:"failure,omitzero"`
}

// Failure is why a test failed. Its text is masked.
type Failure struct {
	Step    int    `json:"step"` // from 1
	Line    int    `json:"line"`
	Column  int    `json:"column"`
	Code    string `json:"code"`
	Message string `json:"message"`
	Diff    string `json:"diff,omitempty"`   // from the snapshot to the result
	Stderr  string `json:"stderr,omitempty"` // the server's, during the step
}

// failureAt returns an error as the failure of a part of a step.
func failureAt(node document.Node, err error) *Failure {
	cause, at := fault.From(err), node.Position()
	return &Failure{Line: at.Line, Column: at.Column, Code: cause.Code, Message: cause.Error()}
}

func negative(code, message string, args ...any) error {
	return fault.New(fault.Negative, code, message, args...)
}

// Report is the outcome of a run.
type Report struct {
	Results  []Result
	Uncalled []string // the listed tools that no test called
}

// Failed returns how many tests failed.
func (r *Report) Failed() (count int) {
	for _, result := range r.Results {
		if result.Failure != nil {
			count++
		}
	}
	return count
}

// Summary says how many tests passed, and which tools none called.
func (r *Report) Summary() string {
	summary := phrase.Count(len(r.Results)-r.Failed(), "test") + " passed"
	if len(r.Uncalled) > 0 {
		summary += "; no test called " + strings.Join(r.Uncalled, ", ")
	}
	return summary
}

// Cases returns the results as the formats of CI systems take them.
func (r *Report) Cases() []finding.Case {
	cases := make([]finding.Case, len(r.Results))
	for i, result := range r.Results {
		c := finding.Case{Name: result.Name, File: result.File, Line: result.Line, Seconds: result.DurationMs / 1000}
		if f := result.Failure; f != nil {
			c.Line, c.Column, c.Failure = f.Line, f.Column, f.Message
			if f.Diff != "" {
				c.Failure += "\n" + f.Diff
			}
			if f.Stderr != "" {
				c.Failure += "\nthe server's stderr:\n" + strings.TrimRight(f.Stderr, "\n")
			}
		}
		cases[i] = c
	}
	return cases
}
