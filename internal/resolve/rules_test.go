package resolve_test

import (
	"os"
	"strings"
	"testing"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve"
)

// rule is a layout of files, and the records that it must give.
type rule struct {
	name    string
	files   files
	env     []string
	cwd     string
	want    string
	problem string // part of a problem that must be reported
}

func checkRules(t *testing.T, rules []rule) {
	t.Helper()
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) {
			w := newWorld(t, r.files, r.env...)
			w.chdir(r.cwd)
			w.expect(r.want)
			resolution, reported := w.resolve(), ""
			for _, problem := range append(append(resolution.Gate.Problems, resolution.Problems...), resolution.Misplaced()...) {
				reported += problem.String() + "\n"
			}
			if !strings.Contains(reported, w.rooted(r.problem)) || r.problem == "" && reported != "" {
				t.Errorf("reported %q, want %q", reported, r.problem)
			}
		})
	}
}

// inProject returns a state file whose entry for the project has those members.
func inProject(members string) string { return `{"projects":{"@ROOT@/project":{` + members + `}}}` }

func TestWhichFilesAreRead(t *testing.T) {
	local := inProject(`"mcpServers":` + stdio("l"))
	checkRules(t, []rule{
		{name: "the legacy state file replaces the usual one", want: "old:user:active",
			files: files{stateFile: serversFile("new"), "home/.claude/.config.json": serversFile("old")}},
		{name: "ancestors past the git root, nearest first", cwd: "project/sub", want: "a:project:active a:project:shadowed top:project:active",
			files: files{gitFolder: "", userSettings: approveAll, ".mcp.json": serversFile("a", "top"), "project/sub/.mcp.json": serversFile("a")}},
		{name: "the git root's shared settings are not read from a subfolder", cwd: "project/sub", want: "a:project:pending",
			files: files{gitFolder: "", stateFile: trusted, projectFile: serversFile("a"), projectSettings: approveAll}},
		{name: "the git root's local settings lie over the subfolder's", cwd: "project/sub", want: "a:project:pending b:project:active",
			files: files{gitFolder: "", stateFile: trusted, projectFile: serversFile("a", "b"), localSettings: `{"enableAllProjectMcpServers":false}`,
				"project/sub/.claude/settings.local.json": `{"enableAllProjectMcpServers":true,"enabledMcpjsonServers":["b"]}`}},
		{name: "local settings stay in the working folder when home is the git root", cwd: "home/sub", want: "a:project:pending",
			files: files{"home/.git/HEAD": "", "home/sub/.mcp.json": serversFile("a"), "home/.claude/settings.local.json": `{"disabledMcpjsonServers":["a"]}`}},
		{name: "outside a repository the key is the working folder", cwd: "project/sub", files: files{stateFile: local}},
		{name: "a worktree has the main checkout's key", cwd: "tree/sub", want: "l:local:active", files: files{stateFile: local,
			"tree/.git": "gitdir: @ROOT@/project/.git/worktrees/t\n", "project/.git/worktrees/t/commondir": "../..\n", "project/.git/worktrees/t/gitdir": "@ROOT@/tree/.git\n"}},
		{name: "a folder cannot pose as a worktree", cwd: "tree", files: files{stateFile: local, gitFolder: "",
			"tree/.git": "gitdir: own", "tree/own/commondir": "@ROOT@/project/.git", "tree/own/gitdir": "@ROOT@/tree/.git"}},
		{name: "a submodule is a project of its own", cwd: "project/sub",
			files: files{stateFile: local, "project/sub/.git": "gitdir: ../.git/modules/sub", "project/.git/modules/sub/HEAD": ""}},
		{name: "a trailing slash in the key", problem: "another spelling", files: files{stateFile: strings.Replace(local, "/project", "/project/", 1)}},
		{name: "servers in user settings", problem: "never read from this file; move it to @ROOT@/home/.claude.json", files: files{userSettings: serversFile("a")}},
		{name: "servers in managed settings", problem: "move it to @ROOT@/" + enterpriseFile, files: files{managedSettings: serversFile("a")}},
		{name: "servers in the user's folder", problem: "mcp.json:1:2: mcpServers is never read", files: files{"home/.claude/mcp.json": serversFile("a")}},
		{name: "servers in the project's folder", problem: "move it to @ROOT@/" + projectFile, files: files{"project/.claude/.mcp.json": serversFile("a")}},
		{name: "only visible .json drop-ins count", want: "a:user:active b:user:denied", files: files{stateFile: serversFile("a", "b"),
			"managed/managed-settings.d/.x.json": "{", "managed/managed-settings.d/x.JSON": "{", "managed/managed-settings.d/sub.json/x.json": "{",
			"managed/managed-settings.d/empty.json": "", "managed/managed-settings.d/b.json": `{"deniedMcpServers":[{"serverName":"b"}]}`}},
	})
}

