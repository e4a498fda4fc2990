package plugin

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/bundle"
	"mcpbus/internal/resolve/entry"
)

// filler fills in the placeholders of one server, and notes on it what stands in the way.
type filler struct {
	plugin   *Plugin
	server   *Server
	bundle   *bundle.Bundle
	declared map[string]entry.Option // the server's own, which outrank the plugin's
	values   map[string]entry.OptionValue
	unset    []string    // required options without a value
	field    entry.Field // being filled
}

func (p *Plugin) newFiller(s *Server, own []entry.Option) *filler {
	return &filler{plugin: p, server: s, declared: byKey(own), values: map[string]entry.OptionValue{}}
}

func byKey(declared []entry.Option) map[string]entry.Option {
	indexed := make(map[string]entry.Option, len(declared))
	for _, d := range declared {
		indexed[d.Key] = d
	}
	return indexed
}

func (p *Plugin) newServer(key, file string, node document.Node) Server {
	s := Server{Name: "plugin:" + p.Name + ":" + key, Key: key, File: file, Node: node, Origin: Origin{ID: p.ID, Root: p.Root, Key: key}}
	if p.standalone {
		s.Name, s.Literal = key, true
		return s
	}
	s.Env = []string{"CLAUDE_PLUGIN_ROOT=" + p.Root}
	if p.DataDir != "" {
		s.Env = append(s.Env, "CLAUDE_PLUGIN_DATA="+p.DataDir)
	}
	return s
}

// server makes a definition into a server.
func (p *Plugin) server(d definition) Server {
	s := p.newServer(d.key, d.file, d.node)
	s.Written, s.Pending, s.Problems = d.written, d.pending, slices.Clip(d.problems)
	var f *filler
	if d.bundle == nil {
		f = p.newFiller(&s, p.channels[d.key])
		s.Entry = d.written.Map(f.fill)
		f.fillHelper()
	} else {
		f = p.newFiller(&s, slices.Concat(p.channels[d.key], d.bundle.Manifest.Options))
		f.fillBundle(d.bundle)
	}
	f.finish()
	return s
}

// finish decides whether the server is dropped.
func (f *filler) finish() {
	s := f.server
	problem, fatal := entry.FirstFatal(s.Problems)
	switch {
	case f.plugin.State == Invalid:
		s.Invalid, s.Pending = f.plugin.Reason, ""
	case fatal:
		s.Invalid = problem.String()
	case len(f.unset) > 0 && s.Invalid == "":
		s.Invalid = f.unsetReason()
	}
}

func (f *filler) unsetReason() string {
	names := make([]string, len(f.unset))
	sensitive := false
	for i, key := range f.unset {
		d, _ := f.declaration(key)
		names[i], sensitive = strconv.Quote(key), sensitive || d.Sensitive
	}
	reason := "the required option " + names[0] + " has no value"
	if len(names) > 1 {
		reason = "the required options " + strings.Join(names, ", ") + " have no value"
	}
	switch {
	case !sensitive:
		return reason + "; use --set"
	case f.plugin.Marketplace != inline:
		reason += " (mcpbus does not read the secrets that Claude Code has stored)"
	}
	return reason + "; use --set, or --set-env for a secret"
}

func (f *filler) fill(field entry.Field, text string) string {
	f.field = field
	return entry.ReplacePlaceholders(text, func(name string) (string, bool) {
		key, isOption := strings.CutPrefix(name, entry.OptionPrefix)
		if !isOption {
			return f.variable(name)
		}
		value, ok := f.value(key)
		if f.bundle != nil && value.List {
			f.report(RuleList, len(value.Items) > 1, name, fmt.Sprintf("%s holds the list ${%s}, which has no defined form there", field, name),
				"make it an argument by itself, or give it one value")
		}
		return value.Text(), ok
	})
}

// variable returns the value of a placeholder that is not an option.
func (f *filler) variable(name string) (string, bool) {
	p := f.plugin
	if f.bundle != nil {
		if value, ok := f.bundle.Variable(name, p.host.Home); ok {
			return value, true
		}
	}
	switch {
	case p.standalone:
		if name != "HOME" && entry.PlainName(name) {
			f.report(entry.RuleVariableSyntax, false, name, fmt.Sprintf("%s holds ${%s}, which a bundle does not expand", f.field, name), "declare it in user_config")
		}
	case name == "CLAUDE_PLUGIN_ROOT":
		return p.Root, p.Root != ""
	case name == "CLAUDE_PLUGIN_DATA":
		f.server.dataDir = p.DataDir
		return p.DataDir, p.DataDir != ""
	case name == "CLAUDE_PROJECT_DIR":
		return p.host.WorkDir, p.host.WorkDir != ""
	}
	return "", false
}

// fillHelper fills in paths but no option, since a shell would run whatever its value holds.
func (f *filler) fillHelper() {
	s := f.server
	s.Entry.HeadersHelper = entry.ReplacePlaceholders(s.Written.HeadersHelper, f.variable)
	if len(entry.OptionKeys(s.Written.HeadersHelper)) == 0 {
		return
	}
	const message, fix = "headersHelper uses ${user_config.…}, which is never put in a shell command, so the connection fails", "have the script read the value from a file"
	f.field = entry.Field{Name: "headersHelper"}
	f.report(RuleInHelper, false, "", message, fix)
	s.cannot = fault.New(fault.BadFile, "invalid_plugin", "%s: %s", f.field.In(s.Node).Position(), message).WithHint(fix)
}

func (f *filler) fillBundle(b *bundle.Bundle) {
	s := f.server
	f.bundle, s.Variants = b, b.Manifest.Variants()
	for _, d := range b.Manifest.Options {
		if d.Required {
			f.value(d.Key)
		}
	}
	var args []string
	s.Entry = s.Written.Map(func(field entry.Field, text string) string {
		if field.Name != "args" {
			return f.fill(field, text)
		}
		f.field = field
		if keys := entry.OptionKeys(text); len(keys) == 1 && text == "${"+entry.OptionPrefix+keys[0]+"}" {
			if value, ok := f.value(keys[0]); ok && value.List {
				args = append(args, value.Items...)
				return text
			}
		}
		args = append(args, f.fill(field, text))
		return text
	})
	command := s.Entry.Command
	s.Entry.Command, s.Entry.Args = b.Command(command, bundle.Platform()), args
	// The host starts a plugin's server in the working folder, which suits all but a bundle with relative paths.
	if f.plugin.standalone || filepath.IsLocal(command) && command != s.Entry.Command || slices.ContainsFunc(s.Written.Args, b.Holds) {
		s.Dir = b.Dir
	}
	if err := b.Manifest.Supports(bundle.Platform()); err != nil {
		s.Invalid = err.Error()
		return
	}
	s.cannot = b.PrepareCommand(s.Entry.Command)
	if s.cannot != nil {
		f.field = entry.Field{Name: "command"}
		f.report(RuleBundle, false, "", s.cannot.Error(), fault.From(s.cannot).Hint())
	}
}

func (f *filler) report(rule string, fatal bool, variable, message, fix string) {
	const most = 100
	if s := f.server; len(s.Problems) < most || fatal && len(s.Problems) == most {
		s.Problems = append(s.Problems, entry.Problem{
			Rule: rule, Fatal: fatal, Position: f.field.In(s.Node).Position(),
			Subject: entry.Subject(f.field, variable), Message: message, Fix: fix,
		})
	}
}
