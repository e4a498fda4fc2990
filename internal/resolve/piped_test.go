package resolve_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve"
)

const (
	password      = "hunter2-hunter2"
	secretServers = `{"a":{"command":"x","args":["--port","80","${INNER}"],"env":{"K":"${TOKEN}"}}}`
)

func TestSecretsReachTheNextStageWithoutCrossingThePipe(t *testing.T) {
	file := `{"mcpServers":` + secretServers + `}`
	for name, setUp := range map[string]func(*world){
		"user":       func(w *world) { w.write(stateFile, file) },
		"local":      func(w *world) { w.write(stateFile, inProject(`"mcpServers":`+secretServers)) },
		"project":    func(w *world) { w.write(projectFile, file); w.decide("a", true) },
		"enterprise": func(w *world) { w.write(enterpriseFile, file) },
		"named":      func(w *world) { w.write("x.json", file); w.name("x.json") },
		"yaml":       func(w *world) { w.write("x.yaml", "mcpServers: "+secretServers); w.name("x.yaml") },
		"plugin":     func(w *world) { w.write("p/.mcp.json", file); w.in.PluginDirs = []string{w.path("p")} },
		"input": func(w *world) {
			w.write(".vscode/mcp.json", `{"servers":`+strings.NewReplacer("${TOKEN}", "${input:k}", "${INNER}", "${env:INNER}").Replace(secretServers)+`}`)
			w.name(".vscode/mcp.json")
			w.in.SetEnv = []string{"k=TOKEN"}
		},
	} {
		for _, nextDir := range []string{"project", "elsewhere"} {
			t.Run(name+" to "+nextDir, func(t *testing.T) {
				w := newWorld(t, nil, "TOKEN="+password, "INNER=${HOME}")
				setUp(w)
				for range 2 {
					if records := w.pipe(); strings.Contains(records, password) || !strings.Contains(records, `"masked":["/env/K"]`) {
						t.Fatal(records)
					}
					w.chdir(nextDir)
				}
				if e := w.admit(w.resolve().Names()[0]).Entry(); e.Env["K"] != password || e.Args[2] != "${HOME}" {
					t.Errorf("got %+v", e)
				}
			})
		}
	}
}

func TestAMaskIsNeverSent(t *testing.T) {
	for name, spoil := range map[string]func(*world){
		"the record is edited":       func(w *world) { w.pipe(`"80"`, `"81"`) },
		"and its list of masks, too": func(w *world) { w.pipe(`"80"`, `"81"`, `"masked":["/env/K"],`, "") },
		"its origin is taken out":    func(w *world) { w.pipe(`"origin"`, `"other"`) },
		"the file is edited":         func(w *world) { w.pipe(); w.write(stateFile, serversFile("a")) },
		"the file is gone":           func(w *world) { w.pipe(); w.must(os.Remove(w.path(stateFile))) },
		"the environment differs":    func(w *world) { w.pipe(); w.setenv("INNER=other") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, files{stateFile: `{"mcpServers":` + secretServers + `}`}, "TOKEN="+password, "INNER=i")
			spoil(w)
			w.expectRefusal("a", fault.BadFile, "stale_record")
		})
	}
}

func TestAnEditedRecordWithoutMasksRunsAsWritten(t *testing.T) {
	w := newWorld(t, files{stateFile: `{"mcpServers":{"a":{"command":"x","args":["old"]}}}`})
	w.pipe(`"old"`, `"${HOME}"`)
	w.expect("a:dynamic:active")
	if args := w.admit("a").Entry().Args; !slices.Equal(args, []string{"${HOME}"}) {
		t.Error(args)
	}
}

