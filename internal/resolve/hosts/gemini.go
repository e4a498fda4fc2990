package hosts

import (
	"cmp"
	"slices"

	"github.com/google/shlex"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

func (t *translator) gemini() {
	streamableKey, onlyKey, withoutKey := "httpUrl", "includeTools", "excludeTools"
	if t.settings.agent {
		streamableKey, onlyKey, withoutKey = "http_url", "include_tools", "exclude_tools"
	}
	// A URL wins over a command, whatever the type says.
	url, streamable, kind := t.take("url"), t.take(streamableKey), t.take("type").Value
	switch {
	case streamable.Value.Exists():
		url = streamable
		t.putText("type", url.Value, entry.HTTP)
	case url.Value.Exists() && (kind.Text() == entry.HTTP || kind.Text() == entry.SSE):
		t.put("type", t.take("type"))
	case url.Value.Exists():
		transport := entry.TypeOfURL(url.Value.Text())
		t.putText("type", url.Value, transport)
		t.MayBeSSE = transport == entry.HTTP && !kind.Exists()
	default:
		t.put("type", t.take("type"))
	}
	t.put("url", url)
	t.copy("command", "args", "env", "headers", "timeout")
	t.cwd = t.takeKind("cwd", document.String)
	t.only, t.without = t.takeTools(onlyKey), t.takeTools(withoutKey)
	t.geminiLogin()
	t.known = append(t.known, "trust")
}

func (t *translator) geminiLogin() {
	const google = "mcpbus does not use Google credentials"
	if t.settings.agent {
		auth := t.takeKind("auth", document.Object)
		t.putOAuth(auth.Member("client_id"), document.Member{}, auth.Get("scopes"))
		t.clientSecret(auth.Get("client_secret"))
		if kind := auth.Get("type"); kind.Text() != "oauth" {
			t.unsupported(kind, google, passToken)
		}
		return
	}
	oauth := t.takeKind("oauth", document.Object)
	t.putOAuth(oauth.Member("clientId"), document.Member{}, oauth.Get("scopes"))
	t.clientSecret(oauth.Get("clientSecret"))
	if provider := t.take("authProviderType").Value; provider.Text() != "dynamic_discovery" {
		t.unsupported(provider, google, passToken)
	}
	t.known = append(t.known, "targetAudience", "targetServiceAccount")
}

// geminiCommand returns the server, named mcp, that the line in mcp.serverCommand starts, if there is one.
func geminiCommand(doc *document.Document) ([]document.Member, []entry.Problem) {
	line := cmp.Or(doc.Root().Get("mcp", "serverCommand"), doc.Root().Get("mcpServerCommand"))
	if line.Text() == "" {
		return nil, nil
	}
	at := line.Position()
	words, err := shlex.Split(line.Text())
	if err != nil || len(words) == 0 {
		return nil, []entry.Problem{{
			Rule: entry.RuleSyntax, Fatal: true, Position: at,
			Message: "serverCommand does not split into a program and its arguments", Fix: `close its quotes, or move it to "mcpServers"`,
		}}
	}
	var out document.Builder
	out.Open(at, '{')
	out.Key(at, "mcp")
	out.Open(at, '{')
	out.Key(at, "command")
	out.Text(at, words[0])
	out.Key(at, "args")
	out.Open(at, '[')
	for _, word := range words[1:] {
		out.Text(at, word)
	}
	out.Close(']')
	out.Close('}')
	out.Close('}')
	built, _ := out.Document(doc.Path, doc.Source) // flat, and built of valid parts
	return built.Root().Members(), nil
}

// geminiLists returns why mcp.allowed or mcp.excluded switches a server off, or "".
func geminiLists(mcp document.Node) func(name string) string {
	sorted := func(key string) []string {
		names, _ := mcp.Get(key).Strings()
		slices.Sort(names)
		return names
	}
	allowed, excluded := sorted("allowed"), sorted("excluded")
	return func(name string) string {
		if _, found := slices.BinarySearch(excluded, name); found {
			return "named in mcp.excluded at " + mcp.Get("excluded").Position().String()
		}
		if _, found := slices.BinarySearch(allowed, name); !found && len(allowed) > 0 {
			return "not named in mcp.allowed at " + mcp.Get("allowed").Position().String()
		}
		return ""
	}
}
