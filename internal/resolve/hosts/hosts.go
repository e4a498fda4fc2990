// Package hosts reads the server files of hosts other than Claude Code, each by its own rules, and tells
// which host a file is for.
package hosts

import (
	"bytes"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// Host is a program that reads server files. It prints as its name.
type Host string

// The hosts.
const (
	ClaudeCode    Host = "Claude Code"
	VSCode        Host = "VS Code"
	Cursor        Host = "Cursor"
	ClaudeDesktop Host = "Claude Desktop"
	Gemini        Host = "Gemini CLI"
	Codex         Host = "Codex"
	OpenCode      Host = "OpenCode"
)

// ID returns the host's name as one word, as records and HOST:NAME have it.
func (h Host) ID() string {
	switch h {
	case VSCode:
		return "vscode"
	case Gemini:
		return "gemini"
	default:
		return strings.ReplaceAll(strings.ToLower(string(h)), " ", "-")
	}
}

// All returns the hosts, Claude Code first.
func All() []Host { return []Host{ClaudeCode, VSCode, Cursor, ClaudeDesktop, Gemini, Codex, OpenCode} }

// Cut splits a name of the form HOST:NAME. Any other has no host.
func Cut(qualified string) (host Host, name string) {
	for _, host := range All() {
		if name, found := strings.CutPrefix(qualified, host.ID()+":"); found {
			return host, name
		}
	}
	return "", qualified
}

// AgentOf returns Gemini CLI or Codex for the file of one of their subagents, which may define servers, or "".
func AgentOf(path string) Host {
	path = "/" + strings.ToLower(filepath.ToSlash(path))
	folder := path[:max(0, strings.LastIndexByte(path, '/'))]
	switch {
	case strings.HasSuffix(path, ".md") && strings.HasSuffix(folder, "/.gemini/agents"):
		return Gemini
	case strings.HasSuffix(path, ".toml") && strings.HasSuffix(folder, "/.codex/agents"):
		return Codex
	}
	return ""
}

func isVSCodeProfile(folder string) bool {
	product := filepath.Base(filepath.Dir(folder))
	return filepath.Base(folder) == "User" && (product == "Code" || product == "Code - Insiders" || strings.HasSuffix(filepath.ToSlash(folder), "/.vscode-server/data/User"))
}

// At returns the host that keeps servers in a file of that name and folder, or "".
func At(path string) Host {
	folder, name := filepath.Base(filepath.Dir(path)), filepath.Base(path)
	switch {
	case name == ".mcp.json":
		return ClaudeCode
	case (folder == ".vscode" || isVSCodeProfile(filepath.Dir(path))) && (name == "mcp.json" || name == "settings.json"), filepath.Ext(name) == ".code-workspace",
		name == "devcontainer.json", name == ".devcontainer.json":
		return VSCode
	case folder == ".cursor" && name == "mcp.json":
		return Cursor
	case name == "claude_desktop_config.json":
		return ClaudeDesktop
	case folder == ".gemini" && name == "settings.json":
		return Gemini
	case folder == ".codex" && name == "config.toml":
		return Codex
	case name == "opencode.json", name == "opencode.jsonc":
		return OpenCode
	}
	return AgentOf(path)
}

// named returns the host that a copy's name starts with, for the hosts whose files look like Claude Code's.
func named(path string) Host {
	name := strings.ToLower(filepath.Base(path))
	switch word := name[:max(strings.IndexAny(name, "-_."), 0)]; {
	case word == "cursor":
		return Cursor
	case word == "gemini":
		return Gemini
	case word == "desktop", strings.HasPrefix(name, "claude_desktop"):
		return ClaudeDesktop
	}
	return ""
}

// File is a parsed file of some host.
type File struct {
	Host     Host
	Document *document.Document
}

var codexTable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^\x{FEFF}?[ \t]*(\[[ \t]*mcp_servers[ \t]*[.\]]|mcp_servers[ \t]*[.=])`)
})

// Parse reads a file in the language of the host that its absolute path, or else its content, points to.
// Whatever points to none is Claude Code's: strict JSON, or the same in YAML.
func Parse(path string, source []byte) (*File, error) { return At(path).Parse(path, source) }

// Parse reads a file that is known to be the host's.
func (h Host) Parse(path string, source []byte) (*File, error) {
	f := &File{Host: h}
	extension := strings.ToLower(filepath.Ext(path))
	unlabelled := f.Host == "" && !strings.HasPrefix(extension, ".json")
	start := bytes.TrimLeft(source, "\uFEFF \t\r\n")
	var err error
	switch {
	case AgentOf(path) == Gemini:
		f.Document, err = document.ParseYAML(path, FrontMatter(source), nil)
	case extension == ".toml", unlabelled && bytes.Contains(source, []byte("mcp_servers")) && codexTable().Match(source):
		f.Host = Codex
		f.Document, err = document.ParseTOML(path, source)
	case extension == ".yaml", extension == ".yml", unlabelled && len(start) > 0 && !bytes.ContainsAny(start[:1], "{[/"):
		f.Host = ClaudeCode
		f.Document, err = document.ParseYAML(path, source, holdsText)
	default:
		err = f.parseJSON(path, source)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

var frontMatter = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(\x{FEFF}?\s*---.*?[\r\n])(?:---|\z)`) })

// FrontMatter returns the YAML with which a subagent's Markdown starts, or nil.
func FrontMatter(source []byte) []byte {
	if match := frontMatter().FindSubmatch(source); match != nil {
		return match[1]
	}
	return nil
}

