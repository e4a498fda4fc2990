package policy

import (
	"fmt"

	"mcpbus/internal/document"
	"mcpbus/internal/glob"
	"mcpbus/internal/resolve/entry"
)

// toolRule is an entry of permissions.deny. One with a specifier, as in Bash(rm *), matches no tool's name.
type toolRule struct {
	pattern glob.Pattern
	file    string
}

func (p *Policy) addTools(list document.Node) {
	texts, _ := list.Strings()
	for _, text := range texts {
		p.tools = append(p.tools, toolRule{glob.New(text), list.Document().Path})
	}
}

// ToolDenial returns the permissions.deny rule that covers a server's tool, with its file, or "".
func (p *Policy) ToolDenial(server, tool string) string {
	if len(p.tools) == 0 {
		return ""
	}
	prefix := "mcp__" + entry.Normalize(server)
	name := prefix + "__" + entry.Normalize(tool)
	for _, r := range p.tools {
		if r.pattern.Matches(name) || !r.pattern.HasWildcard() && r.pattern[0] == prefix {
			return fmt.Sprintf("permissions.deny rule %q in %s", r.pattern, r.file)
		}
	}
	return ""
}
