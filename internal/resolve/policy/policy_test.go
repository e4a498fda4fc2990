package policy

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/entry"
)

// scene is a policy. Its JSON is written with ' for ".
type scene struct {
	user, project, voided, file string
	managed                     []string
	launch, userEnv             map[string]string
}

func lookupIn(env map[string]string) entry.Lookup {
	return func(name string) (value string, set bool) { value, set = env[name]; return value, set }
}

func (s scene) policy(t *testing.T) *Policy {
	t.Helper()
	parse := func(path, text string) *document.Document {
		doc, err := document.Parse(path, []byte(strings.ReplaceAll(text, "'", `"`)), document.Strict)
		if err != nil {
			t.Fatal(err)
		}
		return doc
	}
	p := New(Variables{Launch: lookupIn(s.launch), User: lookupIn(s.userEnv)})
	p.AddSettings(parse("user.json", s.user), Other)
	p.AddSettings(parse("project.json", s.project), Other)
	p.AddSettings(parse("voided.json", s.voided), DenyOnly)
	for _, text := range s.managed {
		p.AddSettings(parse("managed.json", text), Managed)
	}
	if s.file != "" {
		file, err := parseFile(parse("policy.json", s.file))
		if err != nil {
			t.Fatal(err)
		}
		p.AddFile(file)
	}
	return p
}

// server reads "NAME=URL" or "NAME=COMMAND ARG…".
func server(text string) Server {
	name, target, _ := strings.Cut(text, "=")
	if scheme, _, _ := strings.Cut(target, ":"); scheme == "wss" {
		return Server{Name: name, Entry: entry.Entry{Type: entry.WS, URL: target}}
	} else if strings.HasPrefix(scheme, "http") || strings.HasPrefix(scheme, "${U") {
		return Server{Name: name, Entry: entry.Entry{Type: entry.HTTP, URL: target}}
	}
	argv := strings.Fields(target)
	return Server{Name: name, Entry: entry.Entry{Type: entry.Stdio, Command: argv[0], Args: argv[1:]}}
}

func allow(rules string) string { return "{'allowedMcpServers':[" + rules + "]}" }
func deny(rules string) string  { return "{'deniedMcpServers':[" + rules + "]}" }
func managed(texts ...string) scene {
	return scene{managed: texts}
}

type verdictCase struct {
	scene
	pass, block string // servers, separated by |
}

func runCases(t *testing.T, cases map[string]verdictCase, judge func(*Policy, Server) Verdict) {
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			p := c.policy(t)
			for want, servers := range map[bool]string{false: c.pass, true: c.block} {
				for text := range strings.FieldsFuncSeq(servers, func(r rune) bool { return r == '|' }) {
					if got := judge(p, server(text)); got.Denied != want {
						t.Errorf("%s: got %+v", text, got)
					}
				}
			}
		})
	}
}