// holdsText spares YAML's authors the quotes around a port or a flag's value.
func holdsText(keys []string) bool {
	last := len(keys) - 1
	return last > 0 && keys[last-1] != "mcpServers" && (keys[last] == "args" || keys[last] == "env" || keys[last] == "headers")
}

func (f *File) parseJSON(path string, source []byte) (err error) {
	if f.Host == "" {
		f.Host = named(path)
	}
	switch f.Host {
	case ClaudeCode, ClaudeDesktop:
		f.Document, err = document.Parse(path, source, document.Strict)
	case "":
		if f.Document, err = document.Parse(path, source, document.Strict); err != nil {
			f.Document, _ = document.Parse(path, source, document.Comments) // the strict error is the one to report
		}
		f.Host = hostByContent(f.Document)
		if f.Host != ClaudeCode {
			return nil
		}
	default:
		f.Document, err = document.Parse(path, source, document.Comments)
	}
	return err
}

// hostByContent goes only by keys that no other host has.
func hostByContent(doc *document.Document) Host {
	root := doc.Root()
	servers := root.Get("mcpServers")
	hasHTTPURL := func(member document.Member) bool { return member.Value.Get("httpUrl").Exists() }
	switch {
	case !servers.Exists() && strings.Contains(root.Get("$schema").Text(), "opencode.ai/"):
		return OpenCode
	case !servers.Exists() && (root.Get("servers").Kind() == document.Object || root.Get("mcp", "servers").Kind() == document.Object || root.Get("mcp.servers").Exists()):
		return VSCode
	case root.Get("mcp", "allowed").Exists(), root.Get("mcp", "excluded").Exists(), root.Get("mcp", "serverCommand").Exists(),
		bytes.Contains(servers.Raw(), []byte(`"httpUrl"`)) && slices.ContainsFunc(servers.AllMembers(), hasHTTPURL):
		return Gemini
	}
	return ClaudeCode
}

// vscodeSection returns what holds "servers" and "inputs", and the settings, if any, in which they may also be
// written as "mcp.servers" and "mcp.inputs". Where the file's name says which those are, no other key can pass for them.
func vscodeSection(doc *document.Document) (section, settings document.Node) {
	root, name := doc.Root(), filepath.Base(doc.Path)
	container := root.Get("customizations", "vscode")
	switch known := At(doc.Path) == VSCode; {
	case known && name == "mcp.json", !known && root.Get("servers").Exists():
		return root, document.Node{}
	case filepath.Ext(name) == ".code-workspace":
		settings = root.Get("settings")
	case !known, name == "settings.json":
		settings = root
	case container.Get("mcp").Exists():
		return container.Get("mcp"), container.Get("settings")
	default:
		settings = container.Get("settings")
	}
	return settings.Get("mcp"), settings
}

// Servers returns the servers of another host's file, in order, and the problems of the file itself. A Fatal
// one means that the file can't be used. Nothing here depends on the environment.
func (f *File) Servers() ([]*Server, []entry.Problem) {
	root := f.Document.Root()
	section, key := root, "mcpServers"
	agent := AgentOf(f.Document.Path) == Gemini
	var dotted document.Node
	switch f.Host {
	case VSCode:
		section, dotted = vscodeSection(f.Document)
		key = "servers"
	case Codex:
		key = "mcp_servers"
	case OpenCode:
		key = "mcp"
	case Gemini:
		if agent {
			key = "mcp_servers"
		}
	}
	all := section.Get(key)
	noServers := func(at document.Node, message, fix string) ([]*Server, []entry.Problem) {
		return nil, []entry.Problem{{Rule: entry.RuleNoServers, Fatal: true, Position: at.Position(), Message: message, Fix: fix}}
	}
	switch {
	case root.Exists() && root.Kind() != document.Object:
		return noServers(root, fmt.Sprintf("the file holds %s, not an object", root.Kind()), fmt.Sprintf("write {%q: {…}}", key))
	case all.Exists() && all.Kind() != document.Object:
		return noServers(all, fmt.Sprintf("%q is %s, not an object", key, all.Kind()), "map each server's name to its entry")
	}
	shared := &settings{File: f, agent: agent, inputs: map[string]document.Node{}}
	for _, input := range slices.Concat(section.Get("inputs").Elements(), dotted.Get("mcp.inputs").Elements()) {
		shared.inputs[input.Get("id").Text()] = input
	}
	switchedOff := func(string) string { return "" }
	if f.Host == Gemini {
		switchedOff = geminiLists(root.Get("mcp"))
	}
	members, problems := slices.Concat(all.Members(), dotted.Get("mcp.servers").Members()), append(entry.Repeats(section, 0), entry.Repeats(all, 0)...)
	if f.Host == OpenCode {
		members, problems = openCodeServers(all), append(problems, openCodeProblems(root)...)
	}
	if f.Host == Gemini {
		command, faults := geminiCommand(f.Document)
		members, problems = append(command, members...), slices.Concat(problems, faults, entry.Repeats(root.Get("mcp"), 0))
	}
	problems = append(problems, misnamed(f.Host, section, key)...)
	var servers []*Server
	for _, member := range members {
		server := translate(shared, member)
		if reason := switchedOff(server.Name); reason != "" {
			server.Disabled = reason
		}
		servers = append(servers, server)
	}
	return servers, problems
}

// settings is what a file's servers share.
type settings struct {
	*File
	agent  bool // it is the front matter of a Gemini subagent
	inputs map[string]document.Node
}
