package policy

import (
	"fmt"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// Warnings returns the rules that do nothing: the malformed ones, and those that can match no server.
// One is Fatal if it was meant to deny.
func (p *Policy) Warnings() []entry.Problem {
	problems := slices.Clone(p.problems)
	for _, l := range p.all {
		for _, r := range slices.Concat(l.allow.rules, l.deny.rules) {
			if cause, fix := r.whyNeverMatches(); cause != "" {
				found := problem(RuleNeverMatches, r.node, fix, r.label(), "can never match: %s", cause)
				found.Fatal = r.list == DenyKey
				problems = append(problems, found)
			}
		}
	}
	return problems
}

// whyNeverMatches says why no real server can match the rule.
func (r *rule) whyNeverMatches() (cause, fix string) {
	text := r.written[0]
	switch {
	case r.kind == byName && strings.Contains(text, "*"):
		return "names are compared exactly, with no wildcard", "list each name, or use an allowlist"
	case r.kind == byName && strings.TrimSpace(text) != text:
		return "names are compared exactly, and this one starts or ends with white space", "remove the space"
	case r.kind == byCommand && len(r.written) == 1 && strings.Contains(text, " ") && !strings.ContainsAny(strings.Fields(text + " x")[0], `/\`):
		return "the command and its arguments are in one string", "give each argument its own string"
	case r.kind == byCommand && slices.ContainsFunc(r.written, func(word string) bool { return word == "*" || strings.HasSuffix(word, "@*") }):
		return "commands are compared exactly, so * is no wildcard", "list each command in full, or use serverPackage in a policy file"
	case r.kind != byURL, r.url.everything:
	case r.url.flaw != "" && entry.HasReference(text) && !strings.Contains(r.url.flaw, "${"):
		// It may match where the variable is set.
	case r.url.flaw != "":
		return r.url.flaw, "write a pattern such as https://*.example.com/*, or *://example.com:*/* for every scheme and port"
	case !slices.Contains([]string{"*", "http", "https", "ws", "wss", "unix", "pipe"}, r.url.scheme):
		return "no server has the scheme " + r.url.scheme, "use http, https, ws, wss or *"
	case r.url.scheme == "*" && (r.url.port.String() == "443" || r.url.port.String() == "80"):
		return "under *:// a scheme's default port is never matched", "name the scheme, or write :* for any port"
	}
	return "", ""
}

// Lint returns the Warnings, and the rules that hold less than they seem to.
func (p *Policy) Lint() []entry.Problem {
	problems := p.Warnings()
	for _, l := range p.all {
		namesIdle := l.allow.pinsTarget(true) && l.allow.pinsTarget(false)
		for _, r := range l.allow.rules {
			if found, ok := r.looseness(namesIdle); ok {
				problems = append(problems, found)
			}
		}
		for _, r := range l.deny.rules {
			if found, ok := r.gap(); ok {
				problems = append(problems, found)
			}
		}
	}
	switch {
	case p.locked() && p.managed.allowFiles == nil:
		problems = append(problems, problem(RuleLoose, p.lock, "add "+AllowKey+" beside it", LockKey, "discards other allowlists and there is no managed one, so every server is allowed"))
	case !p.locked() && p.managed.allowFiles != nil:
		problems = append(problems, entry.Problem{
			Rule: RuleLoose, Position: document.Position{File: p.managed.allowFiles[0], Line: 1, Column: 1},
			Message: "in Claude Code any user or repository can add to this allowlist", Fix: fmt.Sprintf("set %q to true", LockKey),
		})
	}
	return problems
}

func (r *rule) looseness(namesIdle bool) (entry.Problem, bool) {
	switch host := r.url.host; {
	case r.kind == byName && namesIdle:
		return problem(RuleNeverMatches, r.node, "allow its command or URL instead", r.label(), "can never match: beside rules for commands and for URLs, names count for nothing"), true
	case r.kind == byName:
		return problem(RuleNameOnly, r.node, "allow its serverCommand or serverUrl instead", r.label(), "allows by name alone, and anyone can give a server that name"), true
	case len(r.pkg.names) > 1:
		return problem(RuleLoose, r.node, "put npm:, pypi: or image: before the name", r.label(), "allows that name in every registry, where it may have different owners"), true
	case host.HasWildcard() && host.String() != "*":
		if tail := host[len(host)-1]; strings.Count(tail, ".") < 2 {
			return problem(RuleLoose, r.node, "write the domain in full after *., as in https://*.example.com/*", r.label(), "has a wildcard that runs into other people's domains"), true
		}
	}
	return entry.Problem{}, false
}

// gap finds a denied host that can still be reached. A rule for every host is about its scheme or port.
func (r *rule) gap() (entry.Problem, bool) {
	if cause, _ := r.whyNeverMatches(); cause != "" || r.url.host == nil || r.url.host.String() == "*" {
		return entry.Problem{}, false
	}
	var missed []string
	if r.url.scheme != "*" {
		missed = append(missed, "scheme")
	}
	if r.url.port.String() != "*" {
		missed = append(missed, "port")
	}
	fix := fmt.Sprintf("start it with *://%s:* to cover them all", r.url.host)
	return problem(RuleDenyGap, r.node, fix, r.label(), "misses the same host on another %s", strings.Join(missed, " or ")), missed != nil
}
