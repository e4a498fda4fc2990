package lock

import (
	"cmp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/tooltext"
)

// Outcome is what a comparison found.
type Outcome struct {
	Differences []Difference
	Warnings    []Warning // about the newer side
	Written     bool      // the file was changed
	Failures    []Failure
}

// Failure is a server that could not be compared. Its text is masked.
type Failure struct{ Server, Message, Fix string }

const ruleUnchecked = "lock-unchecked"

// Threshold says which differences fail a check. With the zero value none does.
type Threshold struct {
	Least Impact // the mildest that does
	Named bool   // the servers were asked for by name, so one that the lock lacks always does
}

func (t Threshold) fails(d Difference) bool {
	worstFirst := []Impact{Breaking, Text, Compatible}
	return slices.Index(worstFirst, d.Impact) <= slices.Index(worstFirst, t.Least) || t.Named && d.Kind == "server"
}

// Drift returns the error for differences from the lock, or nil if none of them fails.
func (f *File) Drift(differences []Difference, threshold Threshold) *fault.Error {
	if !slices.ContainsFunc(differences, threshold.fails) {
		return nil
	}
	counts := map[Impact]int{}
	for _, difference := range differences {
		counts[difference.Impact]++
	}
	return fault.New(fault.Negative, codeDrift, "%s from %s: %d breaking, %d compatible, %d in text",
		phrase.Count(len(differences), "difference"), f.Path, counts[Breaking], counts[Compatible], counts[Text])
}

// Rules describes the findings of Findings.
func Rules() []finding.Rule {
	return []finding.Rule{
		{ID: ruleOf(Breaking), Severity: finding.Error, Summary: "A call that worked may fail, or a promise about a tool is withdrawn."},
		{ID: ruleOf(Text), Severity: finding.Warning, Summary: "Text that a model reads is new or has changed."},
		{ID: ruleOf(Compatible), Severity: finding.Note, Summary: "A server has changed, and existing callers keep working."},
		{ID: ruleUnchecked, Severity: finding.Error, Summary: "A server could not be asked, so it may differ from the lock."},
		{ID: RuleToolText, Severity: finding.Warning, Summary: "A server's text hides something, or gives the model a harmful order."},
	}
}

func ruleOf(impact Impact) string { return "lock-" + string(impact) }

// Findings places an outcome in the lock, which is shown as file. The differences that fail are its errors.
func (f *File) Findings(outcome Outcome, threshold Threshold, file string) []finding.Finding {
	findings := []finding.Finding{}
	add := func(found finding.Finding, at document.Position) {
		found.File, found.Line, found.Column = file, max(at.Line, 1), max(at.Column, 1)
		findings = append(findings, found)
	}
	for _, d := range outcome.Differences {
		found := finding.Finding{Rule: ruleOf(d.Impact), Severity: finding.Note, Server: d.Server, Subject: itemLabel(d.Kind, d.Name) + d.Path, Message: d.Message}
		if d.Name != "" {
			found.Message = itemLabel(d.Kind, d.Name) + ": " + d.Message
		}
		if texts := d.newTexts(); texts != nil {
			found.Message += "; new text: " + strings.Join(texts, ", ")
		}
		if threshold.fails(d) {
			found.Severity, found.Fix = finding.Error, Accept
		} else if d.Impact == Text {
			found.Severity = finding.Warning
		}
		add(found, f.Position(d.Server, d.Kind, d.Name, slices.Collect(jsontext.Pointer(d.Path).Tokens())))
	}
	for _, w := range outcome.Warnings {
		add(finding.Finding{Rule: RuleToolText, Severity: finding.Warning, Server: w.Server, Subject: w.Subject(), Message: w.Message(), Fix: tooltext.Fix},
			f.Position(w.Server, w.Kind, w.Name, w.Match.Path))
	}
	for _, failure := range outcome.Failures {
		server := cmp.Or(f.Key, failure.Server)
		add(finding.Finding{Rule: ruleUnchecked, Severity: finding.Error, Server: server, Subject: server, Message: "not checked: " + failure.Message, Fix: failure.Fix},
			f.Position(server, "server", "", nil))
	}
	return finding.Sort(findings)
}

// Accept is the advice for differences that fail.
const Accept = "review the differences, then run 'mcpbus tools lock' and commit the file"

// Position returns where a path into an item stands in the lock, or the nearest place around it that exists.
// It is not safe for concurrent use.
func (f *File) Position(server, kind, name string, path []string) document.Position {
	node := f.root
	for _, key := range append([]string{"servers", server, cmp.Or(listOf(kind).member, kind), name}, path...) {
		if f.members[node.Offset()] == nil {
			f.members[node.Offset()] = map[string]document.Node{}
			for _, member := range node.Members() {
				f.members[node.Offset()][member.Name()] = member.Value
			}
		}
		next, found := f.members[node.Offset()][key]
		if !found {
			break
		}
		node = next
	}
	return node.Position()
}
