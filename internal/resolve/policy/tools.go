package policy

import (
	"fmt"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/glob"
	"mcpbus/internal/resolve/entry"
)

// toolRule is an entry of permissions.deny or permissions.ask.
type toolRule struct {
	pattern glob.Pattern
	file    string
}

// toolRules are the rules of one list of permissions, from every file.
type toolRules struct {
	rules []toolRule
	index glob.Index
}

func (l *toolRules) add(list document.Node) {
	texts, _ := list.Strings()
	for _, text := range texts {
		// A rule with a specifier, as in Bash(rm *), matches no tool's name.
		if strings.Contains(text, "(") {
			continue
		}
		pattern := glob.New(text)
		l.index.Add(len(l.rules), pattern.Literals()...)
		l.rules = append(l.rules, toolRule{pattern, list.Document().Path})
	}
}

// cite returns the first rule that covers a server's tool, with the list's key and its file, or "".
func (l *toolRules) cite(key, server, tool string) string {
	if len(l.rules) == 0 {
		return ""
	}
	prefix := "mcp__" + entry.Normalize(server)
	name := prefix + "__" + entry.Normalize(tool)
	at := l.index.First([]string{name, prefix}, func(i int) bool {
		pattern := l.rules[i].pattern
		return pattern.Matches(name) || !pattern.HasWildcard() && pattern[0] == prefix
	})
	if at < 0 {
		return ""
	}
	return fmt.Sprintf("%s rule %q in %s", key, l.rules[at].pattern, l.rules[at].file)
}

// Misplaced returns a problem for each key of settings that holds deny rules where the host doesn't read them, as after
// a brace that closes too early.
func Misplaced(root document.Node) (problems []entry.Problem) {
	const fix = `write {"permissions": {"deny": […]}, "` + DenyKey + `": […]}, and check the braces and the case`
	real := [...]document.Node{root.Get("permissions", "deny"), root.Get(DenyKey)}
	namesTool := func(rule document.Node) bool { return strings.HasPrefix(rule.Text(), "mcp__") }
	check := func(member document.Member) {
		name, rules := strings.ToLower(member.Name()), member.Value.Elements
		denies := (name == "deny" || name == "permissions.deny") && slices.ContainsFunc(rules(), namesTool) ||
			strings.EqualFold(name, DenyKey) && len(rules()) > 0
		if denies && !slices.Contains(real[:], member.Value) {
			problems = append(problems, problem(RuleMalformed, member.Key, fix, member.Name(), "holds deny rules, which are not read there"))
		}
	}
	for _, member := range root.Members() {
		check(member)
		if strings.HasPrefix(strings.ToLower(member.Name()), "permission") {
			for _, inner := range member.Value.Members() {
				check(inner)
			}
		}
	}
	return problems
}

// ToolDenial returns the permissions.deny rule that covers a server's tool, with its file, or "".
func (p *Policy) ToolDenial(server, tool string) string {
	return p.deniedTools.cite("permissions.deny", server, tool)
}

// ToolAsk is ToolDenial for permissions.ask, under which the host asks before each call.
func (p *Policy) ToolAsk(server, tool string) string {
	return p.askedTools.cite("permissions.ask", server, tool)
}