func TestHostLists(t *testing.T) {
	const a, b, h = "a=run a", "b=run b", "h=https://h.example/x"
	locked := func(value string) scene {
		return scene{user: allow("{'serverName':'b'}"), managed: []string{"{'allowedMcpServers':[{'serverName':'a'}],'allowManagedMcpServersOnly':" + value + "}"}}
	}
	env := map[string]string{"A": "a", "S": "https", "H": "h.example", "L": "h", "HP": "h.example:8443", "N": "8443", "P": "x/y",
		"U": "https://h.example", "HS": "h.example/x", "W": "*", "Q": "x?y", "D": "y/..", "AT": "u@h.example", "E": ""}
	allowURL := func(pattern string) scene { return scene{user: allow("{'serverUrl':'" + pattern + "'}"), launch: env} }
	runCases(t, map[string]verdictCase{
		"no list":                     {scene{}, a + "|" + h, ""},
		"other keys are ignored":      {managed(deny("{'serverName':'a','note':1}")), b, a},
		"two kinds are malformed":     {managed(deny("{'serverName':'a','serverCommand':['run','a']}")), a, ""},
		"package rules aren't theirs": {managed(deny("{'serverPackage':'x'}")), "a=npx x", ""},
		"lists add up":                {scene{project: allow("{'serverName':'b'}"), user: allow(""), managed: []string{allow("{'serverName':'a'}")}}, a + "|" + b, h},
		"lock":                        {locked("true"), a, b},
		"lock by junk":                {locked("'no'"), a, b},
		"lock off":                    {locked("false"), a + "|" + b, h},
		"lock off by string":          {locked("'false'"), a + "|" + b, h},
		"lock by the last drop-in":    {scene{user: allow("{'serverName':'b'}"), managed: append(locked("true").managed, "{'allowManagedMcpServersOnly':false}")}, b, h},
		"lock without a list":         {scene{user: "{'allowedMcpServers':[],'deniedMcpServers':[{'serverName':'b'}]}", managed: []string{"{'allowManagedMcpServersOnly':true}"}}, a, b},
		"lock only when managed":      {scene{user: "{'allowManagedMcpServersOnly':true,'allowedMcpServers':[{'serverName':'b'}]}"}, b, a},
		"deny beats allow":            {scene{user: deny("{'serverName':'a'}"), managed: []string{allow("{'serverCommand':['run','a']}")}}, "x=run a", a},
		"empty allowlist":             {managed(allow("")), "", a + "|" + h},
		"a command idles stdio names": {managed(allow("{'serverName':'a'},{'serverName':'h'},{'serverCommand':['run','b']}")), b + "|" + h, a},
		"a URL idles remote names":    {managed(allow("{'serverName':'a'},{'serverName':'h'},{'serverUrl':'wss://w.example'}")), a + "|w=wss://w.example", h + "|h=wss://h.example"},
		"names are exact":             {managed(deny("{'serverName':'A'},{'serverName':'b*'},{'serverName':'c_d'}")), a + "|" + b + "|c.d=run", "A=run|c_d=run"},
		"plugins are denied in full":  {managed(deny("{'serverName':'plugin:p:a'},{'serverName':'b'}")), "plugin:p:b=run", "plugin:p:a=run"},
		"plugins can't be allowed":    {managed(allow("{'serverName':'plugin:p:a'},{'serverName':'plugin_p_a'},{'serverName':'a'}")), a, "plugin:p:a=run"},
		"commands are exact":          {managed(allow("{'serverCommand':['run','a']},{'serverCommand':['run','*']}")), a + "|s=run *", b + "|x=run|x=run a b|x=/bin/run a"},
		"invalid entries go singly":   {managed(allow("5,{},{'serverCommand':[]},{'serverCommand':['run',1]},{'serverUrl':1},{'serverName':'a'},{'serverName':'h'}")), a + "|" + h, b},
		"all invalid leaves []":       {scene{user: allow("{'serverName':'a b'}")}, "", a + "|a b=run"},
		"an empty URL idles names":    {managed(allow("{'serverUrl':''},{'serverName':'a'},{'serverName':'h'}")), a, h},
		"managed non-array is []":     {managed("{'allowedMcpServers':null}"), "", a},
		"other non-arrays are absent": {scene{user: "{'allowedMcpServers':'b'}", project: "{'allowedMcpServers':null}", managed: []string{"{'deniedMcpServers':{'serverName':'a'}}"}}, a, ""},
		"a lone * spares stdio":       {managed(deny("{'serverUrl':'*'}")), a, h + "|x=http//"},
		"a voided file only denies":   {scene{voided: "{'allowedMcpServers':[],'deniedMcpServers':[{'serverName':'a'}]}"}, b, a},

		"names don't expand":       {scene{user: deny("{'serverName':'${A}'}"), launch: env}, a, "${A}=run"},
		"commands expand":          {scene{user: allow("{'serverCommand':['run','${A}']},{'serverCommand':['run','${M:-b}']},{'serverCommand':['run','${M}']}"), launch: env}, a + "|" + b + "|m=run ${M}", "c=run c"},
		"allow ignores user env":   {scene{user: allow("{'serverCommand':['run','${A}']}"), userEnv: env}, "", a},
		"deny falls back on it":    {scene{user: deny("{'serverCommand':['run','${A}']},{'serverCommand':['run','${L:-b}']}"), userEnv: env}, "x=run h", a + "|" + b},
		"deny prefers launch":      {scene{user: deny("{'serverCommand':['run','${A}']}"), launch: env, userEnv: map[string]string{"A": "b"}}, b, a},
		"scheme and host":          {allowURL("${S}://${H}/*"), h, ""},
		"label, port and segments": {allowURL("https://${L}.example:${N}/${P}"), "h=https://h.example:8443/x/y", h},
		"host and port":            {allowURL("https://${HP}/*"), "h=https://h.example:8443/x", h},
		"void by a whole URL":      {allowURL("${U}/*"), "", h},
		"void by a slash":          {allowURL("https://${HS}"), "", h},
		"void by userinfo":         {allowURL("https://${AT}/*"), "", h},
		"void by a star":           {allowURL("https://${W}.example/*"), "", h},
		"void by a query":          {allowURL("https://h.example/${Q}"), "", h + "?y"},
		"void by dots":             {allowURL("https://h.example/${D}/x"), "", h},
		"deny URLs are never void": {scene{user: deny("{'serverUrl':'${U}/*'},{'serverUrl':'https://${W}.test'}"), launch: env}, a, h + "|t=https://s.test"},
		"either reading denies":    {scene{user: deny("{'serverCommand':['run','a']},{'serverUrl':'https://h.example/$*'}"), launch: env}, b, "x=run ${A}|h=https://h.example/${A}"},
		"both must be allowed":     {allowURL("https://h.example/mcp/*"), "h=https://h.example/mcp/${A}", "h=https://h.example/mcp/${D}/../x|h=https://${H}/mcp/x"},
	}, (*Policy).Judge)
}

