package resolve

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/language"
	"mcpbus/internal/resolve/plugin"
	"mcpbus/internal/resolve/policy"
)

// Languages is every language server that is configured, in the order in which they claim files.
type Languages struct {
	// Problems are those of files. A Fatal one made a file be skipped.
	Problems []entry.Problem

	gate    *Gate
	servers []*languageServer
}

// languageServer is a server whose entry is that of its definition.
type languageServer struct {
	*server
	definition language.Definition // as written
	workspace  string              // with its variables filled in
	serves     []string            // the extensions that no server before it has claimed
	outranked  bool                // it would be active, if it had any
}

// Languages reads the language servers: the command if there is one, else those of the files if there are
// any, else the project's and the plugins'.
func (g *Gate) Languages(command []string, configs []Config) (*Languages, error) {
	l := &Languages{gate: g}
	switch {
	case command != nil:
		d := language.Definition{Command: command[0], Args: command[1:]}
		l.servers = []*languageServer{{server: unnamedServer(programLabel(command[0]), d.Entry()), definition: d}}
	case len(configs) > 0:
		for _, config := range configs {
			if err := l.addFile(config, Dynamic); err != nil {
				return nil, err
			}
		}
		if err := l.addPlugins(false); err != nil {
			return nil, err
		}
	default:
		l.addProjectFiles()
		if err := l.addPlugins(true); err != nil {
			return nil, err
		}
	}
	return l, l.decide()
}

func (l *Languages) addProjectFiles() {
	for dir := range disk.Ancestors(l.gate.places.WorkDir) {
		path := filepath.Join(dir, ".lsp.json")
		source, err := document.ReadFile(path)
		if err == nil {
			err = l.addFile(Config{path, source}, Project)
		}
		if err != nil && !document.IsMissing(err) {
			l.Problems = append(l.Problems, plugin.ProblemOf(path, err))
		}
	}
}

func (l *Languages) addFile(config Config, scope Scope) error {
	doc, err := document.Parse(config.Path, config.Source, document.Comments)
	if err != nil {
		return err
	}
	servers := doc.Root()
	if wrapped := servers.Get("lspServers"); wrapped.Exists() {
		servers = wrapped
	}
	if servers.Kind() != document.Object && (servers.Exists() || scope != Project) {
		return fault.New(fault.BadFile, "invalid_config", "%s holds %s, not an object of language servers", config.Path, servers.Kind()).
			WithHint(`write {"NAME": {"command": …, "extensionToLanguage": {…}}}`)
	}
	for _, member := range servers.Members() {
		if member.Name() == "$schema" {
			continue
		}
		d, problems := language.Parse(member.Value)
		s := newServer(scope, member, d.Entry(), problems)
		s.named = scope != Project
		if !s.named {
			// What was approved must mean the same from any folder of the project.
			s.needsApproval, s.dir = true, filepath.Dir(config.Path)
		}
		l.gate.expand(s, s.written, member.Value)
		l.servers = append(l.servers, &languageServer{server: s, definition: d, workspace: entry.Expand(d.WorkspaceFolder, l.gate.Lookup)})
	}
	return nil
}

func (l *Languages) addPlugins(installed bool) error {
	g := l.gate
	if !installed && len(g.in.PluginDirs) == 0 {
		return nil
	}
	host := g.PluginHost()
	host.Cache = "" // no bundle holds a language server, so none is unpacked
	all, problems, err := host.Load(g.in.PluginDirs)
	l.Problems = append(l.Problems, problems...)
	for _, p := range all {
		if !installed && !p.Sideloaded() {
			continue
		}
		servers, problems := p.LanguageServers()
		l.Problems = append(l.Problems, problems...)
		for _, provided := range servers {
			s := g.pluginServer(provided.Server)
			s.needsApproval = p.NeedsApproval
			l.servers = append(l.servers, &languageServer{server: s, definition: provided.Definition, workspace: entry.Expand(provided.Workspace, g.Lookup)})
		}
	}
	return err
}

// decide gives each server its state, and each extension to the first active server that has it.
func (l *Languages) decide() error {
	var decisions decisions
	if slices.ContainsFunc(l.servers, func(s *languageServer) bool { return s.needsApproval || s.named }) {
		var err error
		if decisions, err = readDecisions(l.gate.in.Dirs.Data, l.gate.places.Project); err != nil {
			return err
		}
	}
	holders := map[string]*languageServer{}
	for _, s := range l.servers {
		s.secrets = append(s.secrets, s.definition.Secrets()...)
		s.ours, s.serves, s.outranked = l.decisionFor(s, decisions), nil, false
		var winner *languageServer
		for _, extension := range s.definition.Extensions() {
			if holder := holders[extension]; holder != nil {
				winner = holder
				continue
			}
			s.serves = append(s.serves, extension)
			if s.ours.state == Active {
				holders[extension] = s
			}
		}
		s.outranked = s.ours.state == Active && winner != nil && s.serves == nil
		if s.outranked {
			s.ours = decision{state: Shadowed, reason: fmt.Sprintf("%q comes first for its files; --server chooses this one", winner.name)}
		}
		s.host = s.ours
	}
	return nil
}

