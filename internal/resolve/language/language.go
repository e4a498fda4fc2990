// Package language is one language server's definition, as a plugin's .lsp.json writes it.
package language

import (
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/entry"
)

// Definition says how to start a language server, and for which files.
type Definition struct {
	Command               string            `json:"command"`
	Args                  []string          `json:"args,omitempty"`
	Env                   map[string]string `json:"env,omitempty"`
	Languages             map[string]string `json:"extensionToLanguage,omitempty"` // none for a server from the command line
	WorkspaceFolder       string            `json:"workspaceFolder,omitempty"`
	InitializationOptions rawjson.Value     `json:"initializationOptions,omitzero"`
	Settings              rawjson.Value     `json:"settings,omitzero"`
	StartupTimeout        int64             `json:"startupTimeout,omitzero"`  // milliseconds
	ShutdownTimeout       int64             `json:"shutdownTimeout,omitzero"` // milliseconds
	RestartOnCrash        *bool             `json:"restartOnCrash,omitzero"`
	MaxRestarts           *int              `json:"maxRestarts,omitzero"`
}

// Entry returns what is run, as the entry of a stdio server.
func (d Definition) Entry() entry.Entry {
	return entry.Entry{Type: entry.Stdio, Command: d.Command, Args: d.Args, Env: d.Env}
}

// Running returns d with the command, arguments and environment of e.
func (d Definition) Running(e entry.Entry) Definition {
	d.Command, d.Args, d.Env = e.Command, e.Args, e.Env
	return d
}

// Extensions returns those that the server is for, in order.
func (d Definition) Extensions() []string { return slices.Sorted(maps.Keys(d.Languages)) }

// Claims reports whether a file has one of the server's extensions.
func (d Definition) Claims(path string) bool { return d.mapped(path) != "" }

// mapped tries the longest suffix first, so that .d.ts can differ from .ts, and then ignores case.
func (d Definition) mapped(path string) string {
	name := filepath.Base(path)
	for _, name := range [...]string{name, strings.ToLower(name)} {
		for at := range len(name) {
			if id := d.Languages[name[at:]]; id != "" && name[at] == '.' {
				return id
			}
		}
	}
	return ""
}

// LanguageOf returns the protocol's identifier of a file's language.
func (d Definition) LanguageOf(path string) string {
	extension := filepath.Ext(path)
	for _, id := range [...]string{d.mapped(path), WellKnown(extension), strings.TrimPrefix(extension, ".")} {
		if id != "" {
			return id
		}
	}
	return "plaintext"
}

// WellKnown returns the language of a common extension, or "". It serves a server from the command line, which has no map of its own.
func WellKnown(extension string) string {
	switch extension = strings.ToLower(strings.TrimPrefix(extension, ".")); extension {
	case "c", "cpp", "dart", "go", "java", "lua", "php", "scala", "swift", "zig":
		return extension
	case "h":
		return "c"
	case "cc", "cxx", "hpp", "hxx":
		return "cpp"
	case "cs":
		return "csharp"
	case "js", "mjs", "cjs":
		return "javascript"
	case "jsx":
		return "javascriptreact"
	case "ts", "mts", "cts":
		return "typescript"
	case "tsx":
		return "typescriptreact"
	case "kt", "kts":
		return "kotlin"
	case "py", "pyi":
		return "python"
	case "rb":
		return "ruby"
	case "rs":
		return "rust"
	case "sh", "bash":
		return "shellscript"
	}
	return ""
}

// Parse reads a definition, with its variables unexpanded. If a problem is Fatal the host skips it.
func Parse(node document.Node) (Definition, []entry.Problem) {
	var p parser
	if node.Kind() != document.Object {
		p.fail(node, fmt.Sprintf("the definition is %s, not an object", node.Kind()), `write {"command": …, "extensionToLanguage": {…}}`)
		return Definition{}, p.problems
	}
	for _, member := range node.Members() {
		p.read(member)
	}
	switch {
	case p.failed:
	case p.Command == "":
		p.fail(node, `the definition has no "command"`, "name the server's program")
	case len(p.Languages) == 0:
		p.fail(node, `the definition has no "extensionToLanguage"`, `map its files' extensions to their language, as in {".go": "go"}`)
	}
	return p.Definition, append(p.problems, entry.Repeats(node, 1)...)
}

type parser struct {
	Definition
	problems []entry.Problem
	failed   bool
}

func (p *parser) fail(at document.Node, message, fix string) {
	if !p.failed {
		p.problems = append(p.problems, entry.Problem{Rule: entry.RuleInvalidEntry, Fatal: true, Position: at.Position(), Message: message, Fix: fix})
	}
	p.failed = true
}

func (p *parser) read(member document.Member) {
	name, value := member.Name(), member.Value
	need := func(ok bool, what string) {
		if !ok {
			p.fail(value, name+" is not "+what, "make it "+what)
		}
	}
	count := func() int64 {
		number, ok := value.Float()
		need(ok && number >= 0 && number == math.Trunc(number) && number <= math.MaxInt32, "a whole number")
		return int64(number)
	}
	texts := func() map[string]string {
		all := map[string]string{}
		for _, member := range value.Members() {
			need(member.Value.Kind() == document.String, "an object of strings")
			all[member.Name()] = member.Value.Text()
		}
		need(value.Kind() == document.Object, "an object of strings")
		return all
	}
	switch name {
	case "command":
		need(value.Kind() == document.String, "a string")
		p.Command = value.Text()
	case "args":
		var pure bool
		p.Args, pure = value.Strings()
		need(pure, "an array of strings")
	case "env":
		p.Env = texts()
	case "extensionToLanguage":
		p.Languages = texts()
		for _, member := range value.Members() {
			if !strings.HasPrefix(member.Name(), ".") || member.Value.Text() == "" {
				p.fail(member.Key, fmt.Sprintf("%q is not an extension with a language", member.Name()), `start it with a dot, as in ".go": "go"`)
			}
		}
	case "workspaceFolder":
		need(value.Kind() == document.String, "a string")
		p.WorkspaceFolder = value.Text()
	case "transport": // the host runs either over stdio
		need(value.Text() == "stdio" || value.Text() == "socket", "stdio or socket")
	case "initializationOptions":
		p.InitializationOptions = value.Raw()
	case "settings":
		p.Settings = value.Raw()
	case "startupTimeout":
		p.StartupTimeout = count()
	case "shutdownTimeout":
		p.ShutdownTimeout = count()
	case "maxRestarts":
		p.MaxRestarts = new(int(count()))
	case "restartOnCrash":
		need(value.Kind() == document.Bool, "true or false")
		p.RestartOnCrash = new(value.IsTrue())
	case "diagnostics": // whether the host tells its model of them unasked
		need(value.Kind() == document.Bool, "true or false")
	default:
		if meant := fault.Nearest(name, []string{"command", "args", "env", "extensionToLanguage", "workspaceFolder", "initializationOptions", "settings"}); meant != "" {
			p.problems = append(p.problems, entry.Problem{
				Rule: entry.RuleIgnoredKey, Position: member.Key.Position(), Subject: name,
				Message: fmt.Sprintf("%q is ignored", name), Fix: fmt.Sprintf("did you mean %q?", meant),
			})
		}
	}
}
