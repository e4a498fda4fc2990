package check

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
)

const revoke = "revoke it, since it stays in the history, and write ${VARIABLE} in its place"

// findSecrets reports the credentials under root. A token's shape counts anywhere; a name such as "password" counts
// only in an env object or a server's entry.
func (r *report) findSecrets(root document.Node, servers []*server) {
	doc := root.Document()
	servers = slices.DeleteFunc(slices.Clone(servers), func(s *server) bool { return s.written.Document() != doc })
	slices.SortFunc(servers, func(a, b *server) int { return a.written.Offset() - b.written.Offset() })
	for t := range texts(root) {
		spans := t.credentials()
		if spans == nil {
			continue
		}
		name, configures := "", t.isVariable()
		if at := sort.Search(len(servers), func(i int) bool { return servers[i].written.Offset() > t.Start }) - 1; at >= 0 {
			if s := servers[at]; t.Start < s.written.Offset()+len(s.written.Raw()) {
				name, configures = s.name, t.Name() != "description" && !strings.Contains(t.Name(), "comment") && !strings.Contains(t.Name(), "note")
			}
		}
		var worst finding.Severity
		kind := ""
		for _, span := range spans {
			if severity := gravity(t.Name(), t.Text, span); (span.Shaped || configures) && severity.Rank() > worst.Rank() {
				worst, kind = severity, span.Kind
			}
		}
		if kind == "" {
			continue
		}
		if strings.HasPrefix(kind, "the value of") {
			kind = "a credential"
		}
		field := secret.Redact(t.Name())
		if t.isVariable() || t.isHeader() {
			field = t.Parent() + "." + field
		}
		message, fix := fmt.Sprintf("%s holds %s", cmp.Or(field, "the file"), kind), revoke
		if worst != finding.Error {
			message, fix = fmt.Sprintf("%s holds what may be %s", cmp.Or(field, "the file"), kind), "if it is real, write ${VARIABLE} in its place"
		}
		r.add(name, entry.Problem{Rule: ruleSecret, Position: doc.PositionAt(t.Start), Subject: field, Message: message, Fix: fix}).Severity = worst
	}
	if doc != nil {
		r.findTokens(doc.Path, doc.Source)
	}
}

// findTokens reports the tokens that a parser doesn't yield: those in keys, in comments, and in a file that is broken.
func (r *report) findTokens(path string, source []byte) {
	var reported map[int]bool
	text, doc := string(source), &document.Document{Path: path, Source: source}
	for _, span := range secret.Tokens(text) {
		if gravity("", text, span) != finding.Error {
			continue
		}
		if reported == nil {
			reported = map[int]bool{}
			file := r.display(path)
			for _, f := range r.found {
				reported[f.Line] = reported[f.Line] || f.Rule == ruleSecret && f.Severity == finding.Error && f.File == file
			}
		}
		if at := doc.PositionAt(span.Start); !reported[at.Line] {
			reported[at.Line] = true
			r.add("", entry.Problem{Rule: ruleSecret, Position: at, Message: "the file holds " + span.Kind, Fix: revoke})
		}
	}
}

func gravity(key, text string, span secret.Span) finding.Severity {
	return [...]finding.Severity{secret.Placeholder: "", secret.Doubtful: finding.Warning, secret.Real: finding.Error}[secret.Weigh(key, text, span)]
}
