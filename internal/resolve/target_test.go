package resolve_test

import (
	"slices"
	"strings"
	"testing"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/settings"
)

func TestEveryWayOfNamingAServerPassesTheGate(t *testing.T) {
	for name, content := range map[string]files{
		"an empty allowlist": {managedSettings: `{"allowedMcpServers":[]}`},
		"a denylist":         {userSettings: `{"deniedMcpServers":[{"serverUrl":"*"},{"serverCommand":["a"]},{"serverName":"own"}]}`},
		"an enterprise file": {enterpriseFile: "{}"},
		"a lock to plugins":  {managedSettings: `{"strictPluginOnlyCustomization":["mcp"]}`},
		"a ban on sideloads": {managedSettings: `{"disableSideloadFlags":true}`},
		"a policy file":      {"policy.json": `{"allowedMcpServers":[]}`, userSettings: `{"allowedMcpServers":[{"serverUrl":"*"},{"serverCommand":["a"]}]}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, content)
			if content["policy.json"] != "" {
				w.in.Policies = []string{"../policy.json"}
			}
			_, _, err := w.gate().AdmitCommand([]string{"a"})
			w.expectFault(err, fault.Blocked, "server_denied")
			_, _, err = w.gate().AdmitURL("http://127.0.0.1:1")
			w.expectFault(err, fault.Blocked, "server_denied")
			w.write("x.json", serversFile("a"))
			w.name("x.json")
			w.in.SDKServers = []string{"own"}
			w.expectRefusal("a", fault.Blocked, "server_denied")
			w.expectRefusal("own", fault.Blocked, "server_denied")
		})
	}
}

func TestACommandCannotBorrowAnAllowedName(t *testing.T) {
	w := newWorld(t, files{managedSettings: `{"allowedMcpServers":[{"serverName":"github"}]}`})
	_, _, err := w.gate().AdmitCommand([]string{"./github"})
	w.expectFault(err, fault.Blocked, "server_denied")
}

func TestTheURLThatWasJudgedIsDialled(t *testing.T) {
	w := newWorld(t, files{managedSettings: `{"allowedMcpServers":[{"serverUrl":"https://good.example/*"}]}`})
	target, _, err := w.gate().AdmitURL(`https://GOOD.example\@evil.example/../x?token=abc#f`)
	w.must(err)
	if got := target.Entry().URL; got != "https://good.example/x?token=abc" || strings.Contains(target.Name(), "abc") || !target.BareURL() {
		t.Errorf("%s, named %s", got, target.Name())
	}
	w.must(target.AdmitURL("https://good.example/y"))
	_, _, err = w.gate().AdmitURL(target.Name())
	w.expectFault(err, fault.Usage, "invalid_url")
	w.expectFault(target.AdmitURL("https://evil.example/"), fault.Blocked, "server_denied")
}

func TestWhatIsRefusedBeforeConnecting(t *testing.T) {
	w := newWorld(t, files{stateFile: `{"mcpServers":{"command":{"command":"${U}"},"url":{"type":"http","url":"https://${U}/"},
		"header":{"type":"http","url":"https://h","headers":{"a":"${U}"}},"empty":{"command":"${U:-}"},"scheme":{"type":"http","url":"file:///x"},
		"args":{"command":"x","args":["${U}"],"env":{"A":"${V}${U}"}}}}`})
	for name, code := range map[string]string{"command": "unset_variable", "url": "unset_variable", "header": "unset_variable", "empty": "server_invalid", "scheme": "invalid_url"} {
		w.expectRefusal(name, fault.BadFile, code)
	}
	if target := w.admit("args"); !slices.Equal(target.Unset(), []string{"U", "V"}) || len(target.Cautions()) != 3 {
		t.Error(target.Unset(), target.Cautions())
	}

	var err error
	w.in.Overrides, err = resolve.ParseOverrides([]string{"A: " + password}, nil)
	w.must(err)
	if target := w.admit("header"); len(target.Entry().Headers) != 1 || target.Entry().Headers["A"] != password || target.Redact("<"+password+">") != "<***>" {
		t.Error(target.Entry().Headers)
	}
	w.expectRefusal("args", fault.Usage, "usage")
}

func TestTheChildsEnvironment(t *testing.T) {
	w := newWorld(t, withPlugin(files{gitFolder: ""}, `{"s":{"command":"x","env":{"OWN":"entry","CLAUDE_PLUGIN_DATA":"entry"}}}`, `,"env":{"SET":"settings","OWN":"settings"}`),
		"TOKEN=kept", "LANG=C", "PATH=/bin", "CLAUDECODE=1", "MCP_CLIENT_SECRET=ours")
	w.chdir("project/sub")
	check := func(want map[string]string) {
		t.Helper()
		target := w.admit("plugin:p:s")
		env := settings.ParseEnv(target.Environ())
		for name, value := range want {
			if env.Get(name) != value {
				t.Errorf("%s is %q, want %q", name, env.Get(name), value)
			}
		}
		if target.Dir() != w.in.WorkDir {
			t.Error(target.Dir())
		}
	}
	check(map[string]string{"TOKEN": "kept", "SET": "settings", "OWN": "entry", "CLAUDECODE": "", "MCP_CLIENT_SECRET": "",
		"CLAUDE_PROJECT_DIR": w.in.WorkDir, "CLAUDE_PLUGIN_ROOT": w.path("p"), "CLAUDE_PLUGIN_DATA": "entry"})
	key := w.admit("plugin:p:s").Key()
	w.setenv("CLAUDE_CODE_MCP_ALLOWLIST_ENV=1")
	w.in.Overrides.Env = map[string]string{"OWN": "flag"}
	check(map[string]string{"TOKEN": "", "LANG": "", "PATH": "/bin", "OWN": "flag", "CLAUDE_PLUGIN_ROOT": w.path("p")})
	if w.admit("plugin:p:s").Key() != key {
		t.Error("-e changed the key")
	}
	w.chdir("project")
	if w.admit("plugin:p:s").Key() == key {
		t.Error("the folder is not in the key")
	}
}

func TestWhenAndHowAHelperRuns(t *testing.T) {
	const servers = `{"a":{"type":"http","url":"https://h.example/","headersHelper":"mint ${TOKEN}"}}`
	const file, never = `{"mcpServers":` + servers + `}`, ""
	for name, c := range map[string]struct {
		files      files
		then       func(*world)
		dir, token string
	}{
		"user":                     {files{stateFile: file, userSettings: ""}, nil, "home/.claude", "t"},
		"local, untrusted":         {files{stateFile: inProject(`"mcpServers":` + servers)}, nil, never, ""},
		"local, approved by us":    {files{stateFile: inProject(`"mcpServers":` + servers)}, func(w *world) { w.decide("a", true) }, "project", "t"},
		"project, untrusted":       {files{projectFile: file, userSettings: approveAll}, nil, never, ""},
		"project, piped untrusted": {files{projectFile: file, userSettings: approveAll}, func(w *world) { w.pipe() }, never, ""},
		"project, trusted":         {files{projectFile: file, userSettings: approveAll, stateFile: trusted}, nil, "project", ""},
		"project, approved by us":  {files{projectFile: file}, func(w *world) { w.decide("a", true) }, "project", ""},
		"named":                    {files{projectFile: file}, func(w *world) { w.name(projectFile) }, "project", "t"},
		"plugin":                   {withPlugin(files{}, servers, ""), nil, "p", ""},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.files, "TOKEN=t")
			if c.then != nil {
				c.then(w)
			}
			target := w.admit(w.resolve().Names()[0])
			helper, runs := target.Helper()
			if runs != (c.dir != never) || runs != (target.Cautions() == nil) {
				t.Fatalf("runs: %v; cautions: %v", runs, target.Cautions())
			}
			env := settings.ParseEnv(helper.Environ)
			if runs && (helper.Command != "mint ${TOKEN}" || helper.Dir != w.path(c.dir) || env.Get("TOKEN") != c.token ||
				env.Get("CLAUDE_CODE_MCP_SERVER_NAME") != target.Name() || env.Get("CLAUDE_CODE_MCP_SERVER_URL") != "https://h.example/") {
				t.Errorf("got %+v", helper)
			}
		})
	}
}

