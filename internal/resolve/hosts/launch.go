package hosts

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
)

// Environment is what fills in a server's variables.
type Environment struct {
	Dir, Home string
	Lookup    entry.Lookup
	// Inputs answers what VS Code would ask for, by the input's id. It may be nil.
	Inputs entry.Lookup
	// ReadFile reads the files that an entry names.
	ReadFile func(path string) ([]byte, error)
}

// Launch is a server as its host would start it.
type Launch struct {
	entry.Expansion
	Dir string
	// Problems are the warnings that depend on the environment. They stand in for Expansion.Problems.
	Problems []entry.Problem
	// Err is why the server can't be started yet, though its entry is valid.
	Err error
}

type launcher struct {
	*Server
	env       Environment
	workspace string
	launch    Launch
	secrets   []string
	unset     []entry.Use
}

// Expand fills in the server's variables by its host's rules, and reads its envFile.
func (s *Server) Expand(env Environment) Launch {
	l := launcher{Server: s, env: env, workspace: s.workspace(env)}
	written := l.withoutUnsetHeaders(s.written)
	masked := map[entry.Field]string{}
	filled := written.Map(func(field entry.Field, text string) string {
		text, masked[field] = l.fill(field, text)
		return text
	})
	shown := written.Map(func(field entry.Field, _ string) string { return masked[field] })
	filled.OAuth.ClientID, shown.OAuth.ClientID = l.fill(entry.Field{Name: "oauth"}, written.OAuth.ClientID)
	l.launch.Dir = env.Dir
	if s.settings.Host == VSCode && isPipe(filled.URL) {
		l.refuse(entry.Field{Name: "url"}, "unsupported_transport", "it listens on a named pipe, which mcpbus can't dial", "have it listen on a port of localhost")
	}
	if filled.Type == entry.Stdio {
		if s.sandboxed {
			l.refuse(entry.Field{Name: "sandboxEnabled"}, "needs_sandbox", "it is to run in a sandbox, and mcpbus has none",
				"start it from VS Code, or give its command after -- to run it unconfined")
		}
		l.launch.Dir = l.path("cwd", s.cwd)
		if s.envFile.Text() != "" {
			fromFile := l.readEnvFile()
			filled.Env, shown.Env = overlay(fromFile, filled.Env), overlay(fromFile, shown.Env)
		}
	}
	l.launch.Expansion = entry.Expanded(filled, shown, l.secrets, l.unset)
	return l.launch
}

// workspace returns the folder that the file is for. A project's file is for that project, wherever we stand.
// The user's own is for every project.
func (s *Server) workspace(env Environment) string {
	path := s.settings.Document.Path
	folder := filepath.Dir(path)
	if filepath.Ext(path) == ".code-workspace" || filepath.Base(path) == ".devcontainer.json" {
		return folder
	}
	if AgentOf(path) != "" {
		folder = filepath.Dir(folder)
	}
	owner := filepath.Dir(folder)
	geminiHome, _ := env.Lookup("GEMINI_CLI_HOME")
	if At(path) == "" || isVSCodeProfile(folder) || s.settings.Host == ClaudeDesktop || s.settings.Host == OpenCode ||
		owner == filepath.Clean(env.Home) || s.settings.Host == Gemini && owner == filepath.Clean(geminiHome) {
		return env.Dir
	}
	return owner
}

