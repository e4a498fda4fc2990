package hosts

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

func (t *translator) codex() {
	t.copy("command", "args", "env", "url")
	misplaced, transport := []string{"url", "bearer_token_env_var", "http_headers", "env_http_headers", "http_headers_helper", "oauth", "oauth_resource", "auth"}, "a command"
	if url := t.Member.Value.Get("url"); url.Exists() && !t.Member.Value.Get("command").Exists() {
		misplaced, transport = []string{"args", "env", "env_vars", "cwd"}, "a url"
		t.putText("type", url, entry.HTTP)
	}
	for _, name := range misplaced {
		if key := t.take(name).Key; key.Exists() {
			t.problem(entry.RuleInvalidEntry, true, key, name, fmt.Sprintf("Codex refuses %q beside %s", name, transport), "remove it")
		}
	}
	if key := t.take("bearer_token").Key; key.Exists() {
		t.problem(entry.RuleInvalidEntry, true, key, "bearer_token", `Codex refuses "bearer_token"`, `name a variable in "bearer_token_env_var"`)
	}
	t.codexHeaders()
	t.put("headersHelper", t.take("http_headers_helper"))
	t.codexLogin()
	if place := t.takeKind("environment_id", document.String); place.Text() != "local" {
		t.unsupported(place, "mcpbus reaches the server from this machine, not from another of Codex's environments", "run mcpbus in that environment")
	}
	if limit := t.takeKind("tool_timeout_sec", document.Number); limit.Exists() {
		seconds, _ := limit.Float()
		t.out.Key(limit.Position(), "timeout")
		t.out.Raw(limit.Position(), strconv.FormatFloat(math.Ceil(min(max(seconds, 1), math.MaxInt32)*1000), 'f', 0, 64))
	}
	t.cwd = t.takeKind("cwd", document.String)
	for _, variable := range t.takeKind("env_vars", document.Array).Elements() {
		if variable.Get("source").Text() != "remote" {
			t.passed = append(t.passed, variable.Text()+variable.Get("name").Text())
		}
	}
	t.only, t.without = t.takeTools("enabled_tools"), t.takeTools("disabled_tools")
	if enabled := t.takeKind("enabled", document.Bool); enabled.Exists() && !enabled.IsTrue() {
		t.Disabled = "enabled is false at " + enabled.Position().String()
	}
	t.known = append(t.known, "required", "startup_timeout_sec", "startup_timeout_ms", "startup_readiness", "supports_parallel_tool_calls",
		"default_tools_approval_mode", "experimental_environment", "omit_tools_from", "tool_input_schema_max_bytes")
}

func (t *translator) codexLogin() {
	oauth := t.takeKind("oauth", document.Object)
	port := oauth.Member("callback_port")
	if t.Member.Value.Get("url").Exists() {
		port = cmp.Or(port, t.settings.Document.Root().Member("mcp_oauth_callback_port"))
	}
	t.putOAuth(oauth.Member("client_id"), port, t.takeKind("scopes", document.Array))
	t.resource = t.takeKind("oauth_resource", document.String).Text()
	t.clientSecret(oauth.Get("client_secret"))
	t.unsupported(oauth.Get("callback_url"), "mcpbus takes no callback URL from a file", "give --callback-host, --callback-port and --callback-path when you log in")
	if kind := t.takeKind("auth", document.String); kind.Text() != "oauth" {
		t.unsupported(kind, "mcpbus does not use Codex's own credentials", passToken)
	}
}

// codexHeaders joins the three keys that give headers.
func (t *translator) codexHeaders() {
	variables := map[string]document.Node{}
	t.headerVars = map[string]bool{}
	for _, header := range t.takeKind("env_http_headers", document.Object).Members() {
		variables[header.Name()], t.headerVars[header.Name()] = header.Value, true
	}
	if token := t.takeKind("bearer_token_env_var", document.String); token.Exists() {
		variables["Authorization"], t.headerVars["Authorization"] = token, false
	}
	at := t.Member.Value.Position()
	t.out.Key(at, "headers")
	t.out.Open(at, '{')
	for _, header := range t.takeKind("http_headers", document.Object).Members() {
		if !variables[header.Name()].Exists() {
			t.putPart("headers", header)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(variables)) {
		variable := variables[name]
		text := "${" + variable.Text() + "}"
		if !isVariableName(variable.Text()) {
			t.problem(entry.RuleInvalidEntry, true, variable, name, fmt.Sprintf("header %s needs the name of a variable, not a value", name), "give the name alone, without $")
			continue
		}
		if !t.headerVars[name] {
			text = "Bearer " + text
		}
		t.putText(name, variable, text)
	}
	t.out.Close('}')
}