func TestToolRulesStopToolsButNotTheServer(t *testing.T) {
	w := newWorld(t, withPlugin(files{}, stdio("s"), `,"permissions":{"deny":["mcp__plugin_p_s__drop*"]}`))
	target := w.admit("plugin:p:s")
	if !strings.Contains(target.ToolDenial("drop.table"), w.path(userSettings)) || target.ToolDenial("read") != "" {
		t.Error(target.ToolDenial("drop.table"), target.ToolDenial("read"))
	}
}

func TestSplitQualified(t *testing.T) {
	w := newWorld(t, files{stateFile: serversFile("a", "a__b", "c.d", "e.f", "e_f"), projectFile: serversFile("a__p")})
	for qualified, want := range map[string]string{"mcp__a__t": "a t", "mcp__a__b__t": "a__b t", "mcp__a__x__t": "a x__t", "mcp__c_d__t": "c.d t", "mcp__a__p__t": "a p__t"} {
		if name, tool, err := w.resolve().SplitQualified(qualified); err != nil || name+" "+tool != want {
			t.Errorf("%s: got %s %s, %v", qualified, name, tool, err)
		}
	}
	for qualified, code := range map[string]string{"mcp__e_f__t": "ambiguous_server", "mcp__z__t": "unknown_server", "mcp__a": "usage"} {
		_, _, err := w.resolve().SplitQualified(qualified)
		w.expectFault(err, fault.Usage, code)
	}
}

func TestInheritedSecretsAreRedacted(t *testing.T) {
	w := newWorld(t, files{stateFile: serversFile("a"), userSettings: `{"env":{"DB_PASSWORD":"from-settings"}}`}, "MY_TOKEN=from-the-shell", "REGION=somewhere", "AUTH=none")
	if got := w.admit("a").Redact("from-settings from-the-shell somewhere none"); got != "*** *** somewhere none" {
		t.Error(got)
	}
}
