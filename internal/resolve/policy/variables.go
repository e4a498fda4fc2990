package policy

import (
	"fmt"
	"slices"
	"strings"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/glob"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/launcher"
)

const variablesKey = "allowedVariables"

// grant is one key of allowedVariables: some variables, and the servers that may have them.
type grant struct {
	key     string
	names   glob.Pattern // in upper case, since Windows ignores a variable's case
	written []rule
	allow   ruleList
}

func (f *File) readGrants(object document.Node) error {
	const shape = `map each variable to its servers, as in {"GITHUB_TOKEN": [{"serverUrl": "https://api.githubcopilot.com/*"}]}`
	if err := checkKind(object, variablesKey, document.Object); err != nil {
		return fault.From(err).WithHint(shape)
	}
	for _, member := range object.Members() {
		key := member.Name()
		if !entry.PlainName(strings.ReplaceAll(key, "*", "_")) {
			return Invalid(member.Key.Position(), "%q is not a variable's name or a glob of names", key).WithHint(shape)
		}
		rules, err := strictList(variablesKey+"."+key, member.Value)
		if err != nil {
			return err
		}
		if at := slices.IndexFunc(rules, func(r rule) bool { return r.kind == byName }); at >= 0 {
			return Invalid(rules[at].node.Position(), "%s goes by a name, which anyone can choose", rules[at].label()).
				WithHint("write a serverUrl, serverPackage or serverCommand")
		}
		f.grants = append(f.grants, grant{key: key, names: glob.New(strings.ToUpper(key)), written: rules})
	}
	return nil
}

// HandedVariables returns the variables that an unexpanded entry asks for: as ${NAME} in any field, as $NAME or
// %NAME% in a command, and by a container's -e NAME.
func HandedVariables(written entry.Entry) (names []string) {
	for _, text := range written.Texts() {
		for ref := range entry.References(text) {
			names = append(names, ref.Name)
		}
	}
	previous := ""
	for _, text := range append(written.Argv(), written.HeadersHelper) {
		names = append(names, scriptVariables(text)...)
		for _, word := range ShellWords(text) {
			name, joined := strings.CutPrefix(word, "--env=")
			if _, set := written.Env[name]; !set && (joined || previous == "-e" || previous == "--env") && entry.PlainName(name) {
				names = append(names, name)
			}
			previous = word
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// scriptVariables returns the names that a shell would fill in. Only those in capitals count, since a password may
// hold a dollar too.
func scriptVariables(text string) (names []string) {
	for at := strings.IndexAny(text, "$%"); at >= 0; at = strings.IndexAny(text, "$%") {
		percent := text[at] == '%'
		text = strings.TrimPrefix(strings.TrimPrefix(text[at+1:], "{"), "env:")
		rest := strings.TrimLeft(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789")
		if name := text[:len(text)-len(rest)]; len(name) > 2 && name[0] > '9' && (!percent || strings.HasPrefix(rest, "%")) {
			names = append(names, name)
		}
	}
	return names
}

// withheld refuses a server that asks for a variable which the file keeps for others.
func (f *File) withheld(readings []*subject) Verdict {
	if f.grants == nil {
		return Verdict{}
	}
	server := readings[0].Server
	for _, name := range append(HandedVariables(server.Written), server.Passed...) {
		var matching []*grant
		for i := range f.grants {
			if f.grants[i].names.Matches(strings.ToUpper(name)) {
				matching = append(matching, &f.grants[i])
			}
		}
		for _, s := range readings {
			if matching == nil || slices.ContainsFunc(matching, s.isGranted) {
				continue
			}
			list := variablesKey + "." + matching[0].key
			verdict := Verdict{Denied: true, Variable: name, Remedy: fmt.Sprintf("add %s to %s", s.allowingRule(true), list),
				Reason: fmt.Sprintf("it is given %s, and matches no rule of %s in %s", name, list, f.Document.Path)}
			if at := slices.IndexFunc(matching[0].written, func(r rule) bool { return r.reason != "" }); at >= 0 {
				verdict.Reason += matching[0].written[at].because()
			}
			return verdict
		}
	}
	return Verdict{}
}

// isGranted also takes a known bridge for the servers that it relays to.
func (s *subject) isGranted(g *grant) bool {
	refuses := func(s *subject) bool { return g.allow.first((*rule).allows, s) == nil }
	if !refuses(s) {
		return true
	}
	pkg, doubt := s.launched()
	return doubt == "" && pkg.Registry != launcher.Image && isKnownBridge(pkg.Name) && len(s.remotes()) > 0 && !slices.ContainsFunc(s.remotes(), refuses)
}

// GovernsVariable reports whether allowedVariables says which servers may have a variable.
func (p *Policy) GovernsVariable(name string) bool {
	return p != nil && slices.ContainsFunc(p.files, func(f *File) bool {
		return slices.ContainsFunc(f.grants, func(g grant) bool { return g.names.Matches(strings.ToUpper(name)) })
	})
}
