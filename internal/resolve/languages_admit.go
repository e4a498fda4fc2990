package resolve

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/language"
)

// LanguageTarget is a language server that has passed the gate.
type LanguageTarget struct {
	*Target
	Definition language.Definition // with the real values, and an absolute workspaceFolder if it has one

	served language.Definition // with only the extensions that no other server has taken
}

// Serves reports whether a file's extension would choose this server.
func (t *LanguageTarget) Serves(path string) bool { return t.served.Claims(path) }

// ForFile returns the server that handles a file, if it may be started.
func (l *Languages) ForFile(path string) (*LanguageTarget, error) {
	var refused *languageServer
	for _, s := range l.servers {
		switch {
		case !s.unnamed && !s.definition.Claims(path):
		case s.ours.state == Active:
			return l.admit(s)
		case refused == nil:
			refused = s
		}
	}
	if refused != nil {
		return l.admit(refused)
	}
	files := filepath.Ext(path) + " files"
	if filepath.Ext(path) == "" {
		files = "files without an extension, such as " + filepath.Base(path)
	}
	return nil, l.none("no language server is configured for " + files)
}

// none words the lack of a server. A file that was skipped may be the cause.
func (l *Languages) none(message string) *fault.Error {
	failure := fault.New(fault.Usage, "no_language_server", "%s", message).
		WithHint("enable a plugin that brings one, name a file with --lsp-config, or end with -- COMMAND; 'mcpbus lsp list' shows those there are")
	for _, s := range l.servers {
		if s.ours.state == Invalid && len(s.definition.Languages) == 0 {
			failure.WithHint("%q is invalid: %s", s.name, s.ours.reason)
		}
	}
	return failure
}

// Active returns the servers that handle files. If there are none, the error says why.
func (l *Languages) Active() (targets []*LanguageTarget, err error) {
	for _, s := range l.servers {
		if s.ours.state != Active {
			continue
		}
		target, err := l.admit(s)
		if err != nil {
			return nil, err
		}
		targets = append(targets, target)
	}
	switch {
	case len(targets) > 0:
		return targets, nil
	case len(l.servers) > 0:
		_, err = l.admit(l.servers[0])
		return nil, err
	}
	return nil, l.none("no language server is configured")
}

// Named returns the server with a name, if it may be started, even if another comes first for its files.
func (l *Languages) Named(name string) (*LanguageTarget, error) {
	named, err := l.named(name)
	if err != nil {
		return nil, err
	}
	usable := slices.IndexFunc(named, func(s *languageServer) bool { return s.ours.state == Active || s.outranked })
	return l.admit(named[max(usable, 0)])
}

// named takes a plugin's server by its key alone too, if no server has that for its whole name.
func (l *Languages) named(name string) ([]*languageServer, error) {
	var whole, byKey []*languageServer
	for _, s := range l.servers {
		if s.name == name {
			whole = append(whole, s)
		} else if s.plugin != "" && strings.HasSuffix(s.name, ":"+name) {
			byKey = append(byKey, s)
		}
	}
	switch {
	case whole != nil:
		return whole, nil
	case len(byKey) == 1:
		return byKey, nil
	case len(byKey) > 1:
		return nil, fault.New(fault.Usage, "ambiguous_server", "%q could mean %q or %q", name, byKey[0].name, byKey[1].name).WithHint("give its whole name")
	}
	return nil, fault.New(fault.Usage, fault.CodeUnknownServer, "no language server is named %q", secret.Redact(name)).
		WithHint("'mcpbus lsp list' shows those there are").Suggest(name, l.Names())
}

// Names returns each server's name.
func (l *Languages) Names() (names []string) {
	for _, s := range l.servers {
		names = append(names, s.name)
	}
	return names
}

// Has reports whether a word names a server.
func (l *Languages) Has(name string) bool {
	_, err := l.named(name)
	return !fault.HasCode(err, fault.CodeUnknownServer)
}

func (l *Languages) admit(s *languageServer) (*LanguageTarget, error) {
	admitted := *s.server
	if s.outranked {
		admitted.ours.state = Active
	}
	if admitted.ours.hint == "" {
		admitted.ours.hint = "'mcpbus lsp list -o text' shows each server's source and state"
	}
	target, err := l.gate.admit(&admitted, l.gate.record(&admitted))
	if err != nil {
		return nil, err
	}
	d := s.definition.Running(target.Entry())
	d.WorkspaceFolder = s.workspace
	if s.workspace != "" && !filepath.IsAbs(s.workspace) {
		d.WorkspaceFolder = filepath.Join(target.Dir(), s.workspace)
	}
	served := language.Definition{Languages: maps.Clone(d.Languages)}
	maps.DeleteFunc(served.Languages, func(extension, _ string) bool { return !s.outranked && !slices.Contains(s.serves, extension) })
	return &LanguageTarget{target, d, served}, nil
}

// Decide stores the user's approval or rejection of a project's servers: of all, or if one is refused, of none.
// It returns their whole names.
func (l *Languages) Decide(ctx context.Context, names []string, approve bool) (decided []string, err error) {
	var subjects []approvalSubject
	for _, name := range names {
		named, err := l.named(name)
		if err != nil {
			return nil, err
		}
		s := named[0]
		switch decided = append(decided, s.name); {
		case !s.needsApproval:
			return nil, fault.New(fault.Usage, "not_a_project_server", "language server %q is not a project's, so there is nothing to approve or reject", s.name).
				WithHint("a plugin's servers go with the plugin, which is switched in Claude Code")
		case approve && (s.ours.state == Invalid || s.ours.state == Denied):
			_, err := l.admit(s)
			return nil, err
		}
		subjects = append(subjects, s.subject())
	}
	if err := storeDecision(ctx, l.gate.in.Dirs.Data, l.gate.places.Project, subjects, approve); err != nil {
		return nil, err
	}
	return decided, l.decide()
}
