package check

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/glob"
	"mcpbus/internal/lock"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/policy"
)

// checkPermissions reports each permission rule of the settings that names no server of the repository, or no tool
// that the lock has for its server. A file that is judged alone shows neither.
func (r *report) checkPermissions() {
	if r.only != "" || len(r.settings.docs) == 0 {
		return
	}
	defined := map[string]bool{}
	for _, other := range r.reports {
		for _, name := range other.defined {
			defined[entry.Normalize(name)] = true
		}
	}
	for _, doc := range r.settings.docs {
		r.addAll("", policy.Misplaced(doc.Root()))
		var locked map[string][]string
		for _, list := range [...]string{"allow", "ask", "deny"} {
			for _, rule := range doc.Root().Get("permissions", list).Elements() {
				name, ok := strings.CutPrefix(rule.Text(), "mcp__")
				malformed := rule.Kind() != document.String && rule.Kind() != document.Null || ok && !entry.PlainName(strings.ReplaceAll(name, "*", "_"))
				name, _, _ = strings.Cut(name, "(")
				if malformed && list == "deny" {
					r.addAt("", policy.RuleMalformed, rule, "permissions.deny", "this rule of permissions.deny can match no tool's name",
						`write each rule as one string, such as "mcp__SERVER__TOOL", with _ for each character outside [A-Za-z0-9_-]`)
				} else if ok {
					if locked == nil {
						locked = r.lockedTools(ownerOf(doc))
					}
					r.checkPermission(rule, list, name, defined, locked)
				}
			}
		}
	}
}

func (r *report) checkPermission(rule document.Node, list, name string, defined map[string]bool, locked map[string][]string) {
	// A server's name may hold __ too, so each is tried as its end.
	unlocked := ""
	for end := range len(name) + 1 {
		if end < len(name) && !strings.HasPrefix(name[end:], "__") {
			continue
		}
		server, tool := name[:end], strings.TrimPrefix(name[end:], "__")
		tools, isLocked := locked[server]
		if isLocked && tool != "" && tool != "*" && !slices.ContainsFunc(tools, glob.New(tool).Matches) {
			unlocked = server
		} else if isLocked || defined[server] || strings.Contains(server, "*") && !strings.Contains(server, "__") || isFromElsewhere(server) {
			return
		}
	}
	what, fix := "no server of this repository", "correct it, or move it to the settings of whoever has that server"
	if unlocked != "" {
		what, fix = fmt.Sprintf("no tool that the lock has for %q", unlocked), "correct it, or run 'mcpbus tools lock' if the tool is new"
	}
	r.addAt("", ruleUnknownPermission, rule, list+" "+rule.Text(), fmt.Sprintf("%q in permissions.%s names %s", rule.Text(), list, what), fix)
}

// isFromElsewhere reports whether a server is the host's own, a connector or a plugin's, which a repository needn't hold.
func isFromElsewhere(server string) bool {
	return server == "ide" || entry.Reserved(server) || strings.HasPrefix(server, "claude_ai_") || strings.HasPrefix(server, "plugin_")
}

// lockedTools returns the tools of each server in the nearest lock, all spelled as in a rule. It is never nil.
func (p *project) lockedTools(folder string) map[string][]string {
	locked := map[string][]string{}
	for dir := range disk.Ancestors(folder) {
		path := filepath.Join(dir, "mcp.lock.json")
		source, err := p.readInside(path)
		if err != nil {
			continue
		}
		doc, err := document.Parse(path, source, document.Strict)
		if err != nil {
			break
		}
		if file, err := lock.FromDocument(path, doc); err == nil {
			for _, server := range doc.Root().Get("servers").Members() {
				var tools []string
				for _, tool := range file.Tools(server.Name()) {
					tools = append(tools, entry.Normalize(tool))
				}
				locked[entry.Normalize(server.Name())] = tools
			}
		}
		break
	}
	return locked
}
