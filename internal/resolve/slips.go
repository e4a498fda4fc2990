package resolve

import (
	"bytes"
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/policy"
	"mcpbus/internal/resolve/settings"
)

// slips are the mistakes in settings for which the host passes over something that may deny a server or a tool.
type slips []entry.Problem

// findSlips must run once the policy is read. Its problems are those of reading the settings files.
func (g *Gate) findSlips(problems []entry.Problem) (found slips) {
	if problem, fatal := entry.FirstFatal(problems); fatal {
		found = append(found, problem)
	}
	malformed := map[document.Position]entry.Problem{}
	for _, problem := range g.Problems {
		if problem.Rule == policy.RuleMalformed {
			malformed[problem.Position] = problem
		}
	}
	for _, file := range g.files {
		found.inServerLists(file, malformed)
		found.inToolRules(file.Root())
		found.inSwitches(file.Root())
	}
	found.inProject(g.state.Root, cmp.Or(g.state.Project.Name(), filepath.ToSlash(g.places.Project)))
	return found
}

func (s *slips) add(at document.Node, fix, format string, args ...any) {
	if len(*s) == 0 { // only the first is shown
		*s = append(*s, entry.Problem{Position: at.Position(), Message: fmt.Sprintf(format, args...), Fix: fix})
	}
}

func (s *slips) inServerLists(file settings.File, malformed map[document.Position]entry.Problem) {
	root := file.Root()
	s.inRepeats(root, dropsElement(isSet), policy.DenyKey)
	s.inRepeats(root, func(lost, _ document.Node) bool { return isSet(lost) }, policy.AllowKey)
	for _, key := range [...]string{policy.DenyKey, policy.AllowKey} {
		list, denies := root.Get(key), key == policy.DenyKey
		// A managed allowlist that is no array admits nothing.
		if isSet(list) && list.Kind() != document.Array && (denies || file.Level != settings.Managed) {
			s.add(list, "write an array of rules", "%s is not an array", key)
		}
		for _, rule := range list.Elements() {
			// A rule that allows a command or a URL also stops names from counting.
			restricts := denies && isSet(rule) || rule.Get("serverCommand").Exists() || rule.Get("serverUrl").Exists()
			if restricts && len(malformed) > 0 {
				if problem, ignored := malformed[rule.Position()]; ignored {
					*s = append(*s, problem)
				}
			}
			if denies {
				for _, kind := range [...]string{"serverName", "serverCommand", "serverUrl"} {
					s.inRepeats(rule, func(lost, _ document.Node) bool { return isSet(lost) }, kind)
				}
			}
		}
	}
}

func (s *slips) inToolRules(root document.Node) {
	const fix = `write each rule as one string, such as "mcp__SERVER__TOOL", with _ for each character outside [A-Za-z0-9_-]`
	mayDenyTool := func(rule document.Node) bool {
		names := withoutSpecifier(rule.Text())
		return isSet(rule) && rule.Kind() != document.String || strings.Contains(names, "mcp__") || strings.Contains(names, "*")
	}
	s.inRepeats(root, dropsElement(mayDenyTool), "permissions", "deny")
	*s = append(*s, policy.Misplaced(root)...)
	for i, rule := range root.Get("permissions", "deny").Elements() {
		switch names := withoutSpecifier(rule.Text()); {
		case isSet(rule) && rule.Kind() != document.String:
			s.add(rule, fix, "permissions.deny[%d] is %s, not a string", i, rule.Kind())
		case strings.Contains(names, "mcp__") && !entry.PlainName(strings.ReplaceAll(names, "*", "_")):
			s.add(rule, fix, "permissions.deny[%d] can match no tool's name", i)
		case strings.HasPrefix(names, "mcp__") && names != rule.Text():
			s.add(rule, "remove the parentheses, and what is in them", "permissions.deny[%d] has a specifier, which no server's tool takes", i)
		}
	}
}

