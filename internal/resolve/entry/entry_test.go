package entry_test

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/entry"
)

func parse(t *testing.T, text string, options entry.Options) (entry.Entry, []entry.Problem) {
	t.Helper()
	doc, err := document.Parse("f", []byte(text), document.Strict)
	if err != nil {
		t.Fatal(err)
	}
	return entry.Parse(doc.Root(), options)
}

func TestEntriesThatLoadWithoutAWord(t *testing.T) {
	for text, want := range map[string]string{
		`{"command":"C:\\Program Files\\x.exe","args":["a>=1"," "],"env":{},"description":"d","_note":1,"enabled":true}`: `{"type":"stdio","command":"C:\\Program Files\\x.exe","args":["a>=1"," "]}`,
		`{"type":"streamable-http","url":"https://${H}/x","timeout":2e3,"alwaysLoad":true}`:                              `{"type":"http","url":"https://${H}/x","timeout":2000,"alwaysLoad":true}`,
		`{"type":"http","url":"https:h.example"}`:                                                                        `{"type":"http","url":"https:h.example"}`,
		`{"type":"ws","url":"wss://h","headersHelper":"echo $X ${Y}"}`:                                                   `{"type":"ws","url":"wss://h","headersHelper":"echo $X ${Y}"}`,
		`{"command":"sh","args":["-c","cd ~/x && exec $BIN ${A%/}"],"env":{"P":"pa$SWORD"}}`:                             `{"type":"stdio","command":"sh","args":["-c","cd ~/x && exec $BIN ${A%/}"],"env":{"P":"pa$SWORD"}}`,
		`{"type":"sse","url":"http://h","oauth":{"clientId":"c","callbackPort":1,"scopes":"a b"}}`:                       `{"type":"sse","url":"http://h","oauth":{"clientId":"c","callbackPort":1,"scopes":"a b"}}`,
	} {
		if e, problems := parse(t, text, entry.Options{}); problems != nil || string(rawjson.MustMarshal(e)) != want {
			t.Errorf("%s: got %s, %v", text, rawjson.MustMarshal(e), problems)
		}
	}
}

