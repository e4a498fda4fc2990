package doctor

import (
	"strings"

	"mcpbus/internal/base/finding"
	"mcpbus/internal/resolve"
)

// Severity returns how much a verdict matters, or "" for one that is no finding.
func (s Status) Severity() finding.Severity {
	return map[Status]finding.Severity{Fail: finding.Error, Warn: finding.Warning}[s]
}

// Findings returns a server's warnings and failures, placed at its entry in file.
func Findings(record resolve.Record, file string, checks []Check) []finding.Finding {
	var findings []finding.Finding
	for _, check := range checks {
		if check.Status.Severity() == "" {
			continue
		}
		message := check.Message
		if len(check.Details) > 0 {
			message += ": " + strings.Join(check.Details, "; ")
		}
		if check.Spec != "" {
			message += " (" + check.Spec + ")"
		}
		findings = append(findings, finding.Finding{
			Rule: check.Check, Severity: check.Status.Severity(), File: file, Line: max(record.Line, 1), Column: max(record.Column, 1),
			Server: record.Name, Subject: check.Check, Message: message, Fix: check.Fix,
		})
	}
	return findings
}
