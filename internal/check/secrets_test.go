package check

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/entry"
)

// lintOf returns the findings of an entry, written with ' for ", as "SEVERITY RULE" joined by commas.
func lintOf(t *testing.T, text string) string {
	doc, err := document.Parse(".mcp.json", []byte(strings.NewReplacer("'", `"`).Replace(text)), document.Strict)
	if err != nil {
		t.Fatal(err)
	}
	written, _ := entry.Parse(doc.Root(), entry.Options{})
	var got []string
	for _, f := range Entry("s", written, doc.Root()) {
		got = append(got, string(f.Severity)+" "+f.Rule)
	}
	return strings.Join(got, ",")
}

func TestSecretsAreToldFromPlaceholders(t *testing.T) {
	token := "ghp_" + strings.Repeat("a1B2", 9)
	for want, members := range map[string][]string{
		"error literal-secret": {
			"'env':{'ANY':'" + token + "'}", "'description':'try " + token + "'", "'env':{'DB_PASSWORD':'s3cret-Pw'}", "'env':{'K':'${API_KEY:-8f14e45fceea}'}",
			"'args':['--api-key','8f14e45fceea']", "'args':['--token=8f14e45fceea']", "'args':['postgres://u:s3cret-Pw@db.example/x']",
			"'args':['--header','Authorization: Bearer 8f14e45fceea']", "'headers':{'Authorization':'Bearer 8f14e45fceea'}", "'oauth':{'clientSecret':'8f14e45fceea'}",
			"'env':{'TOKEN':'8f14e45fceea','TOKEN':'${TOKEN}'}", "'env':{'AWS_SECRET_ACCESS_KEY':'/9a7K+mD3n/G7bPxRf1CY4'}",
			"'env':{'ANY':'${T:-" + token + "}'}", "'args':['${T:-" + token + "}']", "'env':{'API_KEY':'${K:-8f14e45fceea}'}", "'args':['--token','${T:-8f14e45fceea}']",
			"'headers':{'Authorization':'Bearer ${T:-8f14e45fceea}'}", "'description':'curl -H Authorization: token " + token + "'", "'description':'KEY=" + token + "'",
			"'env':{'" + token + "':'1'}", "'env':{'PROJECT_KEY':'8f14e45fceea167a5a36dedd'}",
		},
		"warning literal-secret": {
			"'env':{'DB_PASSWORD':'postgres'}", "'args':['postgres://u:s3cret-Pw@localhost/x']",
			"'env':{'JIRA_PROJECT_KEY':'PLATFORM2'}", "'env':{'AZURE_TOKEN_CREDENTIALS':'AzureCliCredential'}",
		},
		"": {
			"'env':{'TOKEN':'${TOKEN}','A_KEY':'${A_KEY:-}','PASSWORD':'','B_PASS':'$NEO4J_PASS'}", "'env':{'API_KEY':'YOUR_KEY_HERE','TOKEN':'<token>','SECRET':'your-secret'}",
			"'env':{'API_KEY':'op://vault/item/key','TOKEN_FILE':'/run/token','MAX_TOKENS':'100000','SSH_KEY':'~/.ssh/id'}", "'env':{'TOKEN':'ghp_your_token_goes_here'}",
			"'args':['--token','${T}','-e','API_KEY']", "'headers':{'Authorization':'Bearer ${T}'}", "'description':'password=anything1'", "'bearer_token_env_var':'GH_TOKEN'",
			"'env':{'GOOGLE_APPLICATION_CREDENTIALS':'secrets/sa-1.json'}", "'args':['--credentials','creds-2024.json']", "'args':['postgres://u:${PASSWORD}@${HOST:-db-1.example}/x']",
		},
	} {
		for _, member := range members {
			if got := lintOf(t, "{'command':'x',"+member+"}"); got != want {
				t.Errorf("%s: got %q, want %q", member, got, want)
			}
		}
	}
}