func TestSymlinksAreFollowed(t *testing.T) {
	w := newWorld(t, files{"elsewhere.json": serversFile("a"), stateFile: inProject(`"mcpServers":` + stdio("l"))})
	if err := os.Symlink(w.path("elsewhere.json"), w.path(projectFile)); err != nil {
		t.Skip(err)
	}
	w.must(os.Symlink(w.path("project"), w.path("link")))
	w.in.WorkDir = w.path("link")
	w.expect("a:project:pending l:local:active")
}

func TestBrokenFiles(t *testing.T) {
	user := serversFile("a", "b")
	const denyA, allowNone = `"deniedMcpServers":[{"serverName":"a"}]`, `"allowedMcpServers":[]`
	rules := []rule{
		{name: "empty files are silent", files: files{stateFile: "", projectFile: "", userSettings: "", managedSettings: ""}},
		{name: "a byte-order mark is tolerated", want: "a:project:active u:user:active", problem: ".mcp.json:1:1: the file starts with a byte-order mark",
			files: files{stateFile: "\uFEFF" + serversFile("u"), projectFile: "\uFEFF" + serversFile("a"), userSettings: "\uFEFF" + approveAll}},
		{name: "the last of repeated names wins", want: "a:project:invalid", problem: `.mcp.json:2:1: the key "a" is repeated`,
			files: files{projectFile: "{\"mcpServers\":{\"a\":{\"command\":\"a\"},\n\"a\":{}}}"}},
		{name: "another host's key", problem: `rename "servers"`, files: files{projectFile: `{"servers":` + stdio("a") + `}`}},
		{name: "keys have case", problem: `no "mcpServers" object`, files: files{projectFile: `{"MCPServers":` + stdio("a") + `}`}},
		{name: "unparsable user settings lose their denylist", want: "a:user:active b:user:active", problem: "so the file is skipped",
			files: files{stateFile: user, userSettings: "{" + denyA + ",}"}},
		{name: "a wrongly typed managed key loses only itself", want: "a:user:denied b:user:active", files: files{stateFile: user, managedSettings: `{"model":5,` + denyA + `}`}},
		{name: "a managed list with a wrongly typed item is lost", want: "a:project:pending b:project:pending", problem: "ignores enabledMcpjsonServers",
			files: files{projectFile: user, managedSettings: `{"enabledMcpjsonServers":["a",5]}`}},
		{name: "a wrongly typed managed switch leaves the user's standing", want: "plugin:p:s:dynamic:active", problem: "ignores enabledPlugins",
			files: withPlugin(files{managedSettings: `{"enabledPlugins":{"p@m":"yes"}}`}, stdio("s"), "")},
		{name: "a string for the list of rejections", want: "a:project:rejected b:project:active",
			files: files{projectFile: user, userSettings: `{"disabledMcpjsonServers":"a","enableAllProjectMcpServers":true}`}},
	}
	for _, slip := range []string{`"model":5`, `"disabledMcpjsonServers":[5]`, `"enableAllProjectMcpServers":"true"`, `"enabledPlugins":{"p@m":"yes"}`, `"env":[]`,
		`"permissions":{"defaultMode":5}`, `"permissions":{"ask":"x"}`} {
		for _, file := range []string{userSettings, projectSettings, localSettings} {
			rules = append(rules, rule{name: slip + " voids " + file, want: "a:user:denied/active b:user:active", problem: "ignores the whole file",
				files: files{stateFile: user, file: "{" + slip + "," + denyA + "," + allowNone + "}"}})
		}
	}
	for _, slip := range []string{`"unknown":5`, `"env":{"N":1}`, `"enabledMcpjsonServers":"a"`, `"permissions":{"deny":[5,"("]}`} {
		rules = append(rules, rule{name: slip + " spares the file", want: "a:user:denied b:user:active", files: files{stateFile: user, userSettings: "{" + slip + "," + denyA + "}"}})
	}
	for text, problem := range map[string]string{"": "", "{}": "no \"mcpServers\"", "{": "skipped"} {
		rules = append(rules, rule{name: "an enterprise file of " + text + " stays exclusive", want: "a:user:denied b:user:denied", problem: problem,
			files: files{stateFile: user, enterpriseFile: text}})
	}
	checkRules(t, rules)
}

