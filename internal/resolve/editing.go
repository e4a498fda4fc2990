package resolve

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
)

// Editable reports whether the scope's servers are the user's to add and remove.
func (s Scope) Editable() bool { return s == Local || s == Project || s == User }

// home returns the file that holds a scope's own keys, and the path to the object in it that has them.
func (g *Gate) home(scope Scope) (document.Edit, []string, error) {
	if scope == Project {
		return document.Edit{Path: filepath.Join(g.places.WorkDir, ".mcp.json"), Perm: 0o644, Locks: g.in.Dirs.Runtime}, nil, nil
	}
	file := document.Edit{Path: g.places.StateFile, Perm: 0o600, Locks: g.in.Dirs.Runtime, HostLocked: true}
	switch {
	case file.Path == "":
		return file, nil, fault.New(fault.BadFile, "no_home", "there is no home folder to keep .claude.json in").WithHint("set HOME or CLAUDE_CONFIG_DIR")
	case scope == User:
		return file, nil, nil
	case g.state.Project.Key.Exists():
		return file, []string{"projects", g.state.Project.Name()}, nil
	}
	return file, []string{"projects", filepath.ToSlash(g.places.Project)}, nil
}

// Switch enables or disables servers in this project: all of them, or if one is unknown, none.
// A name that is disabled may be enabled though its server has gone.
func (r *Resolution) Switch(ctx context.Context, names []string, on bool) error {
	for _, name := range names {
		if _, _, err := r.span(name); err != nil && !r.resolver.disabled[name].Exists() {
			return err
		}
	}
	file, path, err := r.home(Local)
	if err != nil {
		return err
	}
	return file.Update(ctx, func(text *document.EditedText) error {
		change := text.Include
		if on {
			change = text.Exclude
		}
		return change(names, append(path, "disabledMcpServers")...)
	})
}

// CheckEdited fails if any of the named servers is still in a state that an edit was to end.
func (r *Resolution) CheckEdited(names []string, ended State) error {
	for _, name := range names {
		if at, _, err := r.span(name); err == nil && r.Records[at].State == ended {
			return fault.New(fault.Blocked, "no_effect", "server %q is still %s: %s", name, ended, r.Records[at].Reason).
				WithHint("%s", cmp.Or(r.servers[at].ours.hint, "'mcpbus config resolve -o text' shows each server's source and state"))
		}
	}
	return nil
}

// Addition is a server to be written to a scope's file.
type Addition struct {
	Name  string
	Scope Scope
	Entry entry.Entry // unexpanded
	// AllowSecret lets a recognised credential into the project's shared file.
	AllowSecret bool
}

// Add writes a server, with -H and -e, unless the host would skip it or the policy denies it.
// It returns the file, and what the user should hear.
func (g *Gate) Add(ctx context.Context, addition Addition) (source string, cautions []string, err error) {
	if g.stateErr != nil {
		return "", nil, g.stateErr
	}
	if !entry.PlainName(addition.Name) {
		return "", nil, fault.New(fault.Usage, "usage", "a new server's name may hold only letters, digits, _ and -").WithHint("give the name first, then a URL or -- COMMAND")
	}
	written, err := g.in.Overrides.apply(addition.Name, addition.Entry)
	if err != nil {
		return "", nil, err
	}
	if err := g.vet(addition, written); err != nil {
		return "", nil, err
	}
	file, path, err := g.home(addition.Scope)
	if err != nil {
		return "", nil, err
	}
	if addition.Scope == Project {
		if cautions, err = sharedSecrets(written, file.Path, addition.AllowSecret); err != nil {
			return "", nil, err
		}
	}
	path = append(path, "mcpServers", addition.Name)
	return file.Path, cautions, file.Update(ctx, func(text *document.EditedText) error {
		if text.Get(path...) != nil {
			return fault.New(fault.Usage, "server_exists", "%s already has a %s server named %q", file.Path, addition.Scope, addition.Name).
				WithHint("choose another name, or first run: mcpbus config remove %s --scope %s", addition.Name, addition.Scope)
		}
		return text.Set(rawjson.MustMarshal(written), path...)
	})
}

