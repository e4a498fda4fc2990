// Package resolve says which servers Claude Code would load and why, and is the one gate through which
// any server is reached. Files and the environment go in; records and Targets come out. It starts
// nothing and dials nothing.
package resolve

import (
	"os"
	"path/filepath"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/policy"
	"mcpbus/internal/resolve/settings"
)

// Input is all that a resolution depends on, besides the content of files.
type Input struct {
	WorkDir    string // absolute; other paths may be relative to it
	ManagedDir string
	Environ    []string
	Dirs       disk.Dirs

	Configs     []Config // if any, only their servers are used
	Policies    []string
	PluginDirs  []string
	Set, SetEnv []string // plugin options
	IDE         bool
	Connectors  *Config
	SDKServers  []string

	Overrides   Overrides
	ShowSecrets bool
	Secrets     *secret.Redactor // if not nil, it is told the secrets of every target
}

// Config is a file that the user named.
type Config struct {
	Path   string // absolute, or Stdin
	Source []byte
}

// Stdin is the Path of a Config that was piped in.
const Stdin = "<stdin>"

// Gate holds what decides whether any server may be used, and the environment that it then gets.
type Gate struct {
	// Problems are those of files rather than of one server. A Fatal one made a file be skipped.
	Problems []entry.Problem

	in       Input
	places   settings.Places
	files    settings.Files
	state    settings.State
	stateErr error
	env      settings.Env
	lost     slips
	policy   *policy.Policy
	options  []entry.GivenOption
	timeouts timeouts

	projectVariables map[string]string // the file of each variable that a project's settings set

	enterpriseFile string // if it exists, and so is exclusive
	pluginLock     string // the setting that leaves servers to plugins
	sideloadBan    string // the setting that refuses servers from the command line
}

// Open reads the settings and the policy, but no file of servers.
func Open(in Input) (*Gate, error) {
	launch := settings.ParseEnv(in.Environ)
	g := &Gate{in: in, places: settings.Locate(in.WorkDir, in.ManagedDir, launch)}
	var err error
	if g.files, g.Problems, err = settings.Read(g.places); err != nil {
		return nil, err
	}
	unread := g.Problems
	// A URL or a command needs only the env of the state file, and so goes on without it.
	g.state, g.stateErr = settings.ReadState(g.places)

	userEnv, managedEnv := g.files.Of(settings.User).Env(), g.files.Of(settings.Managed).Env()
	g.env = launch.With(settings.EnvOf(g.state.Root), userEnv, managedEnv)
	g.timeouts, g.projectVariables = g.readTimeouts(), g.files.Of(settings.Project, settings.Local).VariableFiles()
	g.policy = policy.New(policy.Variables{Launch: launch.With(managedEnv).Lookup, User: userEnv.Lookup})
	if err := g.readPolicy(); err != nil {
		return nil, err
	}
	g.lost = g.findSlips(unread)

	if g.options, err = entry.ParseGivenOptions(in.Set, in.SetEnv, g.env.Lookup); err != nil {
		return nil, err
	}

	if path := filepath.Join(in.ManagedDir, enterpriseFileName); in.ManagedDir != "" && !isMissing(path) {
		g.enterpriseFile = path
	}
	g.pluginLock = settings.Cite("strictPluginOnlyCustomization", g.files.PluginLock())
	g.sideloadBan = g.files.SideloadBan()
	return g, nil
}

func (g *Gate) readPolicy() error {
	for _, file := range g.files {
		source := policy.Other
		switch {
		case file.Level == settings.Managed:
			source = policy.Managed
		case file.Void:
			source = policy.DenyOnly
		}
		g.policy.AddSettings(file.Document, source)
	}
	for _, path := range g.in.Policies {
		file, err := policy.ReadFile(disk.Resolve(g.places.WorkDir, path))
		if err != nil {
			return err
		}
		g.policy.AddFile(file)
	}
	g.Problems = append(g.Problems, g.policy.Warnings()...)
	return nil
}

// SettingsError returns why no server is admitted, or nil. The host goes on without the rules of a broken settings
// file, and so do the records, but then a typo would let a denied server or tool run.
func (g *Gate) SettingsError() error {
	if len(g.lost) == 0 {
		return nil
	}
	problem := g.lost[0]
	return fault.New(fault.BadFile, "invalid_settings", "no server is used while a settings file is broken, since it may deny some: %s: %s", problem.Position, problem.Message).
		WithHint("%s", problem.Fix)
}

// StateError returns why ~/.claude.json could not be read, or nil.
func (g *Gate) StateError() error { return g.stateErr }

// Places returns the folders and files that the host would use.
func (g *Gate) Places() settings.Places { return g.places }

// Lookup returns a variable as expansion sees it: the environment, under the settings' env.
func (g *Gate) Lookup(name string) (string, bool) { return g.env.Lookup(name) }

// Environ returns the environment of a child that gets the layers over what every child inherits.
func (g *Gate) Environ(layers ...settings.Env) []string {
	return g.inherited().With(layers...).Environ()
}

func (g *Gate) inherited() settings.Env {
	env := g.env.With(settings.Env{"CLAUDE_PROJECT_DIR": g.places.WorkDir})
	bare := env.On("CLAUDE_CODE_MCP_ALLOWLIST_ENV")
	for name := range env {
		switch name {
		case "CLAUDECODE", "CLAUDE_CODE_SESSION_ID", "CLAUDE_CODE_ENTRYPOINT", "MCP_CLIENT_SECRET":
			delete(env, name)
		case "CLAUDE_PROJECT_DIR", "HOME", "PATH", "USER", "LOGNAME", "SHELL", "TERM",
			"SYSTEMROOT", "SYSTEMDRIVE", "PATHEXT", "COMSPEC", "USERPROFILE", "APPDATA", "LOCALAPPDATA": // without which Windows starts little
		default:
			if bare {
				delete(env, name)
			}
		}
	}
	return env
}

// exclusion returns why an administrator's settings leave no room for a server of that source, or "".
func (g *Gate) exclusion(s *server) string {
	switch {
	case s.scope == Enterprise, s.scope == Managed:
		return ""
	case s.scope == ClaudeAI && g.pluginLock == "" && g.files.Of(settings.Managed).Switch("allowAllClaudeAiMcps").Exists():
		return ""
	case g.enterpriseFile != "":
		return g.enterpriseFile + " exists, so only the servers that an administrator lists are allowed"
	case g.pluginLock != "" && s.plugin == "":
		return g.pluginLock + " allows only plugins' and managed servers"
	}
	return ""
}

// judge asks the policy about a server that is to be reached as e.
func (g *Gate) judge(s *server, e entry.Entry) policy.Verdict {
	subject := policy.Server{Name: s.ownName(), Entry: e, Written: s.written, SkipAllowlist: s.scope == Managed || s.scope == Enterprise && !namesVariable(s.written)}
	if s.unnamed {
		subject.Name = ""
	}
	if s.foreign != nil {
		subject.Written, subject.Passed = s.foreign.Entry, s.foreign.Passed()
	}
	return g.policy.Judge(subject)
}

// namesVariable reports whether a variable decides what an entry runs or dials. One in env does not.
func namesVariable(written entry.Entry) bool {
	for field, text := range written.Texts() {
		if field.Name != "env" && entry.HasReference(text) {
			return true
		}
	}
	return false
}

// isMissing is false for a file that may exist but can't be seen.
func isMissing(path string) bool {
	_, err := os.Stat(path)
	return document.IsMissing(err)
}