func TestFilesThatStopEverything(t *testing.T) {
	for _, file := range []string{stateFile, managedSettings, "managed/managed-settings.d/a.json"} {
		for text, code := range map[string]string{"{,}": "invalid_syntax", "[]": "invalid_file"} {
			w := newWorld(t, files{file: text})
			_, err := w.tryResolve()
			w.expectFault(err, fault.BadFile, code)
		}
	}
}

func TestOrderOfResolution(t *testing.T) {
	a := serversFile("a")
	const remote = `{"type":"http","url":"https://m.example"}`
	checkRules(t, []rule{
		{name: "every scope of one name", want: "a:managed:active a:local:shadowed a:project:shadowed a:user:shadowed", files: files{
			managedSettings: `{"managedMcpServers":{"a":` + remote + `}}`, projectFile: a, userSettings: approveAll,
			stateFile: `{"mcpServers":` + stdio("a") + `,` + inProject(`"mcpServers":` + stdio("a"))[1:]}},
		{name: "an unapproved entry shadows nothing, and is not pending if its name is taken", want: "a:user:active a:project:shadowed", files: files{stateFile: a, projectFile: a}},
		{name: "nor does a rejected one", want: "a:user:active a:project:rejected", files: files{stateFile: a, projectFile: a, userSettings: `{"disabledMcpjsonServers":["a"]}`}},
		{name: "one name is pending once", want: "a:project:pending a:project:shadowed", files: files{projectFile: a, ".mcp.json": a}},
		{name: "a disabled winner keeps its name", want: "a:project:disabled a:user:shadowed",
			files: files{projectFile: a, userSettings: approveAll, stateFile: `{"mcpServers":` + stdio("a") + `,` + inProject(`"disabledMcpServers":["a"]`)[1:]}},
		{name: "so does one with an empty url", want: "a:project:invalid a:user:shadowed",
			files: files{stateFile: a, userSettings: approveAll, projectFile: `{"mcpServers":{"a":{"type":"http","url":""}}}`}},
		{name: "toggles count only in the project's entry", want: "a:user:active",
			files: files{stateFile: `{"disabledMcpServers":["a"],` + a[1:], userSettings: `{"disabledMcpServers":["a"]}`}},
		{name: "any name will do, but not a reserved one", want: ":user:active Claude_Preview:user:invalid __proto__:user:invalid é:user:active",
			files: files{stateFile: `{"mcpServers":{"":{"command":"x"},` + stdio("é", "__proto__", "Claude_Preview")[1:] + `}`}},
		{name: "safe mode", env: []string{"CLAUDE_CODE_SAFE_MODE=1"}, want: "a:user:disabled b:project:disabled plugin:p:s:dynamic:disabled",
			files: withPlugin(files{stateFile: a, projectFile: serversFile("b")}, stdio("s"), "")},
	})
}

