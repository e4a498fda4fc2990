package hosts_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
)

func lookup(values map[string]string) entry.Lookup {
	return func(name string) (string, bool) { value, set := values[name]; return value, set }
}

var environment = hosts.Environment{
	Dir: "/cwd", Home: "/home/u", ReadFile: os.ReadFile,
	Lookup: lookup(map[string]string{"A": "a", "NPM_TOKEN": "hunter2", "NESTED": "${A}$A${env:A}"}),
	Inputs: lookup(map[string]string{"pin": "1234"}),
}

func first(t rapid.TB, path, source string) *hosts.Server {
	t.Helper()
	file, err := hosts.Parse(path, []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	servers, problems := file.Servers()
	if len(servers) == 0 {
		t.Fatalf("no servers: %v", problems)
	}
	return servers[0]
}

func TestWhichHost(t *testing.T) {
	for _, c := range []struct {
		path, source string
		want         hosts.Host
	}{
		{"/p/.mcp.json", `{"servers":{}}`, hosts.ClaudeCode},
		{"/p/x.json", `{"mcpServers":{"a":{"url":"${env:A}"}}}`, hosts.ClaudeCode},
		{"/p/x.json", `{"servers":{},} // note`, hosts.VSCode},
		{"/p/settings.json", `{"mcp":{"servers":{}}}`, hosts.VSCode},
		{"/p/.cursor/mcp.json", `{}`, hosts.Cursor},
		{"/p/cursor-old.json", `{}`, hosts.Cursor},
		{"/p/cursors.json", `{}`, hosts.ClaudeCode},
		{"/p/claude_desktop_config.json", `{}`, hosts.ClaudeDesktop},
		{"-", `{"mcpServers":{"a":{"httpUrl":""}}}`, hosts.Gemini},
		{"-", "model = 'x'\n[mcp_servers.a]", hosts.Codex},
		{"/p/opencode.jsonc", `{} // note`, hosts.OpenCode},
		{"-", `{"$schema":"https://opencode.ai/config.json","mcp":{"servers":{}}}`, hosts.OpenCode},
		{"-", `{"mcp.servers":{}}`, hosts.VSCode},
		{"-", "mcpServers: {}", hosts.ClaudeCode},
		{"-", `[{"name":"mcp_servers"}]`, hosts.ClaudeCode},
	} {
		if file, err := hosts.Parse(c.path, []byte(c.source)); err != nil || file.Host != c.want {
			t.Errorf("%s with %s gave %v, %v", c.path, c.source, file, err)
		}
	}
	if _, err := hosts.Parse("/p/x.json", []byte(`{"mcpServers":{},}`)); !fault.HasCode(err, "invalid_syntax") {
		t.Errorf("a trailing comma in Claude Code's file gave %v", err)
	}
}

func TestEachHostsRules(t *testing.T) {
	const vscode, cursor, gemini, codex = "/p/.vscode/mcp.json", "/p/.cursor/mcp.json", "/p/.gemini/settings.json", "/p/.codex/config.toml"
	for _, c := range []struct{ path, source, want, dir, problem string }{
		{vscode, `{"servers":{"s":{"command":"~/x","args":["${workspaceFolder}${/}${env:A}","${env:NONE}","${env:NESTED}"],"env":{"N":1.50,"GONE":null},"cwd":"sub"}}}`,
			`{"type":"stdio","command":"/home/u/x","args":["/p/a","","${A}$A${env:A}"],"env":{"N":"1.50"}}`, "/p/sub", "args[1] needs $NONE"},
		{vscode, `{"inputs":[{"id":"h","default":"a.test"}],"servers":{"s":{"url":"https://${input:h}/","headers":{"K":"${env:NPM_TOKEN}"},"headersHelper":"x"}}}`,
			`{"type":"http","url":"https://a.test/","headers":{"K":"hunter2"}}`, "/cwd", `"headersHelper" is not a key that VS Code reads`},
		{cursor, `{"mcpServers":{"s":{"url":"https://a.test/sse","headers":{"K":"${A}"},"auth":{"CLIENT_ID":"${env:A}","scopes":["r","w"]}}}}`,
			`{"type":"sse","url":"https://a.test/sse","headers":{"K":"${A}"},"oauth":{"clientId":"a","scopes":"r w"}}`, "/cwd", "write ${env:A}"},
		{"/home/u/.cursor/mcp.json", `{"mcpServers":{"s":{"command":"${workspaceFolder}/x"}}}`, `{"type":"stdio","command":"/cwd/x"}`, "/cwd", ""},
		{"/p/claude_desktop_config.json", `{"mcpServers":{"s":{"command":"x","env":{"K":"${A}"}}}}`,
			`{"type":"stdio","command":"x","env":{"K":"${A}"}}`, "/cwd", "Claude Desktop does not expand"},
		{gemini, `{"mcpServers":{"s":{"command":"x","args":["$A/${A}","${NONE:-d}","pa$sword"],"timeout":5000,"trust":true}}}`,
			`{"type":"stdio","command":"x","args":["a/a","d","pa$sword"],"timeout":5000}`, "/p", ""},
		{gemini, `{"mcpServers":{"s":{"httpUrl":"https://a.test/sse","url":"https://b.test/"}}}`, `{"type":"http","url":"https://a.test/sse"}`, "/cwd", ""},
		{codex, "[mcp_servers.s]\nurl='https://a.test/'\nbearer_token_env_var='NPM_TOKEN'\ntool_timeout_sec=1.5\nhttp_headers={L='$A'}\nenv_http_headers={X='A',Y='NONE'}",
			`{"type":"http","url":"https://a.test/","headers":{"Authorization":"Bearer hunter2","L":"$A","X":"a"},"timeout":1500}`, "/cwd", ""},
		{codex, "[mcp_servers.s]\nurl='https://a.test/'\nhttp_headers_helper='h'\noauth_resource='urn:r'\noauth={callback_port=81}",
			`{"type":"http","url":"https://a.test/","headersHelper":"h","oauth":{"callbackPort":81,"resource":"urn:r"}}`, "/cwd", ""},
		{gemini, `{"mcp":{"serverCommand":"x 'b c' $A $NONE"}}`, `{"type":"stdio","command":"x","args":["b c","a","$NONE"]}`, "/p", "needs $NONE"},
		{"/p/.gemini/agents/a.md", "\uFEFF---\r\nmcp_servers:\r\n  s: {command: x, args: [$A], env: {K: $A}}\r\n---\r\n", `{"type":"stdio","command":"x","args":["$A"],"env":{"K":"a"}}`, "/p", ""},
		{"/home/u/.config/Code/User/mcp.json", `{"servers":{"s":{"command":"${workspaceFolder}/x"}}}`, `{"type":"stdio","command":"/cwd/x"}`, "/cwd", ""},
		{"/p/.vscode/settings.json", `{"mcp.inputs":[{"id":"c","default":"x"}],"mcp.servers":{"s":{"command":"${input:c}"}}}`, `{"type":"stdio","command":"x"}`, "/p", ""},
		{"/p/opencode.json", `{"mcp":{"off":{"enabled":false},"s":{"type":"local","command":["x","{env:A}{env:NESTED}"],"environment":{"K":"${A}"},"timeout":2000}}}`,
			`{"type":"stdio","command":"x","args":["a${A}$A${env:A}"],"env":{"K":"${A}"},"timeout":2000}`, "/cwd", "write {env:A}"},
		{"/p/opencode.json", `{"mcp":{"timeout":{"startup":1},"servers":{"s":{"type":"remote","url":"https://{env:A}.test/","oauth":{"client_id":"c","scope":"r w"},"timeout":{"execution":3000}}}}}`,
			`{"type":"http","url":"https://a.test/","oauth":{"clientId":"c","scopes":"r w"},"timeout":3000}`, "/cwd", ""},
		{"/p/opencode.json", `{"mcp":{"servers":{"type":"local","command":"x"}}}`, `{"type":"stdio","command":"x"}`, "/cwd", "command is a string, not an array"},
		{"/p/opencode.json", `{"mcp":{"s":{"type":"stdio","command":["x"]}}}`, `{"type":"stdio","command":"x"}`, "/cwd", "local or remote"},
		{codex, "[mcp_servers.s]\ncommand='sh'\nargs=['-c','echo ${A}']\ncwd='/tmp'", `{"type":"stdio","command":"sh","args":["-c","echo ${A}"]}`, "/tmp", ""},
		{codex, "[mcp_servers.s]\ncommand='x'\nargs=[1]", `{"type":"stdio","command":"x","args":[""]}`, "/p", "config.toml:3:7: args[0] is a number"},
		{codex, "[mcp_servers.s]\nurl='https://a.test/'\ncwd='.'", `{"type":"http","url":"https://a.test/"}`, "/cwd", `Codex refuses "cwd"`},
	} {
		server := first(t, c.path, c.source)
		launch := server.Expand(environment)
		problems := fmt.Sprint(append(server.Problems, launch.Problems...))
		if got := string(rawjson.MustMarshal(launch.Entry)); got != c.want || filepath.ToSlash(launch.Dir) != c.dir || launch.Err != nil ||
			!strings.Contains(problems, c.problem) || c.problem == "" && problems != "[]" {
			t.Errorf("%s\ngave %s in %s, %v, %s", c.source, got, launch.Dir, launch.Err, problems)
		}
	}
}

func TestInputs(t *testing.T) {
	server := first(t, "/p/x.json", `{"inputs":[{"id":"pin","password":true},{"id":"my-org"}],"servers":{"s":{"command":"x","args":["n${input:pin}","${input:my-org}"]}}}`)
	launch := server.Expand(environment)
	if masked, _ := launch.Masked(); launch.Entry.Args[0] != "n1234" || masked.Args[0] != "n***" {
		t.Errorf("a password gave %q, shown as %q", launch.Entry.Args, masked.Args)
	}
	if !fault.HasCode(launch.Err, "missing_input") || server.Entry.Args[1] != "${input_my_org}" {
		t.Errorf("a missing input gave %v, and is spelled %q", launch.Err, server.Entry.Args[1])
	}
}

func TestEnvFile(t *testing.T) {
	dir := t.TempDir()
	server := first(t, filepath.Join(dir, ".vscode", "mcp.json"), `{"servers":{"s":{"command":"x","envFile":".env","env":{"A":"entry"}}}}`)
	if err := server.Expand(environment).Err; !fault.HasCode(err, "unreadable_file") {
		t.Errorf("a missing envFile gave %v", err)
	}
	text := "\uFEFFB=pa$SWORD # note\r\n# C=1\r\nA=file\rexport D = \"x\\ny#\"\r\nE='1\r\n2'\r\nF=\r\n"
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if got := string(rawjson.MustMarshal(server.Expand(environment).Entry.Env)); got != `{"A":"entry","B":"pa$SWORD","D":"x\ny#","E":"1\n2","F":""}` {
		t.Error(got)
	}
}

// Policy relies on this: a text in which check sees no variable is the very text that would run.
func checkVariablesShow(t rapid.TB, text string) {
	quoted := string(rawjson.Quote(text))
	servers := `{"s":{"command":"x","args":[` + quoted + `]}}`
	for path, source := range map[string]string{
		"/p/.vscode/mcp.json": `{"servers":` + servers + `}`, "/p/cursor.json": `{"mcpServers":` + servers + `}`, "/p/gemini.json": `{"mcpServers":` + servers + `}`,
		"/p/opencode.json": `{"mcp":{"s":{"type":"local","command":["x",` + quoted + `]}}}`,
	} {
		server := first(t, path, source)
		if got := server.Expand(environment).Entry.Args[0]; !entry.HasReference(server.Entry.Args[0]) && got != text {
			t.Fatalf("%s: %q became %q, but is spelled %q", path, text, got, server.Entry.Args[0])
		}
	}
}

func TestEveryVariableShowsInEntry(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"$", "{", "}", "${", "A", "env:", "input:", "pin", ":-", "userHome", "1", "-", "x", "${env:A}", "$A"})
	rapid.Check(t, func(t *rapid.T) {
		checkVariablesShow(t, strings.Join(rapid.SliceOfN(pieces, 1, 8).Draw(t, "text"), ""))
	})
}