func (l *Languages) decisionFor(s *languageServer, decisions decisions) decision {
	if s.fixed.state != "" {
		return s.fixed
	}
	if !s.named && s.origin.installed() && l.gate.env.On("CLAUDE_CODE_SAFE_MODE") {
		return decision{state: Disabled, reason: "CLAUDE_CODE_SAFE_MODE is set", hint: "unset it"}
	}
	// The host's allowlist names MCP servers, and would shut out every language server that the host itself runs.
	judged := policy.Server{Name: s.name, Entry: s.expansion.Entry, SkipAllowlist: true}
	if s.unnamed {
		judged.Name = ""
	}
	s.verdict = l.gate.policy.Judge(judged)
	if s.verdict.Denied {
		return s.denial()
	}
	subject, approve := s.subject(), "mcpbus lsp approve "+phrase.ShellWord(s.name)
	switch approved := decisions.Approved(subject.Name, subject.File); {
	case (s.needsApproval || s.named) && decisions.Rejected(subject.Name, subject.File):
		return decision{state: Rejected, reason: "rejected with 'mcpbus lsp reject'", hint: "to undo that, run in its project: " + approve}
	case s.named:
		return decision{state: Active, reason: "named with --lsp-config"}
	case !s.needsApproval:
		return decision{state: Active, reason: s.presence()}
	case approved == subject.Digest:
		return decision{state: Active, reason: "approved with 'mcpbus lsp approve'"}
	default:
		pending := decision{state: Pending, reason: "awaiting approval", hint: "review it with 'mcpbus lsp list -o text', then run: " + approve}
		if approved != "" {
			pending.reason += ": the definition has changed since it was approved"
		}
		if s.plugin == "" {
			pending.hint += " (or, as in CI, pass --lsp-config " + phrase.ShellWord(s.position.File) + ")"
		}
		return pending
	}
}

// subject covers the whole definition, since a server's settings can make it run programs too.
func (s *languageServer) subject() approvalSubject {
	return newApprovalSubject("lsp:"+s.name, s.position.File, s.definition)
}

// LanguageRecord is what is printed of a language server. It holds no secret, unless secrets were asked for.
type LanguageRecord struct {
	Name       string              `json:"name"`
	Scope      Scope               `json:"scope"`
	Plugin     string              `json:"plugin,omitempty"`
	Source     string              `json:"source"`
	Line       int                 `json:"line,omitzero"`
	State      State               `json:"state"`
	Reason     string              `json:"reason"`
	Extensions []string            `json:"extensions"` // those that it serves, or would if it were approved
	Installed  bool                `json:"installed"`
	Program    string              `json:"program,omitempty"` // where its command was found
	KeptAlive  bool                `json:"keptAlive"`
	Config     language.Definition `json:"config"`
	Warnings   []string            `json:"warnings"`
}

// Records returns a record of each server. find looks for a command as starting it would.
func (l *Languages) Records(find func(command, dir string, environ []string) (string, error)) []LanguageRecord {
	records := make([]LanguageRecord, len(l.servers))
	for i, s := range l.servers {
		r, e := l.gate.record(s.server), s.expansion.Entry
		config := s.definition.Running(r.Config)
		program, err := find(e.Command, cmp.Or(s.dir, l.gate.places.WorkDir), l.gate.Environ(s.injected, e.Env))
		config.WorkspaceFolder = s.workspace
		if !l.gate.in.ShowSecrets {
			redactor := secret.NewRedactor(slices.Concat(s.secrets, s.expansion.Secrets())...)
			config, program = config.Masked(), redactor.Redact(program)
			config.WorkspaceFolder = redactor.Redact(s.workspace)
		}
		records[i] = LanguageRecord{
			Name: r.Name, Scope: r.Scope, Plugin: r.Plugin, Source: r.Source, Line: r.Line, State: r.State, Reason: r.Reason,
			Extensions: s.serves, Installed: err == nil, Program: program, Config: config, Warnings: r.Warnings,
		}
	}
	return records
}