func TestHostApprovals(t *testing.T) {
	a := serversFile("a")
	checkRules(t, []rule{
		{name: "trust on a parent is not enough", want: "a:project:pending",
			files: files{projectFile: a, projectSettings: approveAll, stateFile: strings.Replace(trusted, "/project", "", 1)}},
		{name: "an untrusted repository can still reject", want: "a:project:rejected",
			files: files{projectFile: a, userSettings: approveAll, projectSettings: `{"disabledMcpjsonServers":["a"]}`}},
		{name: "local settings count in an untrusted home", cwd: "home", want: "a:project:active",
			files: files{"home/.mcp.json": a, "home/.claude/settings.local.json": approveAll}},
		{name: "an empty list clears nothing", want: "a:project:active",
			files: files{stateFile: trusted, projectFile: a, userSettings: `{"enabledMcpjsonServers":["a"]}`, localSettings: `{"enabledMcpjsonServers":[]}`}},
		{name: "legacy approvals need trust", want: "a:project:pending", files: files{projectFile: a, stateFile: inProject(`"enabledMcpjsonServers":["a"]`)}},
		{name: "a boolean in local settings outranks the legacy one", want: "a:project:pending", files: files{projectFile: a,
			stateFile: inProject(`"hasTrustDialogAccepted":true,"enableAllProjectMcpServers":true`), localSettings: `{"enableAllProjectMcpServers":false}`}},
		{name: "the legacy boolean outranks the project's", want: "a:project:active", files: files{projectFile: a,
			stateFile: inProject(`"hasTrustDialogAccepted":true,"enableAllProjectMcpServers":true`), projectSettings: `{"enableAllProjectMcpServers":false}`}},
	})
}

func TestManagedServers(t *testing.T) {
	const good = `{"type":"sse","url":"https://m.example"}`
	lock := func(values ...string) files {
		content := files{stateFile: serversFile("a")}
		for i, value := range values {
			content["managed/managed-settings.d/"+string(rune('a'+i))+".json"] = `{"strictPluginOnlyCustomization":` + value + `}`
		}
		return content
	}
	checkRules(t, []rule{
		{name: "what managedMcpServers takes", want: "a b:managed:invalid helper:managed:invalid ok:managed:active plain:managed:invalid stdio:managed:invalid " +
			"variable:managed:invalid ws:managed:invalid", files: files{managedSettings: `{"allowedMcpServers":[],"managedMcpServers":{"ok":` + good + `,"a b":` + good + `,
			"helper":{"type":"http","url":"https://m.example","headersHelper":"x"},"plain":{"type":"http","url":"http://m.example"},"stdio":{"command":"x"},
			"variable":{"type":"http","url":"https://m.example","headers":{"A":"${A:-a}"}},"ws":{"type":"ws","url":"https://m.example"}}}`}},
		{name: "they obey denials and toggles", want: "a:managed:denied b:managed:disabled", files: files{managedSettings: `{"managedMcpServers":{"a":` + good + `,"b":` + good + `}}`,
			userSettings: `{"deniedMcpServers":[{"serverName":"a"}]}`, stateFile: inProject(`"disabledMcpServers":["b"]`)}},
		{name: "only in managed settings", files: files{userSettings: `{"managedMcpServers":{"a":` + good + `}}`}},
		{name: "a lock of true", files: lock(`true`), want: "a:user:denied"},
		{name: "a lock of a bare string", files: lock(`"mcp"`), want: "a:user:denied"},
		{name: "a lock on something else", files: lock(`["hooks"]`), want: "a:user:active"},
		{name: "locks add up", files: lock(`["mcp"]`, `["hooks"]`), want: "a:user:denied"},
		{name: "a later false unlocks", files: lock(`true`, `false`), want: "a:user:active"},
	})
}