func overlay(base, over map[string]string) map[string]string {
	merged := map[string]string{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}

// withoutUnsetHeaders leaves out the headers that Codex sends only when their variable has a value.
func (l *launcher) withoutUnsetHeaders(e entry.Entry) entry.Entry {
	e.Headers = maps.Clone(e.Headers)
	maps.DeleteFunc(e.Headers, func(name, text string) bool {
		if !l.headerVars[name] {
			return false
		}
		value, _ := l.env.Lookup(strings.Trim(text, "${}"))
		return strings.TrimSpace(value) == ""
	})
	return e
}

// fill returns a field's text with its variables filled in, and the same with a mask for each secret.
func (l *launcher) fill(field entry.Field, text string) (filled, shown string) {
	if l.settings.Host == VSCode && (text == "~" || strings.HasPrefix(text, "~/")) && field.Name != "env" && field.Name != "headers" {
		text = "${userHome}" + text[1:]
	}
	var masked []string
	filled = l.replace(field, text, func(v variable) string {
		value, sensitive := l.value(field, v)
		masked = append(masked, value)
		if sensitive && value != "" {
			l.secrets, masked[len(masked)-1] = append(l.secrets, value), secret.Mask
		}
		return value
	})
	return filled, l.replace(field, text, func(variable) (next string) {
		next, masked = masked[0], masked[1:]
		return next
	})
}

func (l *launcher) value(field entry.Field, v variable) (value string, sensitive bool) {
	switch v.source {
	case fromEnvironment:
		if value, set := l.env.Lookup(v.name); set {
			return value, secret.NameMentionsSecret(v.name)
		}
		return l.whenUnset(field, v), false
	case fromEditor:
		return l.editorValue(field, v), false
	case fromUser:
		return l.input(field, v)
	case fromFile:
		return l.fileText(field, v), true
	}
	return v.written, false
}

func (l *launcher) whenUnset(field entry.Field, v variable) string {
	switch {
	case v.fallback != nil:
		return *v.fallback
	case v.incidental && field.Name == "env":
		l.warn(field, field.String()+" holds a dollar that Gemini CLI takes for an unset variable, which reads as empty", "take the value from a variable")
		return ""
	case v.incidental:
		return v.written
	}
	message := fmt.Sprintf("%s needs $%s, which is not set", field, v.name)
	switch field.Name {
	case "cwd", "envFile", "oauth":
		l.refuse(field, "unset_variable", message, "set it")
		return v.written
	case "args", "env":
		if l.settings.Host == Gemini && field.Name == "args" {
			l.warn(field, message, "set it")
			l.unset = append(l.unset, entry.Use{Variable: v.name, Field: field})
			return v.written
		}
		l.warn(field, message+", and reads as empty", "set it")
		return ""
	}
	l.warn(field, message, "set it")
	l.unset = append(l.unset, entry.Use{Variable: v.name, Field: field})
	return "${" + v.name + "}"
}

func (l *launcher) editorValue(field entry.Field, v variable) string {
	switch v.name {
	case "userHome":
		return l.env.Home
	case "workspaceFolderBasename":
		return filepath.Base(l.folder(field, v))
	case "pathSeparator", "/":
		return string(filepath.Separator)
	}
	return l.folder(field, v)
}

// folder returns the workspace, or the one of its folders that ${workspaceFolder:NAME} names.
func (l *launcher) folder(field entry.Field, v variable) string {
	if v.folder == "" {
		return l.workspace
	}
	for _, folder := range l.settings.Document.Root().Get("folders").Elements() {
		if path := disk.Resolve(l.workspace, folder.Get("path").Text()); cmp.Or(folder.Get("name").Text(), filepath.Base(path)) == v.folder {
			return path
		}
	}
	if v.folder == filepath.Base(l.workspace) {
		return l.workspace
	}
	v.name = "workspaceFolder:" + v.folder
	path, _ := l.input(field, v)
	return path
}

func (l *launcher) input(field entry.Field, v variable) (value string, sensitive bool) {
	declared := l.settings.inputs[v.name]
	sensitive = declared.Get("password").IsTrue() || secret.NameMentionsSecret(v.name)
	if l.env.Inputs != nil {
		if value, given := l.env.Inputs(v.name); given {
			return value, sensitive
		}
	}
	if fallback := declared.Get("default"); fallback.Kind() == document.String {
		return fallback.Text(), sensitive
	}
	l.refuse(field, "missing_input", fmt.Sprintf("%s needs %s, which only VS Code can ask for", field, v.written),
		fmt.Sprintf("give it with --set %s=VALUE or --set-env %[1]s=VARIABLE", v.name))
	return v.written, false
}

// fileText returns the trimmed text of a file, whose path starts at the home folder or beside the host's file.
func (l *launcher) fileText(field entry.Field, v variable) string {
	path := disk.Resolve(filepath.Dir(l.settings.Document.Path), v.name)
	if below, atHome := strings.CutPrefix(v.name, "~/"); atHome {
		path = filepath.Join(l.env.Home, below)
	}
	text, err := l.env.ReadFile(path)
	if err != nil {
		l.refuse(field, "unreadable_file", fmt.Sprintf("%s: %v", field, err), "create the file, or correct the path")
		return v.written
	}
	return strings.TrimSpace(strings.TrimPrefix(string(text), "\uFEFF"))
}

// maxWarnings bounds the warnings of one server, each of which costs a search for its position.
const maxWarnings = 100

func (l *launcher) warn(field entry.Field, message, fix string) {
	if len(l.launch.Problems) < maxWarnings {
		l.launch.Problems = append(l.launch.Problems, entry.Problem{Rule: entry.RuleUnsetVariable, Position: l.position(field), Message: message, Fix: fix})
	}
}

func (l *launcher) position(field entry.Field) document.Position {
	if field.Name == "cwd" || field.Name == "envFile" || field.Name == "sandboxEnabled" {
		return field.In(l.Member.Value).Position()
	}
	return field.In(l.Node).Position()
}

// refuse is warn for what also keeps the server from starting.
func (l *launcher) refuse(field entry.Field, code, message, fix string) {
	l.warn(field, message, fix)
	if l.launch.Err == nil {
		failure := fault.New(fault.BadFile, code, "%s: server %q: %s", l.position(field), l.Name, message).WithHint("%s", fix)
		failure.Server, l.launch.Err = l.Name, failure
	}
}

// path fills in a path, which starts at the workspace unless it is absolute.
func (l *launcher) path(name string, written document.Node) string {
	path, _ := l.fill(entry.Field{Name: name}, written.Text())
	return disk.Resolve(l.workspace, path)
}

func (l *launcher) readEnvFile() map[string]string {
	text, err := l.env.ReadFile(l.path("envFile", l.envFile))
	if err != nil {
		l.refuse(entry.Field{Name: "envFile"}, "unreadable_file", "envFile: "+secret.NewRedactor(l.secrets...).Redact(err.Error()), "create the file, or correct the path")
	}
	if slices.Contains(text, 0) {
		l.refuse(entry.Field{Name: "envFile"}, "invalid_file", "envFile is UTF-16 or binary, not UTF-8 text", "save it as UTF-8")
	}
	variables := ParseEnvFile(string(text))
	for _, name := range l.removed {
		delete(variables, name)
	}
	return variables
}
