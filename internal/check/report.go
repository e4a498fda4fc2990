package check

import (
	"path/filepath"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

// report collects what one file, or one plugin, gave.
type report struct {
	*project
	found          []found
	records        []resolve.Record
	files, servers int
	names          []named   // of the servers in a .mcp.json
	read           []string  // the files that a plugin read
	defined        []string  // the names of its servers, a plugin's also bare
	judged         []*server // under --base
}

func (p *project) newReport() *report { return &report{project: p} }

// add reports a problem. The caller may change what it returns, until the next one is added.
func (r *report) add(server string, problem entry.Problem) *found {
	rule, _ := findRule(problem.Rule)
	at := problem.Position
	f := found{Finding: finding.Finding{
		Rule: rule.ID, Severity: rule.Severity, File: r.display(at.File), Line: max(at.Line, 1), Column: max(at.Column, 1),
		Server: withoutTokens(server), Subject: withoutTokens(r.displayIn(problem.Subject)),
		Message: withoutTokens(r.displayIn(problem.Message)), Fix: withoutTokens(r.displayIn(problem.Fix)),
	}, path: at.File}
	f.unexcusable = rule.ID == ruleDenied || rule.ID == ruleBypass || rule.hides && r.gate.active
	if problem.Fatal || f.unexcusable {
		f.Severity = finding.Error
	}
	r.found = append(r.found, f)
	return &r.found[len(r.found)-1]
}

// withoutTokens is for a text that quotes a file's keys, where a token may have been pasted too.
func withoutTokens(text string) string { return secret.Hide(text, secret.Tokens(text)) }

func (r *report) addAt(server, rule string, at document.Node, subject, message, fix string) {
	r.add(server, entry.Problem{Rule: rule, Position: at.Position(), Subject: subject, Message: message, Fix: fix})
}

func (r *report) addAll(server string, problems []entry.Problem) {
	for _, problem := range problems {
		r.add(server, problem)
	}
}

// display returns a path as the user would write it, so that findings are the same wherever the project lies.
func (p *project) display(path string) string {
	if p.root == "" || !filepath.IsAbs(path) {
		return filepath.ToSlash(path)
	}
	relative, err := filepath.Rel(p.root, path)
	if err != nil {
		return filepath.ToSlash(path)
	}
	return filepath.ToSlash(filepath.Join(p.given, relative))
}

func (p *project) displayIn(text string) string {
	if len(p.root) < 2 || !strings.Contains(text, p.root) {
		return text
	}
	return strings.ReplaceAll(text, p.root+string(filepath.Separator), strings.TrimSuffix(p.display(filepath.Join(p.root, "x")), "x"))
}
