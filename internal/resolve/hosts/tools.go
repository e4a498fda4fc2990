package hosts

import (
	"path"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// toolList is an entry's list of tools, which may be absent.
type toolList struct {
	document.Node
	names map[string]bool
}

func (t *translator) takeTools(key string) toolList {
	list := toolList{t.takeKind(key, document.Array), map[string]bool{}}
	names, _ := list.Strings()
	for _, name := range names {
		if key == "includeTools" || key == "include_tools" {
			name, _, _ = strings.Cut(name, "(") // Gemini takes name(argument) for the whole tool
		}
		list.names[name] = true
	}
	return list
}

// ToolDenial returns the list of the file that withholds a tool, or "".
func (s *Server) ToolDenial(tool string) string {
	if s.without.names[tool] {
		return "the list of excluded tools at " + s.without.Position().String()
	}
	if s.only.Exists() && !s.only.names[tool] {
		return "the list of included tools at " + s.only.Position().String()
	}
	if s.settings.Host == OpenCode {
		return openCodeDenial(s.settings.Document.Root(), entry.Normalize(s.Name)+"_"+entry.Normalize(tool))
	}
	return ""
}

// openCodeDenial applies the patterns of "tools" and then of "permission". The last that fits decides.
func openCodeDenial(root document.Node, tool string) string {
	if all := root.Get("permission"); all.Text() == "deny" {
		return "the permission at " + all.Position().String()
	}
	for _, rule := range slices.Backward(slices.Concat(root.Get("tools").Members(), root.Get("permission").Members())) {
		if fits, _ := path.Match(rule.Name(), tool); !fits {
			continue
		}
		if string(rule.Value.Raw()) == "false" || rule.Value.Text() == "deny" {
			return "the pattern at " + rule.Key.Position().String()
		}
		break
	}
	return ""
}