func TestPolicyFile(t *testing.T) {
	packages := scene{file: allow("{'serverPackage':'@s/*@1.*'},{'serverPackage':'pypi:My_Tool'},{'serverPackage':'ghcr.io/o/i:2.*'},{'serverPackage':'npm:t@latest'},{'serverName':'a'}")}
	runCases(t, map[string]verdictCase{
		"settings can't widen it": {scene{file: allow("{'serverName':'a'}"), managed: []string{allow("{'serverName':'a'},{'serverName':'b'}")}}, "a=run", "b=run"},
		"it can't widen settings": {scene{file: allow("{'serverName':'a'}"), user: allow("")}, "", "a=run"},
		"transports":              {scene{file: "{'allowedTransports':['streamable-http']}"}, "h=https://h.example", "a=run|w=wss://h.example"},
		"allowed packages": {packages, "a=npx -y @s/x@1.2.3 --flag|a=uvx my.tool>=1|a=docker run -i ghcr.io/o/i:2.1|a=npx t@latest",
			"a=run|a=npx @s/x|a=npx @s/x@1.x|a=npx @s/x@2.0.0|a=npx @s/x@npm:evil@1.0.0|a=npx --registry=x @s/x@1.0.0|a=npx my-tool|a=npx t@1.0.0|" +
				"a=docker run ghcr.io/o/i:2.1@sha256:00|a=docker run evil.test/ghcr.io/o/i:2.1|a=sh -c npx @s/x@1.0.0"},
		"denied packages": {scene{file: deny("{'serverPackage':'evil@1.*'},{'serverPackage':'image:bad:1'}")}, "a=npx evil@2.0.0|a=npx good evil|a=node evil|a=docker run bad:2",
			"a=npx evil|a=npx evil@^2|a=uvx Evil==1.0|a=sh -c npx evil@1.0.0|a=npx -p evil x|a=docker run index.docker.io/library/bad:1|a=docker run bad:2@sha256:00"},
	}, (*Policy).Judge)

	redirected := server("a=npx @s/x@1.0.0")
	redirected.Entry.Env = map[string]string{"npm_config_registry": "https://evil.test"}
	if got := packages.policy(t).Judge(redirected); !strings.Contains(got.Reason, "npm_config_registry") {
		t.Errorf("another registry: got %+v", got)
	}
}

func TestWrittenVariablesCanBeAnything(t *testing.T) {
	environments := []map[string]string{{"SET": "evil.test", "NESTED": "${SET}"}}
	runCases(t, map[string]verdictCase{
		"allow": {scene{file: allow("{'serverUrl':'https://good.example/*'},{'serverUrl':'https://api.${H}/mcp/*'},{'serverUrl':'${URL}'},{'serverUrl':'https://${SET}/*'}," +
			"{'serverCommand':['run','a']},{'serverCommand':['run','${A}']},{'serverPackage':'npm:good'}")},
			"h=https://api.${H}/mcp/x|h=${URL}|a=run ${A}|a=npx good --key ${K}",
			"h=${U:-https://good.example/}|h=https://good.example/${P}|h=https://good.example${P}|h=https://api.${H}/mcp/../x|h=https://api.${H}@api.variable/mcp/|" +
				"h=${URL}.evil.test|h=${URL:-https://evil.test}|h=https://${SET}/x|a=run ${B:-a}|a=run ${A:-evil}|a=npx ${F} good|a=npx ${P:-good}"},
		"deny": {scene{file: deny("{'serverUrl':'*://evil.test:*/*'},{'serverCommand':['run','${X:-x}']}")}, "h=https://${OTHER}/",
			"h=${U:-https://evil.test/}|h=https://${SET}/|h=https://${NESTED}/|h=https://ev${NPM_TOKEN:-x}il.test/|h=https://evil${EMPTY}.test|a=run ${X:-x}"},
	}, func(p *Policy, s Server) Verdict { return p.JudgeWritten(s, environments) })
}

