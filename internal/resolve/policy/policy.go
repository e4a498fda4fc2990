// Package policy decides which servers and tools the allowlists and denylists admit: those in the host's
// settings, read as the host reads them, and those in a policy file, which is read strictly.
package policy

import (
	"fmt"
	"slices"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/launcher"
)

// The rules that a policy's own problems are tagged with.
const (
	RuleMalformed    = "policy-malformed"
	RuleNeverMatches = "policy-never-matches"
	RuleNameOnly     = "policy-name-only"
	RuleDenyGap      = "policy-deny-gap"
	RuleLoose        = "policy-loose"
)

// Source says how much of a settings file counts.
type Source int

// The sources.
const (
	Other    Source = iota // user, project or local settings
	Managed                // may lock the allowlist
	DenyOnly               // the host ignores the file for a wrongly typed key; we keep its deny rules
)

// Policy is every list that applies. Once built it is safe for concurrent use.
type Policy struct {
	variables Variables

	settings lists // all of the host's, added up
	managed  lists // just the managed allowlists
	voided   lists // the denylists of DenyOnly files
	lock     document.Node
	files    []*File
	all      []lists // each set that a server must pass; the first is the host's

	deniedTools, askedTools toolRules

	problems []entry.Problem
}

// lists is an allowlist and a denylist that are judged together.
type lists struct {
	allow, deny ruleList
	allowFiles  []string // where allowlists stand, even empty ones
	strict      bool     // they are a policy file's
}

// New returns a policy that admits everything.
func New(variables Variables) *Policy { return (&Policy{variables: variables}).gather() }

// AddSettings adds the lists and tool rules of a settings file. Files come lowest rank first.
func (p *Policy) AddSettings(doc *document.Document, source Source) {
	defer p.gather()
	root := doc.Root()
	p.deniedTools.add(root.Get("permissions", "deny"))
	p.askedTools.add(root.Get("permissions", "ask"))
	denied := p.readList(root.Get(DenyKey), DenyKey)
	if source == DenyOnly {
		p.voided.deny.add(denied)
		return
	}
	p.settings.deny.add(denied)

	allowlist := root.Get(AllowKey)
	allowed := p.readList(allowlist, AllowKey)
	if allowlist.Kind() == document.Array || source == Managed && allowlist.Exists() {
		p.settings.addAllowlist(doc.Path, allowed)
		if source == Managed {
			p.managed.addAllowlist(doc.Path, allowed)
		}
	}
	if lock := root.Get(LockKey); source == Managed && lock.Exists() {
		p.lock = lock
	}
}

func (l *lists) addAllowlist(file string, rules []rule) {
	l.allow.add(rules)
	l.allowFiles = append(l.allowFiles, file)
}

// locked takes any value but false for true, as the host does.
func (p *Policy) locked() bool {
	return p.lock.Exists() && string(p.lock.Raw()) != "false" && p.lock.Text() != "false"
}

// hostLists returns the lists by which the host decides.
func (p *Policy) hostLists() lists {
	if p.locked() {
		return lists{allow: p.managed.allow, allowFiles: p.managed.allowFiles, deny: p.settings.deny}
	}
	return p.settings
}

func (p *Policy) readList(list document.Node, key string) (rules []rule) {
	if list.Exists() && list.Kind() != document.Array {
		p.problems = append(p.problems, problem(RuleMalformed, list, "write an array of rules", key, "is %s, not an array, so it lists nothing", list.Kind()))
	}
	for index, node := range list.Elements() {
		r, flaw := parseRule(key, index, node, false)
		if flaw != "" {
			p.problems = append(p.problems, problem(RuleMalformed, node, ruleShapes, r.label(), "is ignored: %s", flaw))
			continue
		}
		r.compile(p.variables)
		rules = append(rules, r)
	}
	return rules
}

const ruleShapes = `write one of {"serverName": "name"}, {"serverCommand": ["program", "argument"]} and {"serverUrl": "https://host/*"}`

// problem makes a statement about a subject, such as a rule's label.
func problem(rule string, at document.Node, fix, subject, statement string, args ...any) entry.Problem {
	return entry.Problem{Rule: rule, Position: at.Position(), Subject: subject, Message: subject + " " + fmt.Sprintf(statement, args...), Fix: fix}
}

// AddFile adds a policy file, which a server must pass on its own.
func (p *Policy) AddFile(file *File) {
	compiled := *file
	compiled.allow.add(p.compile(file.writtenAllow))
	compiled.deny.add(p.compile(file.writtenDeny))
	compiled.strict, compiled.grants = true, slices.Clone(file.grants)
	for i, g := range file.grants {
		compiled.grants[i].allow.add(p.compile(g.written))
	}
	p.files = append(p.files, &compiled)
	p.gather()
	p.deniedTools.add(file.Document.Root().Get("permissions", "deny"))
}

func (p *Policy) compile(written []rule) []rule {
	rules := slices.Clone(written)
	for i := range rules {
		rules[i].compile(p.variables)
	}
	return rules
}

// gather rebuilds p.all, and must follow every change.
func (p *Policy) gather() *Policy {
	p.all = []lists{p.hostLists(), p.voided}
	for _, file := range p.files {
		p.all = append(p.all, file.lists)
	}
	return p
}

// HasAllowlist reports whether a server must be listed to pass.
func (p *Policy) HasAllowlist() bool {
	return slices.ContainsFunc(p.all, func(l lists) bool { return l.allowFiles != nil })
}

// Restricts reports whether any server could be refused.
func (p *Policy) Restricts() bool {
	return p.hostLists().restricts() || p.voided.restricts() ||
		slices.ContainsFunc(p.files, func(f *File) bool { return f.restricts() || f.transports != nil || f.grants != nil })
}

// LastFile returns the policy that consists of just the file that was added last.
func (p *Policy) LastFile() *Policy {
	return (&Policy{variables: p.variables, files: slices.Clone(p.files[len(p.files)-1:])}).gather()
}

func (l lists) restricts() bool { return l.allowFiles != nil || len(l.deny.rules) > 0 }

// AllowsRegistry reports whether an allow rule admits a launcher that fetches from the registry.
func (p *Policy) AllowsRegistry(registry launcher.Registry) bool {
	fetches := func(r rule) bool {
		launch, _ := launcher.Parse(r.command)
		return r.pkg.names[registry] != nil || len(launch.Packages) > 0 && launch.Packages[0].Registry == registry
	}
	return slices.ContainsFunc(p.all, func(l lists) bool { return slices.ContainsFunc(l.allow.rules, fetches) })
}

// URLDenial returns the deny rule that a URL matches, with its file, or "". Text that is no URL matches none.
func (p *Policy) URLDenial(text string) string {
	u, err := entry.ParseURL(text)
	if err != nil || u.Host == "" {
		return ""
	}
	// A lone * means no remote servers, not no URLs.
	denies := func(r *rule, _ *subject) bool { return r.kind == byURL && !r.url.everything && r.url.denies(&u) }
	for _, l := range p.all {
		if r := l.deny.first(denies, &subject{Server: &Server{}, parsed: &u, tried: true}); r != nil {
			return r.String()
		}
	}
	return ""
}

// DeniesTargets reports whether any rule denies by what a server runs or dials, rather than by its name.
func (p *Policy) DeniesTargets(remote bool) bool {
	return slices.ContainsFunc(p.all, func(l lists) bool { return l.deny.pinsTarget(remote) })
}
