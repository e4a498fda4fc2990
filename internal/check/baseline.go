package check

import (
	"path"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/resolve/policy"
)

// baseline holds the findings of an earlier run. They match by subject, so neither an edit around a finding
// nor a new wording of its message changes anything.
type baseline struct {
	subjects map[fingerprint]int
	// messages are the findings of format 1, which have no subject, by fingerprints without one.
	messages map[fingerprint][]string
}

type fingerprint struct{ rule, file, server, subject string }

func newFingerprint(rule, file, server, subject string) fingerprint {
	switch rule {
	case policy.RuleNeverMatches, policy.RuleNameOnly, policy.RuleDenyGap, policy.RuleLoose, ruleExpired, ruleUnusedException:
		// CI reads the policy from a copy, in another folder.
		file = path.Base(file)
	}
	return fingerprint{rule, file, server, subject}
}

func readBaseline(path string) (baseline, error) {
	known := baseline{map[fingerprint]int{}, map[fingerprint][]string{}}
	if path == "" {
		return known, nil
	}
	const hint = "make one with 'mcpbus config check > FILE'"
	source, err := document.ReadNamed(path)
	if err != nil {
		return known, fault.From(err).WithHint(hint)
	}
	doc, err := document.Parse(path, source, document.Strict)
	if err != nil {
		return known, err
	}
	if doc.Root().Kind() != document.Array {
		return known, fault.New(fault.BadFile, "invalid_baseline", "%s holds %s, not an array of findings", path, doc.Root().Kind()).WithHint(hint)
	}
	for _, f := range doc.Root().Elements() {
		key := newFingerprint(f.Get("rule").Text(), f.Get("file").Text(), f.Get("server").Text(), f.Get("subject").Text())
		switch {
		case key.rule == "" || key.file == "":
			return known, fault.New(fault.BadFile, "invalid_baseline", "%s: this is not a finding with a rule and a file", f.Position()).WithHint(hint)
		case f.Get("subject").Exists():
			known.subjects[key]++
		default:
			known.messages[key] = append(known.messages[key], f.Get("message").Text())
		}
	}
	return known, nil
}

// take reports which of the findings the baseline lists. Each listing is used once.
func (b baseline) take(findings []finding.Finding) []bool {
	listed := make([]bool, len(findings))
	for i, f := range findings {
		if key := newFingerprint(f.Rule, f.File, f.Server, f.Subject); b.subjects[key] > 0 {
			b.subjects[key]--
			listed[i] = true
		} else {
			listed[i] = b.takeMessage(f, func(message string) bool { return message == f.Message })
		}
	}
	// A listing of format 1 that no finding repeats word for word may be for one that has been reworded.
	for i, f := range findings {
		listed[i] = listed[i] || b.takeMessage(f, func(message string) bool { return namesSubject(message, f.Subject) })
	}
	return listed
}

func (b baseline) takeMessage(f finding.Finding, matches func(message string) bool) bool {
	key := newFingerprint(f.Rule, f.File, f.Server, "")
	messages := b.messages[key]
	at := slices.IndexFunc(messages, matches)
	if at >= 0 {
		messages[at] = messages[0]
		b.messages[key] = messages[1:]
	}
	return at >= 0
}

// namesSubject reports whether a message of format 1 is about the subject. Such a message has the subject's
// names as whole words, before it goes on to the consequence.
func namesSubject(message, subject string) bool {
	words := func(text string) []string {
		return strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(` "${},:`, r) })
	}
	for _, consequence := range []string{": ", ", so ", " at no fixed version"} { // as format 1 words them
		message, _, _ = strings.Cut(message, consequence)
	}
	named := words(message)
	return !slices.ContainsFunc(words(subject), func(word string) bool { return !slices.Contains(named, word) })
}

// left counts the listings that no finding has used.
func (b baseline) left() (count int) {
	for _, n := range b.subjects {
		count += n
	}
	for _, messages := range b.messages {
		count += len(messages)
	}
	return count
}