func TestProblems(t *testing.T) {
	const skipped, loaded = true, false
	for _, c := range []struct {
		text, rule string
		fatal      bool
		says       string
	}{
		{`{"url":"https://h/?token=abc"}`, entry.RuleInvalidType, skipped, `f:1:2: "url" needs a "type"; write {"type": "http", "url": "https://h/?token=***"}`},
		{`{"url":"https://h/sse"}`, entry.RuleInvalidType, skipped, `{"type": "sse"`},
		{`{"type":"streamableHttp","url":"https://h"}`, entry.RuleInvalidType, skipped, `f:1:9: type "streamableHttp"`},
		{`{"type":"HTTP","url":"https://h"}`, entry.RuleInvalidType, skipped, `{"type": "http"`},
		{`{"transport":"sse","url":"https://h"}`, entry.RuleInvalidType, skipped, `{"type": "sse", "url": "https://h"}`},
		{`{"transport":{"type":"stdio","command":"x"}}`, entry.RuleInvalidType, skipped, `{"type": "stdio", "command": "x"}`},
		{`{"serverUrl":"https://h"}`, entry.RuleInvalidType, skipped, `"serverUrl" is not read`},
		{`{"type":"sdk"}`, entry.RuleInvalidType, skipped, "not allowed in a file"},
		{`{"type":"ws-ide","url":"ws://h"}`, entry.RuleInvalidType, skipped, "not allowed in a file"},
		{`{"type":"sse-ide","url":"http://h"}`, entry.RuleInvalidType, skipped, "not allowed in a file"},
		{`{"type":"claudeai-proxy","url":"http://h","id":"i"}`, entry.RuleInvalidType, skipped, "not allowed in a file"},
		{`{"type":"http"}`, entry.RuleInvalidEntry, skipped, `no "url"`},
		{`{"type":"stdio","url":"https://h"}`, entry.RuleInvalidEntry, skipped, `no "command"`},
		{`[]`, entry.RuleInvalidEntry, skipped, "an array, not an object"},
		{`{"command":["a"]}`, entry.RuleInvalidEntry, skipped, "command is an array"},
		{`{"command":"a","env":{"P":1}}`, entry.RuleInvalidEntry, skipped, "f:1:27: env.P is a number, not a string; put it in quotes"},
		{`{"command":"a","timeout":"5"}`, entry.RuleInvalidEntry, skipped, "timeout"},
		{`{"type":"http","url":"https://h","headersHelper":null}`, entry.RuleInvalidEntry, skipped, "leave it out"},
		{`{"type":"http","url":"https://h","oauth":{"callbackPort":"80"}}`, entry.RuleInvalidEntry, skipped, "callbackPort"},
		{`{"type":"http","url":"https://h","oauth":{"scopes":""}}`, entry.RuleInvalidEntry, skipped, "scopes"},

		{`{"command":"a","url":"https://h"}`, entry.RuleIgnoredKey, loaded, "type stdio has no use"},
		{`{"type":"ws","url":"wss://h","oauth":5555}`, entry.RuleIgnoredKey, loaded, `"oauth" is ignored`},
		{`{"command":"a","cwd":"/x"}`, entry.RuleIgnoredKey, loaded, "starts in the folder"},
		{`{"command":"a","disabled":true}`, entry.RuleIgnoredKey, loaded, "still starts"},
		{`{"command":"a","Args":[]}`, entry.RuleIgnoredKey, loaded, `did you mean "args"?`},
		{`{"command":"a","timeout":30}`, entry.RuleIgnoredKey, loaded, "30000"},
		{`{"command":"a","command":"b"}`, entry.RuleDuplicateKey, loaded, "f:1:16"},
		{`{"command":"a","env":{"A":"","A":""}}`, entry.RuleDuplicateKey, loaded, `"A" is repeated`},
		{`{"command":"npx -y pkg"}`, entry.RuleUnsplitCommand, loaded, `"args"`},
		{"{\"command\":\"caf\xe9\"}", entry.RuleSyntax, loaded, "not UTF-8"},
		{`{"command":"a "}`, entry.RuleWhitespace, loaded, "kept"},
		{`{"type":"http","url":""}`, entry.RuleEmptyURL, loaded, "not configured"},
		{`{"type":"http","url":"http://h:99999/"}`, entry.RuleInvalidURL, loaded, "will fail"},
		{`{"type":"http","url":"h/mcp"}`, entry.RuleInvalidURL, loaded, "will fail"},
		{`{"command":"a","env":{"PASSWORD":"$ECRET99"}}`, entry.RuleVariableSyntax, loaded, "holds $NAME, which is not expanded; write ${NAME}"},
		{`{"command":"a","args":["$HOME/x"]}`, entry.RuleVariableSyntax, loaded, "write ${HOME}"},
		{`{"command":"~/a"}`, entry.RuleVariableSyntax, loaded, "write ${HOME}"},
		{`{"command":"a","env":{"A":"${env:B}"}}`, entry.RuleVariableSyntax, loaded, "write ${B}"},
		{`{"command":"a","env":{"A":"${input:b}"}}`, entry.RuleVariableSyntax, loaded, "input"},
		{`{"command":"a","env":{"A":"${B-d}"}}`, entry.RuleVariableSyntax, loaded, "${B:-default}"},
		{`{"command":"a","env":{"A":"${B:-${C}}"}}`, entry.RuleVariableSyntax, loaded, "nests"},
		{`{"command":"${CLAUDE_PLUGIN_ROOT}/a"}`, entry.RulePluginVariable, loaded, "only in a plugin"},
		{`{"type":"http","url":"https://h","headers":{"K":"${npm_token}"}}`, entry.RuleBlanked, loaded, "empty"},
	} {
		_, problems := parse(t, c.text, entry.Options{})
		_, fatal := entry.FirstFatal(problems)
		if fatal != c.fatal || !slices.ContainsFunc(problems, func(p entry.Problem) bool { return p.Rule == c.rule && strings.Contains(p.String(), c.says) }) {
			t.Errorf("%s: got %v, want %s saying %s", c.text, problems, c.rule, c.says)
		}
	}
}

func TestARelativePathMisleadsOnlyInAPlugin(t *testing.T) {
	const text = `{"command":"node","args":["./server.js"]}`
	_, outside := parse(t, text, entry.Options{})
	if _, inside := parse(t, text, entry.Options{Plugin: true}); outside != nil || len(inside) != 1 || inside[0].Rule != entry.RuleRelativePath {
		t.Errorf("outside: %v; inside: %v", outside, inside)
	}
}

func lookupIn(env map[string]string) entry.Lookup {
	return func(name string) (value string, set bool) { value, set = env[name]; return value, set }
}

