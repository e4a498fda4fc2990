package policy

import (
	"fmt"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/resolve/entry"
)

// The keys of the lists, and of the kinds of rule in them.
const (
	AllowKey = "allowedMcpServers"
	DenyKey  = "deniedMcpServers"
	LockKey  = "allowManagedMcpServersOnly"

	byName    = "serverName"
	byCommand = "serverCommand"
	byURL     = "serverUrl"
	byPackage = "serverPackage"
)

// rule is one entry of an allowlist or a denylist.
type rule struct {
	list   string
	index  int
	kind   string
	node   document.Node // the value under kind
	reason string

	written []string // the name, command, URL or package, before expansion
	command []string
	url     urlPattern
	pkg     packagePattern
}

func (r *rule) label() string { return fmt.Sprintf("%s[%d]", r.list, r.index) }

func (r *rule) String() string { return r.label() + " in " + r.node.Document().Path + r.because() }

// because returns the rule's reason as the end of a sentence, or "".
func (r *rule) because() string {
	if r.reason == "" {
		return ""
	}
	return " (" + r.reason + ")"
}

// parseRule reads an entry of a list, or says why it is malformed. Only a strict list has package rules.
func parseRule(list string, index int, node document.Node, strict bool) (r rule, flaw string) {
	r = rule{list: list, index: index}
	if node.Kind() != document.Object {
		return r, fmt.Sprintf("it is %s, not an object", node.Kind())
	}
	r.reason = phrase.OneLine(node.Get("reason").Text())
	for _, member := range node.Members() {
		if key := member.Name(); key == byName || key == byCommand || key == byURL || key == byPackage && strict {
			if r.kind != "" {
				return r, fmt.Sprintf("it has both %s and %s", r.kind, key)
			}
			r.kind, r.node = key, member.Value
		}
	}
	switch r.kind {
	case "":
		return r, "it has no serverName, serverCommand or serverUrl"
	case byCommand:
		var pure bool
		r.written, pure = r.node.Strings()
		if !pure || len(r.written) == 0 {
			return r, "serverCommand is not an array of one or more strings"
		}
		return r, ""
	}
	if r.node.Kind() != document.String {
		return r, fmt.Sprintf("%s is %s, not a string", r.kind, r.node.Kind())
	}
	r.written = []string{r.node.Text()}
	switch {
	case r.kind == byName && list == AllowKey && !entry.PlainName(r.written[0]):
		flaw = "a name in an allowlist may hold only letters, digits, _ and -, so no wildcard and no plugin's server"
	case r.kind == byName && r.written[0] == "":
		flaw = "the name is empty"
	case r.kind == byPackage:
		r.pkg, flaw = parsePackagePattern(r.written[0])
	}
	return r, flaw
}

// compile fills in the rule's variables.
func (r *rule) compile(variables Variables) {
	switch r.kind {
	case byCommand:
		for _, word := range r.written {
			r.command = append(r.command, variables.expand(r.list, word))
		}
	case byURL:
		r.url = parsePattern(variables.expand(r.list, r.written[0]))
		if r.list != DenyKey {
			if name := variables.structural(r.written[0]); name != "" {
				r.url = urlPattern{flaw: fmt.Sprintf("the value of ${%s} changes the URL's structure", name)}
			}
		}
	}
}

// Variables are the values that policy entries see. A project's settings are never among them.
type Variables struct {
	Launch entry.Lookup // the launch environment, with managed env over it
	User   entry.Lookup // env of the user's settings, which only deny entries see
}

func (v Variables) expand(list, text string) string {
	return entry.Replace(text, func(ref entry.Reference) (string, bool) {
		if value, set := lookUp(v.Launch, ref.Name); set {
			return value, true
		}
		if ref.HasDefault || list != DenyKey {
			return ref.Default, ref.HasDefault
		}
		return lookUp(v.User, ref.Name)
	})
}

// structural returns the first variable whose value would be more than one part of a URL pattern, or "".
func (v Variables) structural(pattern string) string {
	for ref := range entry.References(pattern) {
		value, _ := lookUp(v.Launch, ref.Name)
		_, afterScheme, _ := strings.Cut(v.expand(AllowKey, pattern[:ref.Start]), "://")
		inPath := strings.ContainsAny(afterScheme, "/?")
		dotted := strings.ReplaceAll(strings.ToLower(value), "%2e", ".")
		if strings.ContainsAny(value, "*?#\t\r\n") || strings.Contains(dotted, "..") || !inPath && strings.ContainsAny(value, `/\@`) {
			return ref.Name
		}
	}
	return ""
}

func lookUp(lookup entry.Lookup, name string) (string, bool) {
	if lookup == nil {
		return "", false
	}
	return lookup(name)
}
