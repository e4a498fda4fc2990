package resolve

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/settings"
)

// Target is a server that has passed the gate, which alone can make one. It is safe for concurrent use.
type Target struct {
	gate   *Gate
	server *server
	record Record
	entry  entry.Entry
	unset  []entry.Use
	hidden hidden
}

// commandLine is the source of a server that no file holds.
const commandLine = "command line"

// IsURL reports whether a word names a server by its address rather than by a configured name.
func IsURL(word string) bool {
	scheme, _, found := strings.Cut(word, "://")
	return found && slices.Contains([]string{"http", "https", "ws", "wss"}, strings.ToLower(scheme))
}

// AdmitURL returns the server at a URL, if it may be connected to. The record is given either way.
func (g *Gate) AdmitURL(url string) (*Target, Record, error) {
	e := entry.Entry{Type: entry.HTTP, URL: url}
	if strings.HasPrefix(strings.ToLower(url), "ws") {
		e.Type = entry.WS
	}
	label, _, _ := strings.Cut(secret.Redact(url), "#")
	return g.admitUnnamed(label, e)
}

// AdmitCommand is AdmitURL for the server that a command starts.
func (g *Gate) AdmitCommand(argv []string) (*Target, Record, error) {
	return g.admitUnnamed(programLabel(argv[0]), entry.Entry{Type: entry.Stdio, Command: argv[0], Args: argv[1:]})
}

// programLabel names the server of a command by its program, without a secret.
func programLabel(command string) string {
	label, _, _ := strings.Cut(filepath.Base(secret.Redact(command)), " ")
	return label
}

// unnamedServer returns the server that a URL or a command on the command line stands for.
func unnamedServer(label string, e entry.Entry) *server {
	s := literalServer(label, Dynamic, document.Position{File: commandLine}, e)
	s.unnamed = true
	return s
}

func (g *Gate) admitUnnamed(label string, e entry.Entry) (*Target, Record, error) {
	s := unnamedServer(label, e)
	g.refuseSideload(s)
	s.ours = s.fixed
	if s.ours.state == "" {
		s.ours = g.removal(s)
	}
	if s.ours.state == "" {
		s.ours = decision{state: Active, reason: s.presence()}
		s.verdict = g.judge(s, e)
		if s.verdict.Denied {
			s.ours = s.denial()
		}
	}
	s.host = s.ours
	record := g.record(s)
	target, err := g.admit(s, record)
	return target, record, err
}

// refuseSideload denies a server from the command line if an administrator has banned those.
func (g *Gate) refuseSideload(s *server) {
	if g.sideloadBan != "" && s.fixed.state == "" {
		s.fixed = decision{state: Denied, reason: g.sideloadBan + " refuses servers from the command line", hint: askAdministrator}
	}
}

func (g *Gate) admit(s *server, record Record) (*Target, error) {
	if err := g.SettingsError(); err != nil {
		return nil, err
	}
	if s.ours.state != Active {
		return nil, s.refusal(record.Reason)
	}
	t := &Target{gate: g, server: s, record: record}
	err := t.complete()
	t.ShareSecrets(g.in.Secrets)
	if err != nil {
		failure := fault.From(err)
		failure.Server = s.name
		return nil, failure
	}
	return t, nil
}

// complete makes the entry that is dialled, and refuses one that could not work.
func (t *Target) complete() (err error) {
	s, overrides := t.server, t.gate.in.Overrides
	if t.entry, err = overrides.apply(s.name, s.expansion.Entry); err != nil {
		return err
	}
	if s.prepare != nil {
		if err := s.prepare(); err != nil {
			return err
		}
	}
	for _, use := range s.expansion.Unset {
		switch {
		case overrides.replaces(use.Field):
		case use.Field.Name == "args", use.Field.Name == "env":
			t.unset = append(t.unset, use)
		default:
			return fault.New(fault.BadFile, "unset_variable", "%s: server %q needs ${%s} in %s, and it is not set", t.record.Place(), s.name, use.Variable, use.Field).
				WithHint("set %s in the environment, or give it a default with ${%s:-…}", use.Variable, use.Variable)
		}
	}
	// A variable can change which package a launcher runs, and so what a policy file says.
	if len(overrides.Env) > 0 {
		if err := t.admitAs(t.entry, "with -e"); err != nil {
			return err
		}
	}
	kind, place := fault.BadFile, t.record.Place()+": "
	if s.unnamed {
		kind, place = fault.Usage, ""
	}
	if t.entry.Type == entry.Stdio && t.entry.Command == "" {
		return fault.New(kind, "server_invalid", "%sthe command of server %q is empty", place, s.name).WithHint("name a program, or set the variable that stands for it")
	}
	if s.unnamed && strings.Contains(t.entry.URL, secret.Mask) {
		return fault.New(kind, "invalid_url", "the URL holds %s, which stands for a secret that was masked", secret.Mask).
			WithHint("put the real value back, or write a star that is meant as %%2A")
	}
	t.aimAtSocket()
	if t.entry.Remote() {
		parsed, ok := t.entry.Address()
		if !ok {
			return fault.New(kind, "invalid_url", "%s%q is not a valid URL for a server of type %s", place, t.record.Config.URL, t.entry.Type).
				WithHint("write it as https://host/path, or as wss://host/path with the type ws")
		}
		t.entry.URL = parsed.Href
	}
	return nil
}