func TestWhatARecordClaimsGrantsNothing(t *testing.T) {
	const allowNone = `{"allowedMcpServers":[]}`
	activate := []string{`"pending"`, `"active"`, `"rejected"`, `"active"`, `"denied"`, `"active"`, `"disabled"`, `"active"`}
	a := serversFile("a")
	for name, c := range map[string]struct {
		files files
		edits []string
		want  string
	}{
		"a true enterprise record":    {files{enterpriseFile: a, managedSettings: allowNone}, nil, "a:enterprise:active"},
		"one with another command":    {files{enterpriseFile: a}, []string{`"command":"a"`, `"command":"b"`}, "a:dynamic:denied"},
		"a claim to be enterprise":    {files{stateFile: a, managedSettings: allowNone}, append(activate, `"user"`, `"enterprise"`), "a:dynamic:denied"},
		"a claim to be a plugin":      {files{stateFile: a, managedSettings: `{"strictPluginOnlyCustomization":true}`}, append(activate, `"scope":"user"`, `"scope":"dynamic","plugin":"p@m"`), "a:dynamic:denied"},
		"a pending record stays":      {files{projectFile: a}, nil, "a:project:pending"},
		"a claim to be approved":      {files{projectFile: a}, activate, "a:project:pending"},
		"a claim to be unrejected":    {files{projectFile: a, userSettings: `{"disabledMcpjsonServers":["a"]}`}, append(activate, `:"project"`, `:"dynamic"`), "a:dynamic:rejected/active"},
		"a claim to be switched on":   {files{stateFile: inProject(`"disabledMcpServers":["a"],"mcpServers":` + stdio("a"))}, append(activate, `"local"`, `"user"`), "a:dynamic:disabled"},
		"a state that does not exist": {files{stateFile: a}, []string{`"active"`, `"golden"`}, "a:user:invalid"},
		"losers stay losers":          {files{stateFile: a, projectFile: a, userSettings: approveAll}, nil, "a:project:active a:user:shadowed"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, c.files)
			w.pipe(c.edits...)
			w.expect(c.want)
		})
	}
}

func TestRecordsPassThroughAStageUnchanged(t *testing.T) {
	w := newWorld(t, withPlugin(files{
		stateFile: `{"mcpServers":` + secretServers + `}`, projectFile: `{"mcpServers":{"a":{"command":"p"},"b":{"url":"x","headers":{"H":"h"}},"c":{"command":"c"}}}`,
	}, `{"s":{"command":"${CLAUDE_PLUGIN_ROOT}/s"}}`, ""), "TOKEN="+password)
	w.decide("c", true)
	if first, second := w.pipe(), w.pipe(); first != second {
		t.Errorf("before %s\nafter  %s", first, second)
	}
}

func TestFormsOfPipedRecords(t *testing.T) {
	const record = `{"name":"%s","config":{"command":"x"}}`
	for _, form := range []string{"[" + record + "," + record + "]", record + "\n" + record + "\n", "[" + record + "]\n[" + record + "]", "- " + record + "\n- " + record} {
		w := newWorld(t, nil)
		w.in.Configs = []resolve.Config{{Path: resolve.Stdin, Source: fmt.Appendf(nil, form, "a", "b")}}
		w.expect("a:dynamic:active b:dynamic:active")
	}
	for _, text := range []string{"", `["a"]`, `[{"name":"a"}]`, `{"a":{"command":"x"}}`} {
		w := newWorld(t, nil)
		w.in.Configs = []resolve.Config{{Path: resolve.Stdin, Source: []byte(text)}}
		_, err := w.tryResolve()
		w.expectFault(err, fault.BadFile, "invalid_file")
	}
}

func TestTheEditorIsFoundAndPiped(t *testing.T) {
	lock := func(pid int, folder, transport string) string {
		return fmt.Sprintf(`{"pid":%d,"workspaceFolders":["@ROOT@/%s"],"transport":%q,"authToken":%q}`, pid, folder, transport, password)
	}
	const locks, gone = "home/.claude/ide/", 1<<31 - 2
	w := newWorld(t, files{
		locks + "1.lock": lock(gone, "project", "ws"), locks + "2.lock": lock(os.Getpid(), "proj", "ws"), "proj/x": "", locks + "3.lock": "{", locks + "evil.example.lock": lock(os.Getpid(), "project", "ws"),
	})
	w.in.IDE = true
	_, err := w.tryResolve()
	w.expectFault(err, fault.Unreachable, "no_ide")

	w.write(locks+"4.lock", lock(os.Getpid(), "", ""))
	if e := w.admit("ide").Entry(); e.Type != "sse-ide" || e.URL != "http://127.0.0.1:4/sse" {
		t.Errorf("got %+v", e)
	}
	w.write(locks+"5.lock", lock(os.Getpid(), "project", "ws"))
	w.in.SDKServers = []string{"own"}
	if records := w.pipe(); strings.Contains(records, password) {
		t.Error(records)
	}
	want := `{"type":"ws-ide","url":"ws://127.0.0.1:5/","headers":{"x-claude-code-ide-authorization":"` + password + `"}}`
	if got := string(rawjson.MustMarshal(w.admit("ide").Entry())); got != want || w.admit("own").Entry().Type != "sdk" {
		t.Error(got)
	}
}
