package hosts

import (
	"cmp"
	"regexp"
	"slices"
	"sync"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// openCodeServers returns the entries directly under "mcp", as version 1 has them, and then those under
// "mcp.servers". One that only switches a server of another file on or off is none.
func openCodeServers(mcp document.Node) []document.Member {
	var direct, nested []document.Member
	for _, member := range mcp.Members() {
		switch isServer := member.Value.Get("type").Kind() == document.String; {
		case member.Name() == "servers" && !isServer:
			nested = member.Value.Members()
		case member.Name() != "timeout" || isServer:
			direct = append(direct, member)
		}
	}
	return slices.DeleteFunc(append(direct, nested...), func(member document.Member) bool {
		keys := member.Value.Members()
		return len(keys) == 1 && (keys[0].Name() == "enabled" || keys[0].Name() == "disabled")
	})
}

var structuralVariable = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\{(?:env|file):[^}"]*(?:"|\}[^"]*"\s*:)`) })

// openCodeProblems also refuses a variable that is not within a value. OpenCode fills them in before it parses
// the file, so such a one can spell any key.
func openCodeProblems(root document.Node) []entry.Problem {
	problems := entry.Repeats(root.Get("mcp", "servers"), 0)
	if at := structuralVariable().FindIndex(root.Raw()); at != nil {
		problems = append(problems, entry.Problem{
			Rule: entry.RuleSyntax, Fatal: true, Position: root.Document().PositionAt(root.Offset() + at[0]),
			Message: "a variable stands in a key or is not closed, so the file's servers can't be told", Fix: "keep each variable within one value",
		})
	}
	return problems
}

func (t *translator) openCode() {
	kind, url := t.take("type").Value, t.Member.Value.Get("url")
	if kind.Text() != "local" && kind.Text() != "remote" {
		t.problem(entry.RuleInvalidType, true, cmp.Or(kind, t.Member.Value), "", `OpenCode needs a "type" of local or remote`, `write "local" with a "command", or "remote" with a "url"`)
	}
	if kind.Text() == "remote" || kind.Text() != "local" && url.Exists() {
		transport := entry.TypeOfURL(url.Text())
		t.putText("type", t.Member.Value, transport)
		t.MayBeSSE = transport == entry.HTTP
		t.copy("url", "headers")
		oauth := t.take("oauth").Value
		t.putOAuth(cmp.Or(oauth.Member("clientId"), oauth.Member("client_id")), cmp.Or(oauth.Member("callbackPort"), oauth.Member("callback_port")), oauth.Get("scope"))
		t.clientSecret(cmp.Or(oauth.Get("clientSecret"), oauth.Get("client_secret")))
	} else {
		t.putCommandLine()
		t.put("env", t.take("environment"))
		t.cwd = t.takeKind("cwd", document.String)
	}
	timeout := t.take("timeout")
	if timeout.Value.Kind() == document.Object {
		timeout = timeout.Value.Member("execution")
	}
	t.put("timeout", timeout)
	switch enabled, disabled := t.takeKind("enabled", document.Bool), t.takeKind("disabled", document.Bool); {
	case disabled.IsTrue():
		t.Disabled = `"disabled" is true at ` + disabled.Position().String()
	case enabled.Exists() && !enabled.IsTrue():
		t.Disabled = `"enabled" is false at ` + enabled.Position().String()
	}
	t.known = append(t.known, "codemode")
}

// putCommandLine splits an array of a command and its arguments.
func (t *translator) putCommandLine() {
	line := t.takeKind("command", document.Array)
	words := line.Elements()
	if len(words) == 0 {
		if !line.Exists() {
			t.copy("command") // as it is, so that the policy still sees it
		}
		return
	}
	t.out.Key(line.Position(), "command")
	t.putValue(words[0])
	t.out.Key(line.Position(), "args")
	t.out.Open(line.Position(), '[')
	for _, word := range words[1:] {
		t.putValue(word)
	}
	t.out.Close(']')
}