// Name returns the server's name. That of a URL or a command is a short masked label.
func (t *Target) Name() string { return t.server.name }

// Unnamed reports whether the server was given as a URL or a command.
func (t *Target) Unnamed() bool { return t.server.unnamed }

// Record returns what may be printed of the server.
func (t *Target) Record() Record { return t.record }

// Entry returns the real values, with -H and -e applied. Its URL is the one that the policy judged.
// The caller must not change its maps and slices.
func (t *Target) Entry() entry.Entry { return t.entry }

// Written returns the entry as its source has it, before expansion. The caller must not change its maps and slices.
func (t *Target) Written() entry.Entry { return t.server.written }

// Dir returns the folder that the child starts in.
func (t *Target) Dir() string { return cmp.Or(t.server.dir, t.gate.places.WorkDir) }

// Environ returns the child's whole environment.
func (t *Target) Environ() []string {
	env := t.gate.inherited()
	if foreign := t.server.foreign; foreign != nil {
		foreign.Withhold(env)
	}
	return env.With(t.server.injected, t.entry.Env).Environ()
}

// Key returns a digest of the expanded entry and its folder, without -H and -e.
func (t *Target) Key() string {
	s := t.server
	sum := sha256.Sum256(rawjson.MustMarshal([]any{s.expansion.Entry, t.Dir(), s.injected}))
	return hex.EncodeToString(sum[:])
}

// Unset returns the variables that were left as text in args or env.
func (t *Target) Unset() []string {
	var names []string
	for _, use := range t.unset {
		names = append(names, use.Variable)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// Cautions returns what a user should hear before connecting. The record has further warnings.
func (t *Target) Cautions() []string {
	var cautions []string
	for _, use := range t.unset {
		cautions = append(cautions, fmt.Sprintf("${%s} in %s is not set, and is passed on as text", use.Variable, use.Field))
	}
	for _, use := range t.server.expansion.Blanked {
		if !t.gate.in.Overrides.replaces(use.Field) {
			cautions = append(cautions, fmt.Sprintf("${%s} always reads as empty in %s; pass the credential in a variable of another name", use.Variable, use.Field))
		}
	}
	if t.entry.HeadersHelper != "" && !t.server.helperAllowed {
		cautions = append(cautions, helperWithheld(t.server))
	}
	return cautions
}

// BareURL reports whether the transport is a guess: the server was named by its URL, or its host would fall back to SSE.
func (t *Target) BareURL() bool {
	return t.server.unnamed && t.entry.Remote() || t.server.foreign != nil && t.server.foreign.MayBeSSE
}

// AdmitURL asks the policy whether the server may be reached at another URL, as after a redirect.
func (t *Target) AdmitURL(url string) error {
	moved := t.entry
	moved.URL = url
	return t.admitAs(moved, "at "+t.Redact(url))
}

func (t *Target) admitAs(e entry.Entry, how string) error {
	verdict := t.gate.judge(t.server, e)
	if !verdict.Denied {
		return nil
	}
	return fault.New(fault.Blocked, "server_denied", "is denied %s: %s", how, t.Redact(verdict.Reason)).About(t.Name()).WithHint(askAdministrator)
}

// ToolDenial returns the rule that covers a tool, with its file, or "".
func (t *Target) ToolDenial(tool string) string {
	rule := t.gate.policy.ToolDenial(t.server.ownName(), tool)
	if rule == "" && t.server.foreign != nil {
		return t.server.foreign.ToolDenial(tool)
	}
	return rule
}

// ToolAsk returns the permissions.ask rule that covers a tool, with its file, or "".
func (t *Target) ToolAsk(tool string) string { return t.gate.policy.ToolAsk(t.server.ownName(), tool) }

// Helper is a shell command that prints a server's headers, and how to run it.
type Helper struct {
	Command, Dir string
	Environ      []string
}

// Helper returns the entry's headersHelper, if it has one and trust lets it run.
func (t *Target) Helper() (Helper, bool) {
	s, g := t.server, t.gate
	if t.entry.HeadersHelper == "" || !s.helperAllowed {
		return Helper{}, false
	}
	env, dir := g.inherited().With(s.injected), g.places.WorkDir
	switch {
	case s.foreign != nil:
		s.foreign.Withhold(env)
	case s.plugin != "":
		dir = s.injected.Get("CLAUDE_PLUGIN_ROOT")
	case (s.scope == User || s.scope == Managed || s.scope == Enterprise) && !isMissing(g.places.ConfigDir):
		dir = g.places.ConfigDir
	}
	// A command that someone else wrote gets none of the user's credentials.
	if s.scope == Project || s.plugin != "" {
		maps.DeleteFunc(env, func(name, value string) bool {
			return secret.NameMentionsSecret(name) || strings.HasSuffix(name, "_HEADERS") || secret.Find(value) != nil
		})
	}
	env = env.With(settings.Env{"CLAUDE_CODE_MCP_SERVER_NAME": s.name, "CLAUDE_CODE_MCP_SERVER_URL": t.entry.URL})
	return Helper{Command: t.entry.HeadersHelper, Dir: dir, Environ: env.Environ()}, true
}
