package check

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
	"mcpbus/internal/resolve/launcher"
	"mcpbus/internal/resolve/policy"
)

// server is an entry that a file defines, from whichever reader.
type server struct {
	name     string
	key      document.Node // its name, where that is a key
	written  document.Node // the entry in its file
	node     document.Node // the same under Claude Code's keys
	base     document.Node // what node overrides, for one platform of a bundle
	entry    entry.Entry   // unexpanded
	defaults []entry.Entry // as it runs if nobody sets an option
	passed   []string      // the variables that it asks another host for; only under a policy
	problems []entry.Problem

	scope     resolve.Scope
	otherHost bool
	host      hosts.Host // which one, if it is known
	plugin    string
	skipped   string // why the host never starts it
	// idle is set if the server is disabled or its plugin is invalid. That is easily undone, so it is judged all the
	// same.
	idle       resolve.State
	idleReason string
	denied     bool
}

func (s *server) noteFatal() *server {
	if problem, fatal := entry.FirstFatal(s.problems); fatal {
		s.skipped = problem.Message
	}
	return s
}

// isSlot reports whether the entry is only a place for a URL, and so is never dialled.
func (s *server) isSlot() bool { return s.entry.Remote() && s.entry.URL == "" }

// at returns the value of one of the entry's keys, or else its name.
func (s *server) at(key string) document.Node {
	for _, node := range [...]document.Node{s.node, s.base} {
		if value := node.Get(key); key != "" && value.Exists() {
			return value
		}
	}
	if s.key.Exists() {
		return s.key
	}
	return s.written
}

// checkServers judges the servers of a file, and looks for secrets in all of it.
func (r *report) checkServers(root document.Node, servers []*server) {
	r.checkLoaded(servers)
	r.findSecrets(root, servers)
}

// checkLoaded judges servers that load together.
func (r *report) checkLoaded(servers []*server) {
	prefixes := make(map[string]string, len(servers))
	for _, s := range servers {
		r.checkServer(s)
		if s.skipped != "" {
			continue
		}
		prefix := entry.Normalize(s.name)
		if other, taken := prefixes[prefix]; taken && other != s.name {
			r.collision(named{s.name, s.at("").Position()}, other, "")
		}
		prefixes[prefix] = s.name
	}
}

func (r *report) checkServer(s *server) {
	r.servers++
	r.defined = append(r.defined, s.name, s.name[strings.LastIndexByte(s.name, ':')+1:])
	if r.gate.compares {
		r.judged = append(r.judged, s)
	}
	start := len(r.found)
	r.addAll(s.name, s.problems)
	verdict := r.verdict(s)
	s.denied = verdict.Denied
	switch {
	case s.skipped != "" && verdict.Denied && s.entry.Command+s.entry.URL != "":
		// Another host, or another version, may be less strict.
		r.markUnexcusable(start)
	case s.skipped != "":
	case verdict.Denied:
		r.deny(s, verdict)
		r.lint(s)
	default:
		r.lint(s)
		r.checkOwnSettings(s)
	}
	if r.inventory {
		r.records = append(r.records, r.record(s, verdict))
	}
}

// markUnexcusable marks the errors found since start, so that no baseline excuses them.
func (r *report) markUnexcusable(start int) {
	for i := start; i < len(r.found); i++ {
		r.found[i].unexcusable = r.found[i].unexcusable || r.found[i].Severity == finding.Error
	}
}

func (r *report) verdict(s *server) policy.Verdict {
	if !r.gate.active || s.isSlot() {
		return policy.Verdict{}
	}
	return r.gate.judge(s, r.environmentsOf(s))
}

func (s *server) judgedBy(p *policy.Policy, environments []map[string]string) policy.Verdict {
	return p.JudgeWritten(policy.Server{Name: s.name, Entry: s.entry, Passed: s.passed}, environments, s.defaults...)
}

// environmentsOf returns the sets of values that the repository's settings give to a server's variables.
func (p *project) environmentsOf(s *server) []map[string]string {
	if s.otherHost {
		return nil
	}
	return p.settings.environments(p.folderOf(s))
}

// folderOf returns the folder whose settings apply to a server.
func (p *project) folderOf(s *server) string {
	if s.scope == resolve.Project {
		return filepath.Dir(s.written.Document().Path)
	}
	return p.root
}

func (r *report) deny(s *server, verdict policy.Verdict) {
	at, fix := s.at(verdict.Field), "remove the server"
	if verdict.Variable != "" {
		fix = "take " + verdict.Variable + " out of the entry"
		for field, text := range s.entry.Texts() {
			if strings.Contains(text, "${"+verdict.Variable) {
				at = field.In(s.node)
				break
			}
		}
	}
	fix += ", or have the policy's owner " + cmp.Or(verdict.Remedy, "change the rule")
	r.addAt(s.name, ruleDenied, at, s.name, fmt.Sprintf("the policy forbids %q: %s", s.name, verdict.Reason), fix)
	r.found[len(r.found)-1].deniedBy = r.gate.policiesThat(func(p *policy.Policy) bool { return s.judgedBy(p, r.environmentsOf(s)).Denied })
}

func (r *report) record(s *server, verdict policy.Verdict) resolve.Record {
	at := s.at("").Position()
	record := resolve.Record{Name: s.name, Scope: s.scope, Plugin: s.plugin, Source: r.display(at.File), Line: at.Line, Column: at.Column, State: resolve.Active}
	record.Config, record.Masked = s.entry.Masked()
	record.Package, record.Host = launcher.PackageURL(record.Config.Argv()), hosts.ClaudeCode.ID()
	if s.otherHost {
		record.Host = s.host.ID()
	}
	switch {
	case s.skipped != "":
		record.State, record.Reason = resolve.Invalid, r.displayIn(s.skipped)
	case s.isSlot():
		record.State, record.Reason = resolve.Invalid, "its url is empty"
	case verdict.Denied:
		record.State, record.Reason = resolve.Denied, verdict.Reason
	case s.idle != "":
		record.State, record.Reason = s.idle, r.displayIn(s.idleReason)
	case s.scope == resolve.Project:
		record.State, record.Reason = resolve.Pending, "it starts once it is approved, and without approval in a run with no terminal"
	}
	for _, problem := range s.problems {
		if !problem.Fatal {
			record.Warnings = append(record.Warnings, withoutTokens(r.displayIn(problem.String())))
		}
	}
	return record
}
