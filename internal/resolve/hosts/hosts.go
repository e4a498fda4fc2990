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

// At returns the host that keeps servers in a file of that name and folder, or "".
func At(path string) Host {
	folder, name := filepath.Base(filepath.Dir(path)), filepath.Base(path)
	switch {
	case name == ".mcp.json":
		return ClaudeCode
	case folder == ".vscode" && (name == "mcp.json" || name == "settings.json"), filepath.Ext(name) == ".code-workspace",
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
	return ""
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
func Parse(path string, source []byte) (*File, error) {
	f := &File{Host: At(path)}
	extension := strings.ToLower(filepath.Ext(path))
	unlabelled := f.Host == "" && !strings.HasPrefix(extension, ".json")
	start := bytes.TrimLeft(source, "\uFEFF \t\r\n")
	var err error
	switch {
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
	case root.Get("mcp", "allowed").Exists(), root.Get("mcp", "excluded").Exists(),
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
// one means that it gives none. Nothing here depends on the environment.
func (f *File) Servers() ([]*Server, []entry.Problem) {
	root := f.Document.Root()
	section, key, mistaken := root, "mcpServers", "servers"
	var dotted document.Node
	switch f.Host {
	case VSCode:
		section, dotted = vscodeSection(f.Document)
		key, mistaken = "servers", "mcpServers"
	case Codex:
		key, mistaken = "mcp_servers", "mcpServers"
	case OpenCode:
		key, mistaken = "mcp", "mcpServers"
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
	case !all.Exists() && section.Get(mistaken).Exists():
		return noServers(section.Member(mistaken).Key, fmt.Sprintf("%s does not read %q", f.Host, mistaken), fmt.Sprintf("rename it to %q", key))
	}
	shared := &settings{File: f, inputs: map[string]document.Node{}}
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
	inputs map[string]document.Node
}

// geminiLists returns why mcp.allowed or mcp.excluded switches a server off, or "".
func geminiLists(mcp document.Node) func(name string) string {
	sorted := func(key string) []string {
		names, _ := mcp.Get(key).Strings()
		slices.Sort(names)
		return names
	}
	allowed, excluded := sorted("allowed"), sorted("excluded")
	return func(name string) string {
		if _, found := slices.BinarySearch(excluded, name); found {
			return "named in mcp.excluded at " + mcp.Get("excluded").Position().String()
		}
		if _, found := slices.BinarySearch(allowed, name); !found && len(allowed) > 0 {
			return "not named in mcp.allowed at " + mcp.Get("allowed").Position().String()
		}
		return ""
	}
}
