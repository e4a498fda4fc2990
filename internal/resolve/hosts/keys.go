package hosts

import (
	"fmt"
	"slices"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// UnknownKeys returns the keys of an entry, read as e, by which its host might run or reach something else: those
// that are neither read nor known to be harmless, and a second command or URL.
func UnknownKeys(written document.Node, e entry.Entry, read ...string) (unknown []document.Member) {
	for _, member := range written.Members() {
		name, text := member.Name(), member.Value.Text()
		rival := name == "command" && text != e.Command || slices.Contains([]string{"url", "httpUrl", "serverUrl"}, name) && text != e.URL
		if rival && text != "" || !slices.Contains(read, name) && !isHarmless(member) {
			unknown = append(unknown, member)
		}
	}
	return unknown
}

// isHarmless knows the notes, and the switches, limits and lists of tools that people carry over from other hosts.
func isHarmless(member document.Member) bool {
	switch member.Name() {
	case "type", "transport", "transportType":
		return member.Value.Kind() == document.String
	case "disabled", "enabled", "timeout", "trust", "alwaysLoad", "alwaysAllow", "autoApprove", "disabledTools", "includeTools", "excludeTools":
		return true
	}
	return entry.IsNote(member.Name())
}

// misnamed returns a problem for each key of section that holds servers, but is not the one that the host reads.
// It is fatal if that one is missing.
func misnamed(host Host, section document.Node, key string) (problems []entry.Problem) {
	isEntry := func(m document.Member) bool {
		return m.Value.Get("command").Exists() || m.Value.Get("url").Exists() || m.Value.Get("httpUrl").Exists()
	}
	for _, name := range []string{"mcpServers", "mcp_servers", "mcp-servers", "mcpservers", "mcp_server", "servers", "mcp"} {
		member := section.Member(name)
		holdsServers := slices.ContainsFunc(slices.Concat(member.Value.Members(), member.Value.Get("servers").Members()), isEntry)
		standsIn := member.Key.Exists() && name != "mcp" && !section.Get(key).Exists()
		if name == key || !holdsServers && !standsIn {
			continue
		}
		problem := entry.Problem{
			Rule: entry.RuleNoServers, Fatal: true, Position: member.Key.Position(),
			Message: fmt.Sprintf("%s does not read %q", host, name), Fix: fmt.Sprintf("put its servers directly under %q", key),
		}
		if section.Get(key).Exists() {
			problem.Rule, problem.Fatal, problem.Subject = entry.RuleIgnoredKey, false, name
		}
		problems = append(problems, problem)
	}
	return problems
}