// withoutSpecifier returns a permission rule without what it has in parentheses.
func withoutSpecifier(rule string) string {
	if open, closing := strings.IndexByte(rule, '('), strings.LastIndexByte(rule, ')'); 0 <= open && open < closing {
		return rule[:open] + rule[closing+1:]
	}
	return rule
}

func (s *slips) inSwitches(root document.Node) {
	isOff := func(value document.Node) bool { return string(value.Raw()) == "false" }
	s.inRepeats(root, dropsElement(isSet), "disabledMcpjsonServers")
	s.inRepeats(root, func(lost, _ document.Node) bool { return isOff(lost) }, "enableAllProjectMcpServers")
	for _, key := range [...]string{policy.LockKey, "strictPluginOnlyCustomization", "disableSideloadFlags", "disableClaudeAiConnectors"} {
		s.inRepeats(root, func(lost, kept document.Node) bool { return isSet(lost) && !isOff(lost) && !kept.IsTrue() }, key)
	}
	staysOff := map[string]bool{}
	for _, plugin := range root.Get("enabledPlugins").Members() {
		staysOff[plugin.Name()] = isOff(plugin.Value)
	}
	for _, plugins := range everyValue(root, "enabledPlugins") {
		for _, plugin := range plugins.AllMembers() {
			if isOff(plugin.Value) && !staysOff[plugin.Name()] {
				s.addRepeat(plugin.Value, "enabledPlugins")
			}
		}
	}
}

// inProject looks at the servers that the state file switches off in a folder.
func (s *slips) inProject(root document.Node, folder string) {
	projects := everyValue(root, "projects", folder)
	if len(projects) == 0 {
		return
	}
	project := root.Get("projects", folder)
	for _, key := range [...]string{"disabledMcpServers", "disabledMcpjsonServers"} {
		list := project.Get(key)
		for _, written := range projects {
			s.inValues(everyValue(written, key), list, dropsElement(isSet), key)
		}
		_, pure := list.Strings()
		// The host takes a lone name for a list of rejections.
		lone := key == "disabledMcpjsonServers" && list.Kind() == document.String
		if isSet(list) && !lone && (list.Kind() != document.Array || !pure) {
			s.add(list, `write an array of names, such as ["name"]`, "%s is not an array of strings", key)
		}
	}
}

// inRepeats adds each value at a path that a repeated key overrides, if the loss matters.
func (s *slips) inRepeats(object document.Node, matters func(lost, kept document.Node) bool, path ...string) {
	s.inValues(everyValue(object, path...), object.Get(path...), matters, strings.Join(path, "."))
}

func (s *slips) inValues(written []document.Node, kept document.Node, matters func(lost, kept document.Node) bool, what string) {
	for _, value := range written {
		if len(*s) == 0 && !bytes.Equal(value.Raw(), kept.Raw()) && matters(value, kept) {
			s.addRepeat(value, what)
		}
	}
}

func (s *slips) addRepeat(lost document.Node, what string) {
	s.add(lost, "write each key once, and merge the values", "a key is repeated, so this value of %s is lost", what)
}

// everyValue is Get that also follows the keys that a later one of the same name overrides.
func everyValue(node document.Node, path ...string) (values []document.Node) {
	if len(path) == 0 {
		return []document.Node{node}
	}
	for _, member := range node.AllMembers() {
		if member.Name() == path[0] {
			values = append(values, everyValue(member.Value, path[1:]...)...)
		}
	}
	return values
}

// dropsElement returns a test of whether a lost list has an element that counts and that the kept list lacks.
func dropsElement(counts func(document.Node) bool) func(lost, kept document.Node) bool {
	return func(lost, kept document.Node) bool {
		if lost.Kind() != document.Array {
			return counts(lost)
		}
		stays := map[string]bool{}
		for _, element := range kept.Elements() {
			stays[string(element.Raw())] = true
		}
		return slices.ContainsFunc(lost.Elements(), func(element document.Node) bool { return counts(element) && !stays[string(element.Raw())] })
	}
}

func isSet(value document.Node) bool { return value.Exists() && value.Kind() != document.Null }