func FuzzVariables(f *testing.F) {
	f.Add("a${env:A}$A{env:A}${input:pin}${N:-d}")
	f.Fuzz(func(t *testing.T, text string) {
		// The fuzzer must not choose files to read, and the editors fill in ~ and ${/} without any variable.
		if utf8.ValidString(text) && !strings.Contains(text, "file:") && !strings.HasPrefix(text, "~") && !strings.Contains(text, "${/") && !strings.Contains(text, "pathSeparator") {
			checkVariablesShow(t, text)
		}
	})
}

func TestADecoySectionHidesNoServer(t *testing.T) {
	section := func(name string) string { return `{"servers":{"` + name + `":{"command":"x"}}}` }
	source := `{"servers":{"top":{}},"mcp":` + section("user") + `,"settings":{"mcp":` + section("workspace") + `},"customizations":{"vscode":{"mcp":` + section("container") + `}}}`
	for path, want := range map[string]string{"/p/.vscode/mcp.json": "top", "/p/.vscode/settings.json": "user", "/p/a.code-workspace": "workspace", "/p/.devcontainer/devcontainer.json": "container"} {
		if got := first(t, path, source).Name; got != want {
			t.Errorf("%s gave %s", path, got)
		}
	}
}

func TestWarningsAreBounded(t *testing.T) {
	server := first(t, "/p/x.json", `{"servers":{"s":{"command":"x","args":[`+strings.Repeat(`"${A}","${env:NONE}",`, 500)+`]}}}`)
	if written, filled := len(server.Problems), len(server.Expand(environment).Problems); written != 100 || filled != 100 {
		t.Errorf("%d and %d warnings", written, filled)
	}
}

func TestUserFilesOnEachSystem(t *testing.T) {
	for goos, want := range map[string]string{"linux": "/u/.config", "darwin": "/u/Library/Application Support", "windows": "/u/AppData/Roaming"} {
		got := hosts.ClaudeDesktop.UserFiles(goos, "/u", func(string) string { return "" })
		if filepath.ToSlash(got[0]) != want+"/Claude/claude_desktop_config.json" {
			t.Errorf("%s gave %q", goos, got)
		}
	}
}