func TestPluginRanking(t *testing.T) {
	const s = `{"s":{"command":"a"}}`
	a := serversFile("a")
	checkRules(t, []rule{
		{name: "a manual server takes the literal name", want: "plugin:p:s:user:active plugin:p:s:dynamic:shadowed",
			files: withPlugin(files{stateFile: serversFile("plugin:p:s")}, s, "")},
		{name: "a pending twin does not count", want: "a:project:pending plugin:p:s:dynamic:active", files: withPlugin(files{projectFile: a}, s, "")},
		{name: "nor a denied one", want: "a:user:denied plugin:p:s:dynamic:active", files: withPlugin(files{stateFile: a}, s, `,"deniedMcpServers":[{"serverName":"a"}]`)},
		{name: "nor a disabled one", want: "a:local:disabled plugin:p:s:dynamic:active",
			files: withPlugin(files{stateFile: inProject(`"disabledMcpServers":["a"],"mcpServers":` + stdio("a"))}, s, "")},
		{name: "nor a shadowed one", want: "a:local:active a:user:shadowed plugin:p:s:dynamic:active",
			files: withPlugin(files{stateFile: `{"mcpServers":` + stdio("a") + `,` + inProject(`"mcpServers":{"a":{"command":"other"}}`)[1:]}, s, "")},
		{name: "a managed one does", want: "m:managed:active plugin:p:s:dynamic:duplicate plugin:p:user:dynamic:active",
			files: withPlugin(files{managedSettings: `{"managedMcpServers":{"m":{"type":"http","url":"https://m.example/x"}}}`},
				`{"s":{"type":"sse","url":"https://M.example/x//"},"user":{"type":"http","url":"https://u@m.example/x"}}`, "")},
		{name: "within a plugin the first key wins", want: "plugin:p:a:dynamic:duplicate plugin:p:workspace:dynamic:active",
			files: withPlugin(files{}, `{"workspace":{"command":"x"},"a":{"command":"x"}}`, "")},
		{name: "a project's skills folder needs approval by full name", want: "plugin:k:a:dynamic:active plugin:k:b:dynamic:pending", files: files{stateFile: trusted,
			"project/.claude/skills/k/.claude-plugin/plugin.json": `{"name":"k"}`, "project/.claude/skills/k/.mcp.json": serversFile("a", "b"),
			localSettings: `{"enabledMcpjsonServers":["plugin:k:a","b"]}`}},
	})
}

func TestWhereVariablesComeFrom(t *testing.T) {
	w := newWorld(t, files{
		stateFile:    `{"env":{"B":"state","C":"state","D":"state"},"mcpServers":{"a":{"command":"x","args":["${A}","${B}","${C}","${D}","${N}","${P}"]}},` + trusted[1:],
		userSettings: `{"env":{"C":"user","D":"user","N":7}}`, managedSettings: `{"env":{"D":"managed"}}`, projectSettings: `{"env":{"P":"project","A":"project"}}`,
	}, "A=shell", "B=shell")
	record := w.resolve().Records[0]
	if got := strings.Join(record.Config.Args, " "); got != "shell state user managed 7 ${P}" {
		t.Error(got)
	}
	if len(record.Warnings) != 1 || !strings.Contains(record.Warnings[0], "args[5] needs ${P}") || !strings.Contains(record.Warnings[0], w.path(projectSettings)) {
		t.Error(record.Warnings)
	}
}

func TestConnectors(t *testing.T) {
	const list = `[{"name":"Slack","url":"https://s.example/","id":"1"},{"name":"claude.ai Mail","url":"https://m.example"},{"name":"Bad"}]`
	states := func(state string) string {
		return "claude.ai Bad:claudeai:invalid claude.ai Mail:claudeai:" + state + " claude.ai Slack:claudeai:" + state
	}
	for _, r := range []rule{
		{want: states("active")},
		{want: states("disabled"), env: []string{"ENABLE_CLAUDEAI_MCP_SERVERS=false"}},
		{want: states("disabled"), files: files{projectSettings: `{"disableClaudeAiConnectors":true}`, localSettings: `{"disableClaudeAiConnectors":false}`}},
		{want: states("denied"), files: files{enterpriseFile: ""}},
		{want: states("active"), files: files{enterpriseFile: "", managedSettings: `{"allowAllClaudeAiMcps":true}`}},
		{want: "claude.ai Bad:claudeai:invalid claude.ai Mail:claudeai:denied claude.ai Slack:claudeai:duplicate s:user:active", files: files{
			stateFile: `{"mcpServers":{"s":{"type":"http","url":"https://s.example"}}}`, userSettings: `{"deniedMcpServers":[{"serverName":"claude.ai Mail"}]}`}},
	} {
		w := newWorld(t, r.files, r.env...)
		w.in.Connectors = &resolve.Config{Path: w.path("list.json"), Source: []byte(list)}
		w.expect(r.want)
	}
}