func TestExpansionIsOnePassOfTheHostsPattern(t *testing.T) {
	pattern := regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)(:-([^}]*))?\}`)
	texts := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Fields(`${ ${A ${B ${A} ${B:- } } $ { :- : - A 1 _ \ ~ é env:`)), 0, 14),
		func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		text, env := texts.Draw(t, "text"), rapid.MapOf(rapid.SampledFrom([]string{"A", "B", "A1", "_"}), texts).Draw(t, "env")
		want := pattern.ReplaceAllStringFunc(text, func(written string) string {
			parts := pattern.FindStringSubmatch(written)
			if value, set := env[parts[1]]; set {
				return value
			} else if parts[2] != "" {
				return parts[3]
			}
			return written
		})
		if got := entry.Expand(text, lookupIn(env)); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestWhereVariablesExpand(t *testing.T) {
	lookup := lookupIn(map[string]string{"A": "a", "NPM_TOKEN": "n", "GITHUB_TOKEN": "g"})
	x := entry.Entry{
		Command: "${A}", Args: []string{"${NPM_TOKEN}", "${U}"}, Env: map[string]string{"${A}": "${A}"},
		URL: "${A}${NPM_TOKEN:-d}", Headers: map[string]string{"${A}": "${GITHUB_TOKEN}${https_proxy}"}, HeadersHelper: "${A}",
	}.Expand(lookup)
	const want = `{"command":"a","args":["n","${U}"],"env":{"${A}":"a"},"url":"a","headers":{"${A}":"g"},"headersHelper":"${A}"}`
	if got := string(rawjson.MustMarshal(x.Entry)); got != want || len(x.Unset) != 1 || x.Unset[0].Field.String() != "args[1]" || len(x.Blanked) != 2 {
		t.Errorf("got %s, unset %v, blanked %v", got, x.Unset, x.Blanked)
	}
}

func TestMaskingHidesEverySecretAndListsJustWhatItChanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		hidden := rapid.StringMatching(`Q[a-z0-9]{0,12}Z`).Draw(t, "secret")
		around := rapid.StringMatching(`[a-z/=. -]{0,6}`)
		somewhere := rapid.Custom(func(t *rapid.T) string {
			return around.Draw(t, "") + rapid.SampledFrom([]string{"${API_TOKEN}", "${NO_KEY:-" + hidden + "}", "${PLAIN}", ""}).Draw(t, "") + around.Draw(t, "")
		})
		written := entry.Entry{
			Command: "x" + somewhere.Draw(t, "command"), URL: "https://u:" + hidden + "@h/" + somewhere.Draw(t, "path") + "?apiKey=" + hidden,
			Args:    append(rapid.SliceOfN(somewhere, 0, 3).Draw(t, "args"), "--password", hidden, "postgres://u:"+hidden+"@h"),
			Env:     map[string]string{"A": hidden, "B": somewhere.Draw(t, "env"), "a/b~": "/" + somewhere.Draw(t, "dir")},
			Headers: map[string]string{"H": hidden},
		}
		x := written.Expand(lookupIn(map[string]string{"API_TOKEN": hidden, "PLAIN": "plain"}))
		masked, pointers := x.Masked()
		if text := string(rawjson.MustMarshal(masked)); strings.Contains(text, hidden) {
			t.Fatalf("%s is left in %s", hidden, text)
		}
		actual := maps.Collect(x.Entry.Texts())
		for field, text := range masked.Texts() {
			if changed := text != actual[field]; changed != slices.Contains(pointers, field.Pointer()) {
				t.Fatalf("%s is %q for %q, but the pointers are %v", field, text, actual[field], pointers)
			}
		}
		if !slices.Contains(x.Secrets(), hidden) {
			t.Fatalf("free text would show %s: %q", hidden, x.Secrets())
		}
	})
}

func TestSecretsInLessUsualPlaces(t *testing.T) {
	written := entry.Entry{
		Args:  []string{"-p4821", "--headers", "X-Api-Key", "hidden", "--oauth2Bearer", "hidden", "--dbpass=hidden", "shown"},
		OAuth: entry.OAuth{AuthServerMetadataURL: "https://u:hidden@h/"},
	}
	masked, pointers := written.Masked("4821")
	if got := strings.Join(append(masked.Args, masked.OAuth.AuthServerMetadataURL), " "); got != "-p*** --headers X-Api-Key *** --oauth2Bearer *** --dbpass=*** shown https://u:***@h/" {
		t.Error(got)
	}
	if !slices.Contains(pointers, "/oauth/authServerMetadataUrl") {
		t.Error(pointers)
	}
}
