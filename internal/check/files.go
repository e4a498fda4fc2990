package check

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
	"mcpbus/internal/resolve/settings"
)

func (r *report) checkFile(f file) {
	if f.kind == bundleFile || f.kind == bundleManifest {
		r.checkBundle(f)
		return
	}
	source, ok := r.readSource(f)
	if !ok {
		return
	}
	switch f.kind {
	case agentFile:
		r.checkAgent(f.path, source, "mcpServers", func(members []document.Member) []*server { return readMembers(members, resolve.Dynamic) })
	case copilotAgentFile:
		r.checkAgent(f.path, source, "mcp-servers", r.readUnknownHost)
	case otherManifest:
		r.checkOtherManifest(f.path, source)
	case otherAgentFile:
		if hosts.AgentOf(f.path) == hosts.Codex && agentMayHoldServers(source) || agentMayHoldServers(hosts.FrontMatter(source)) {
			r.checkServersFile(f, source)
		}
	case managedFile:
		r.checkManaged(f.path, source)
	case lockFile:
		r.checkLock(f.path, source)
	case stateFile:
		r.checkState(f.path, source)
	default:
		r.checkServersFile(f, source)
	}
}

func (r *report) readSource(f file) ([]byte, bool) {
	read := document.ReadFile
	if f.regular || f.path == r.only {
		read = document.ReadNamed
	}
	source, err := read(f.path)
	if err != nil {
		r.files++
		r.add("", settings.Skipped(f.path, err))
	}
	return source, err == nil
}

// parse reads strict JSON, and counts the file as judged.
func (r *report) parse(path string, source []byte) (*document.Document, bool) {
	r.files++
	doc, err := document.Parse(path, source, document.Strict)
	if err != nil {
		r.broken(path, source, err)
	}
	return doc, err == nil
}

// broken reports a file that doesn't parse. A key in it has leaked all the same.
func (r *report) broken(path string, source []byte, err error) {
	r.add("", settings.Skipped(path, err))
	r.findTokens(path, source)
}

// mayHoldServers spares the files that have other uses from being parsed and faulted. An escape could spell any key.
func mayHoldServers(source []byte) bool {
	return bytes.Contains(source, []byte(`"mcp`)) || bytes.Contains(source, []byte(`"servers"`)) || bytes.Contains(source, []byte(`\u00`))
}

func (r *report) checkServersFile(f file, source []byte) {
	optional := f.kind == possibleFile && f.path != r.only
	if optional && !mayHoldServers(source) {
		return
	}
	if f.path == r.only && r.checkAsPluginFile(f.path) {
		return
	}
	r.files++
	parsed, err := hosts.Parse(f.path, source)
	if err != nil && optional && hosts.At(f.path) == "" {
		parsed = &hosts.File{Host: hosts.ClaudeCode}
		parsed.Document, err = document.Parse(f.path, source, document.Comments)
	}
	if err != nil {
		r.broken(f.path, source, err)
		return
	}
	root := parsed.Document.Root()
	var servers []*server
	switch {
	case parsed.Host != hosts.ClaudeCode:
		servers = r.readOtherHost(parsed)
	case f.path == r.only && !root.Get("mcpServers").Exists() && isSettings(root):
		r.lintSettings(parsed.Document)
		return
	case optional:
		servers = r.readUnknownHost(root.Get("mcpServers").Members())
	case f.kind == unreadFile && root.Exists():
		servers = r.readUnread(root, "this file", filepath.Base(filepath.Dir(f.path)))
	default:
		servers = r.readProject(parsed.Document, f)
	}
	r.checkServers(root, servers)
}

func (r *report) readProject(doc *document.Document, f file) []*server {
	scope := resolve.Dynamic
	if f.kind == projectFile {
		scope = resolve.Project
	} else if filepath.Base(f.path) == "managed-mcp.json" {
		scope = resolve.Enterprise
	}
	object, problems := resolve.ServersOf(doc)
	r.addAll("", problems)
	servers := readMembers(object.Members(), scope)
	if root := doc.Root(); !root.Get("mcpServers").Exists() && r.gate.active {
		// A plugin's file needs no wrapper, and VS Code's has another.
		for _, s := range readMembers(slices.Concat(root.Members(), root.Get("servers").Members()), scope) {
			if s.entry.Command+s.entry.URL != "" && r.gate.judge(s, nil).Denied {
				r.markUnexcusable(0)
			}
		}
	}
	for _, s := range servers {
		if scope == resolve.Project && s.skipped == "" {
			r.names = append(r.names, named{s.name, s.key.Position()})
		}
	}
	return servers
}

func readMembers(members []document.Member, scope resolve.Scope) []*server {
	servers := make([]*server, len(members))
	for i, member := range members {
		s := &server{name: member.Name(), key: member.Key, node: member.Value, written: member.Value, scope: scope}
		s.entry, s.problems = entry.ParseMember(member, entry.Options{})
		servers[i] = s.noteFatal()
	}
	return servers
}