func TestLintsSpareWhatIsSound(t *testing.T) {
	for want, entries := range map[string][]string{
		"warning plain-http":       {"'type':'ws','url':'ws://a.example'", "'type':'http','url':'${U:-HTTP://localhost@a.example}'", "'type':'http','url':'http://127.0.0.1.a.example:${P}'", "'command':'mcp-remote','args':['http://a.example']"},
		"warning shell-wrapper":    {"'command':'/bin/bash','args':['-lc','x']", "'command':'${SHELL:-/bin/sh}','args':['-c','x']", "'command':'env','args':['A=1','node','-e','x']", "'command':'cmd','args':['/c','a&b']"},
		"warning windows-command":  {"'command':'cmd','args':['C:/','x']"},
		"warning unpinned-package": {"'command':'npx','args':['a@^1.2.3']", "'command':'uvx','args':['--from','git+https://a.example/x','x']", "'command':'docker','args':['run','a:latest']"},
		"warning loader-variable":  {"'command':'x','env':{'node_options':'--require ./x'}", "'command':'x','env':{'UV_INDEX_URL':'https://a.example'}"},
		"": {
			"'type':'http','url':'http://127.1:80'", "'type':'http','url':'http://[::1]'", "'type':'http','url':'http://a.localhost:${P}'", "'type':'http','url':'http://${H}/'",
			"'command':'bash','args':['run.sh','-c']", "'command':'python3','args':['-m','x','-c','y']", "'command':'npx','args':['a@1.2.3']", "'command':'npx','args':['--no-install','a']",
			"'command':'uvx','args':['--from','.','x']", "'command':'x','env':{'NODE_OPTIONS':'--max-old-space-size=4096','PATH':'/opt/bin'}",
		},
	} {
		for _, members := range entries {
			if got := lintOf(t, "{"+members+"}"); got != want {
				t.Errorf("%s: got %q, want %q", members, got, want)
			}
		}
	}
}

func FuzzExcerpts(f *testing.F) {
	f.Add(`{"mcpServers": {"a": {"command": "npx", "args": ["x", "é"], "cwd": 1, "env": {"A": "b"}}}}`, false)
	f.Add("[mcp_servers.a]\r\ncommand = 'npx' # c\rargs = [1]", true)
	f.Fuzz(func(t *testing.T, source string, isTOML bool) {
		path := filepath.Join(t.TempDir(), map[bool]string{false: "x.json", true: "x.toml"}[isTOML])
		if err := os.WriteFile(path, []byte(source), 0o600); err != nil {
			t.Fatal(err)
		}
		result, err := Run(t.Context(), Options{Paths: []string{path}})
		var out strings.Builder
		if err == nil {
			err = finding.Render(&out, "text", finding.Report{Findings: result.Findings, Excerpt: Excerpts()})
		}
		if err != nil || strings.ContainsAny(out.String(), "\r\x1b\x00") {
			t.Fatalf("%q gave %q, %v", source, out.String(), err)
		}
	})
}

func TestNoOutputShowsASecretHoweverTheFileIsBroken(t *testing.T) {
	const value = "zq81Xk4v9Tm2"
	sample := strings.ReplaceAll(`{"mcpServers": {"a": {"command": "npx", "args": ["x", "--token", "@", "--key=@"], "cwd": 1, "env": {"PASSWORD": "@", "OTHER": "@b"}},`+
		` "b": {"url": "http://u:@@h.example/?api_key=@", "headers": {"X": "@"}}}}`, "@", value)
	sample = strings.Replace(sample, value+value+"h.", value+"@h.", 1)
	path := filepath.Join(t.TempDir(), ".mcp.json")
	rapid.Check(t, func(rt *rapid.T) {
		text := sample
		// Only punctuation is lost or added: a secret under a mangled name is no longer known for one.
		at := rapid.IntRange(0, len(text)-1).Filter(func(i int) bool { return strings.ContainsAny(text[i:i+1], `{}[],"`) }).Draw(rt, "at")
		text = text[:at] + rapid.SampledFrom([]string{"", "'", "\n", ",,", "//", text[at : at+1]}).Draw(rt, "edit") + text[at+1:]
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			rt.Fatal(err)
		}
		result, err := Run(t.Context(), Options{Paths: []string{path}, Inventory: true})
		if err != nil || len(result.Findings) == 0 {
			rt.Fatal(result, err)
		}
		var out strings.Builder
		if err := finding.Render(&out, "text", finding.Report{Findings: result.Findings, Excerpt: Excerpts()}); err != nil {
			rt.Fatal(err)
		}
		if shown := out.String() + string(rawjson.MustMarshal(result.Inventory)); strings.Contains(shown, value) {
			rt.Fatalf("%s\nshows\n%s", text, shown)
		}
	})
}