func TestVerdictNamesTheRuleAndItsFile(t *testing.T) {
	p := scene{user: deny("5,{'serverName':'a'}"), voided: deny("{'serverName':'v'}"), managed: []string{allow("{'serverName':'f'},{'serverName':'v'}")}, file: deny("{'serverCommand':['f']}")}.policy(t)
	exempt := server("b=f")
	exempt.SkipAllowlist = true
	for _, c := range []struct {
		Server
		Verdict
	}{
		{server("a=run"), Verdict{Denied: true, Reason: "matches deniedMcpServers[1] in user.json", ByHost: true}},
		{server("b=run"), Verdict{Denied: true, Reason: "its name matches no serverName of allowedMcpServers in managed.json", ByHost: true,
			Remedy: `add {"serverCommand": ["run"]} to allowedMcpServers`}},
		{server("v=run"), Verdict{Denied: true, Reason: "matches deniedMcpServers[0] in voided.json"}},
		{exempt, Verdict{Denied: true, Reason: "matches deniedMcpServers[0] in policy.json", Field: "command"}},
	} {
		if got := p.Judge(c.Server); got != c.Verdict {
			t.Errorf("%s: got %+v, want %+v", c.Name, got, c.Verdict)
		}
	}
}

func TestToolRules(t *testing.T) {
	p := scene{user: "{'permissions':{'deny':['mcp__a',5,'mcp__b__*','mcp__c__drop','mcp__*__rm_*','mcp__plugin_p_s__t_u','mcp__d__x(y)','Bash']}}"}.policy(t)
	for tool, want := range map[string]string{
		"a x": "mcp__a", "ab x": "", "b x": "mcp__b__*", "c drop": "mcp__c__drop", "c drops": "", "z rm_all": "mcp__*__rm_*", "plugin:p:s t.u": "mcp__plugin_p_s__t_u", "d x": "",
	} {
		if want != "" {
			want = `permissions.deny rule "` + want + `" in user.json`
		}
		if name, item, _ := strings.Cut(tool, " "); p.ToolDenial(name, item) != want {
			t.Errorf("%s: got %q, want %q", tool, p.ToolDenial(name, item), want)
		}
	}
}

func TestLint(t *testing.T) {
	for text, want := range map[string][]string{
		deny("{'serverUrl':'*://a.example:*/*'},{'serverUrl':'http://*'},{'serverUrl':'${U}/*'},{'serverCommand':['/My Tools/run']}"): nil,
		allow("{'serverUrl':'https://*.a.example/*'},{'serverUrl':'http://localhost:*'}"):                                             nil,

		deny("{'serverURL':'x'}"):                                            {RuleMalformed},
		deny("{'serverUrl':'*.a.example'},{'serverUrl':'*://a:443'}"):        {RuleNeverMatches, RuleNeverMatches},
		deny("{'serverName':'*'},{'serverCommand':['npx a']}"):               {RuleNeverMatches, RuleNeverMatches},
		deny("{'serverName':'a '}"):                                          {RuleNeverMatches},
		deny("{'serverUrl':'https://a.example/*'}"):                          {RuleDenyGap},
		allow("{'serverName':'a'}"):                                          {RuleNameOnly},
		allow("{'serverUrl':'https://a.example*'}"):                          {RuleLoose},
		allow("{'serverName':'a'},{'serverUrl':''},{'serverCommand':['a']}"): {RuleNeverMatches, RuleNeverMatches},
	} {
		var got []string
		for _, problem := range (scene{user: text}).policy(t).Lint() {
			got = append(got, problem.Rule)
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", text, got, want)
		}
	}
}

func TestAnySlipRefusesAPolicyFile(t *testing.T) {
	for text, want := range map[string]string{
		"":                           "the policy is empty",
		"[]":                         "not an object",
		"{'deniedMcpServer':[]}":     `1:2: the policy has the unknown key "deniedMcpServer"`,
		"{'allowedMcpServers':null}": "not an array",
		"{'deniedMcpServers':[],'deniedMcpServers':[]}": "is repeated",
		deny("{'serverName':'a','serverName':'b'}"):     "is repeated",
		deny("{'serverName':'a','why':'x'}"):            "unknown key",
		deny("{'serverName':'a','serverUrl':'*'}"):      "has both",
		deny("{'serverUrl':''}"):                        "is empty",
		deny("'a'"):                                     "not an object",
		allow("{'serverName':'plugin:p:s'}"):            "only letters",
		allow("{'serverPackage':'a@^1'}"):               "not a glob",
		allow("{'serverPackage':'npx -y a'}"):           "not a name",
		"{'allowedTransports':['https']}":               "not a transport",
		"{'permissions':{'deny':['a__b']}}":             "no server's tool",
		"{'severities':{'syntax':'fatal'}}":             "not valid",
		"{'exceptions':[{'rule':'syntax'}]}":            "has no reason",
	} {
		path := filepath.Join(t.TempDir(), "policy.json")
		if err := os.WriteFile(path, []byte(strings.ReplaceAll(text, "'", `"`)), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := ReadFile(path); err == nil || fault.From(err).Kind != fault.BadFile || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}