// readUnread reads servers that Claude Code doesn't look for. They are judged all the same, since a host
// started in their folder, or given their file, would load them.
func (r *report) readUnread(root document.Node, what, folder string) []*server {
	at := root
	if key := root.Member("mcpServers").Key; key.Exists() {
		at = key
	}
	r.addAt("", entry.RuleUnreadFile, at, "", "Claude Code never reads servers from "+what, fmt.Sprintf("move them to a .mcp.json beside the %s folder", folder))
	return readMembers(root.Get("mcpServers").Members(), resolve.Project)
}

// readUnknownHost reads the entries of a file such as .roo/mcp.json. What its host makes of each key is unknown, so
// nothing is called invalid, and whatever has a command or a URL is judged.
func (r *report) readUnknownHost(members []document.Member) []*server {
	servers := readMembers(members, resolve.Dynamic)
	for _, s := range servers {
		s.otherHost = true
		if s.entry.Remote() {
			s.entry.URL = cmp.Or(s.entry.URL, s.node.Get("serverUrl").Text(), s.node.Get("httpUrl").Text())
		}
		if s.entry.Command+s.entry.URL != "" {
			s.problems, s.skipped = slices.DeleteFunc(s.problems, func(p entry.Problem) bool { return p.Rule != entry.RulePathEscape }), ""
			r.doubtKeys(s, hosts.UnknownKeys(s.written, s.entry, "command", "args", "env", "cwd", "envFile", "url", "serverUrl", "httpUrl", "headers", "headersHelper", "oauth", "tools"))
		}
	}
	return servers
}

func (r *report) readOtherHost(parsed *hosts.File) []*server {
	listed, problems := parsed.Servers()
	r.addAll("", problems)
	servers := make([]*server, len(listed))
	for i, l := range listed {
		s := &server{
			name: l.Name, key: l.Member.Key, node: l.Node, written: l.Member.Value, entry: l.Entry,
			problems: slices.DeleteFunc(l.Problems, func(p entry.Problem) bool { return p.Rule == hosts.RuleUnsupported && !p.Fatal }),
			scope:    resolve.Dynamic, otherHost: true, host: parsed.Host,
		}
		if r.gate.active {
			s.passed = l.Passed()
		}
		if l.Disabled != "" {
			s.idle, s.idleReason = resolve.Disabled, l.Disabled
		}
		servers[i] = s.noteFatal()
		if (r.gate.active || r.gate.compares) && s.skipped == "" {
			r.doubtKeys(s, l.Unknown)
			s.defaults = []entry.Entry{l.Expand(hosts.Environment{Lookup: settings.Env{}.Lookup, ReadFile: r.readInside}).Entry}
		}
	}
	return servers
}

// doubtKeys reports, under a policy, the keys by which another host might run or reach something that was not judged.
func (r *report) doubtKeys(s *server, unknown []document.Member) {
	if !r.gate.active {
		return
	}
	for _, member := range unknown[:min(len(unknown), maxPerEntry)] {
		name := member.Name()
		s.problems = slices.DeleteFunc(s.problems, func(p entry.Problem) bool { return p.Rule == entry.RuleIgnoredKey && p.Subject == name })
		r.risk(s.name, entry.RuleIgnoredKey, member.Key, name, fmt.Sprintf("mcpbus can't tell what the host makes of %q here, and it may change what is run or reached", name), "remove it")
	}
}

func (r *report) checkState(path string, source []byte) {
	doc, ok := r.parse(path, source)
	if !ok {
		return
	}
	servers := readMembers(doc.Root().Get("mcpServers").Members(), resolve.User)
	for _, project := range doc.Root().Get("projects").Members() {
		servers = append(servers, readMembers(project.Value.Get("mcpServers").Members(), resolve.Local)...)
	}
	r.checkServers(doc.Root(), servers)
}

// agentMayHoldServers is mayHoldServers for YAML and TOML.
func agentMayHoldServers(text []byte) bool {
	return slices.ContainsFunc([]string{"mcpServers", "mcp_servers", "mcp-servers", `\x`, `\u`, `\U0000`, "\\\n", "\\\r"}, func(sign string) bool { return bytes.Contains(text, []byte(sign)) })
}

// checkAgent judges the servers that a subagent defines for itself: each item under the key is either
// the name of a configured server or a map from a name to an entry.
func (r *report) checkAgent(path string, source []byte, key string, read func([]document.Member) []*server) {
	front := hosts.FrontMatter(source)
	if front == nil {
		return
	}
	doc, err := document.ParseYAML(path, front, nil)
	if err != nil {
		// Descriptions are often not valid YAML, and the host is lenient with them.
		if agentMayHoldServers(front) {
			r.files++
			r.broken(path, source, err)
		}
		return
	}
	list := doc.Root().Get(key)
	if !list.Exists() {
		return
	}
	r.files++
	members := slices.Clone(list.Members())
	for _, item := range list.Elements() {
		members = append(members, item.Members()...)
	}
	r.addAll("", entry.Repeats(doc.Root(), 0))
	r.checkServers(doc.Root(), read(members))
}