// vet puts a new entry through what it would meet once written.
func (g *Gate) vet(addition Addition, written entry.Entry) error {
	invalid := func(message, fix string) error {
		return fault.New(fault.Usage, "server_invalid", "server %q was not added: %s", addition.Name, message).WithHint("%s", fix)
	}
	for field, text := range written.Texts() {
		if !utf8.ValidString(field.Key + text) {
			return invalid(fmt.Sprintf("%s is not UTF-8, so JSON can't hold it", field), "pass it in a variable, as '${NAME}'")
		}
	}
	doc, err := document.Parse("", rawjson.Object(rawjson.Field{Name: addition.Name, Value: rawjson.MustMarshal(written)}), document.Strict)
	if err != nil {
		return err
	}
	_, problems := entry.ParseMember(doc.Root().Member(addition.Name), entry.Options{})
	for _, problem := range problems {
		if problem.Fatal || problem.Rule == entry.RuleInvalidURL || problem.Rule == entry.RuleEmptyURL {
			return invalid(problem.Message, problem.Fix)
		}
	}
	s := g.serversIn(addition.Scope, doc.Root())[0]
	reason := g.exclusion(s)
	if verdict := g.judge(s, s.expansion.Entry); reason == "" && verdict.Denied {
		reason = verdict.Reason
	}
	if reason == "" {
		return nil
	}
	s.ours = decision{state: Denied, hint: "nothing was added; " + askAdministrator}
	return s.refusal(secret.Redact(reason))
}

// sharedSecrets refuses what is certainly a credential, and warns of what may be one.
func sharedSecrets(e entry.Entry, file string, allow bool) (cautions []string, err error) {
	const fix = "write '${NAME}' in single quotes in its place, or use --scope local"
	inArgs := secret.FindInArgs(e.Args)
	for field, text := range e.Texts() {
		spans := secret.Find(text)
		if field.Name == "args" {
			spans, inArgs = inArgs[0], inArgs[1:]
		}
		if field.Name != "args" && secret.NameIsSecret(field.Key) && text != "" && !entry.HasReference(text) {
			spans = append(spans, secret.Span{End: len(text), Kind: "a credential"})
		}
		certain := slices.IndexFunc(spans, func(s secret.Span) bool { return secret.Weigh(field.Key, text, s) == secret.Real })
		if certain >= 0 && !allow {
			return nil, fault.New(fault.Usage, "literal_secret", "%s holds %s, and %s is meant to be shared", field, spans[certain].Kind, file).
				WithHint("nothing was added; %s; --allow-secret writes it anyway", fix)
		}
		if len(spans) > 0 {
			cautions = append(cautions, fmt.Sprintf("%s looks like a secret, and is written out in %s, which is meant to be shared; %s", field, file, fix))
		}
	}
	return cautions, nil
}

// Remove deletes a server from its file, and returns the record that it had. Without a scope the name must
// be in just one. Of a project's files, the nearest that has the name is changed.
func (r *Resolution) Remove(ctx context.Context, name string, scope Scope) (Record, error) {
	record, err := r.removable(name, scope)
	if err != nil {
		return record, err
	}
	file, path, err := r.home(record.Scope)
	if err != nil {
		return record, err
	}
	file.Path = record.Source
	path = append(path, "mcpServers", name)
	return record, file.Update(ctx, func(text *document.EditedText) error {
		if text.Get(path...) == nil {
			return fault.New(fault.Usage, fault.CodeUnknownServer, "%s no longer has a server %q", file.Path, name).WithHint("nothing was changed; 'mcpbus config resolve' shows the servers")
		}
		return text.Delete(path...)
	})
}

func (r *Resolution) removable(name string, scope Scope) (Record, error) {
	named, err := r.Named(name)
	fitting := slices.DeleteFunc(slices.Clone(named), func(r Record) bool { return !r.Scope.Editable() || scope != "" && r.Scope != scope })
	slices.SortStableFunc(fitting, func(a, b Record) int { return len(b.Source) - len(a.Source) })
	skipped, broken := entry.FirstFatal(r.Problems)
	switch {
	case len(fitting) > 0 && len(scopesOf(fitting)) == 1:
		return fitting[0], nil
	case len(fitting) > 0:
		err = fault.New(fault.Usage, "ambiguous_server", "server %q is in several scopes: %s", name, strings.Join(scopesOf(fitting), ", ")).WithHint("choose one with --scope")
	case broken && (scope == "" && err != nil || scope == Project) && filepath.Base(skipped.Position.File) == ".mcp.json":
		err = fault.New(fault.BadFile, "invalid_file", "server %q may be in %s, which can't be read", secret.Redact(name), skipped.Position.File).
			WithHint("nothing was changed; %s", skipped.Fix)
	case err != nil:
	case named[0].Scope.Editable():
		err = fault.New(fault.Usage, fault.CodeUnknownServer, "no %s server is named %q", scope, name).WithHint("there is one with --scope %s", named[0].Scope)
	default:
		err = fault.New(fault.Usage, "not_editable", "server %q comes from %s, which mcpbus does not edit", name, named[0].Source).
			WithHint("switch it off with: mcpbus server disable %s", phrase.ShellWord(name))
	}
	return Record{}, err
}

func scopesOf(records []Record) []string {
	var scopes []string
	for _, record := range records {
		scopes = append(scopes, string(record.Scope))
	}
	slices.Sort(scopes)
	return slices.Compact(scopes)
}
