package resolve_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"mcpbus/internal/base/fault"
)

func TestAnApprovalIsPinnedToTheEntryAndItsFile(t *testing.T) {
	const written = `{"mcpServers":{"a":{"command":"x","env":{"A":"${A}","B":"b"}}}}`
	w := newWorld(t, files{gitFolder: "", projectFile: written}, "A=1")
	w.expectRefusal("a", fault.Blocked, "server_pending")
	w.decide("a", true)
	w.expect("a:project:active/pending")

	w.setenv("A=2")
	w.write(projectFile, `{"mcpServers": {"a": {"env": {"B": "b", "A": "${A}"}, "command": "x"}}}`)
	w.expect("a:project:active/pending")

	w.write(projectFile, `{"mcpServers":{"a":{"command":"x","env":{"A":"${A}","B":"edited"}}}}`)
	w.expect("a:project:pending")

	w.write(projectFile, written)
	w.write("project/sub/.mcp.json", written)
	w.chdir("project/sub")
	if record := w.admit("a").Record(); record.Source != w.path(projectFile) {
		t.Errorf("the approval passed to %s", record.Source)
	}
	w.decide("a", true)
	if record := w.admit("a").Record(); record.Source != w.path("project/sub/.mcp.json") {
		t.Errorf("approving again chose %s", record.Source)
	}
}

func TestAMaskHidesNoLoaderFromAReviewer(t *testing.T) {
	w := newWorld(t, files{projectFile: `{"mcpServers":{"a":{"command":"x","env":{"NODE_OPTIONS":"--require ./x","TOKEN":"t","HOME":"/h"}}}}`})
	w.pipe()
	if warnings := w.resolve().Records[0].Warnings; len(warnings) != 1 || !strings.HasPrefix(warnings[0], "env.NODE_OPTIONS can change what runs") {
		t.Error(warnings)
	}
}

func TestAnApprovalIsForOneProject(t *testing.T) {
	w := newWorld(t, files{".mcp.json": serversFile("a")})
	w.decide("a", true)
	w.chdir("other")
	w.expect("a:project:pending")
}

func TestARejectionOutlastsEditsAndNamingTheFile(t *testing.T) {
	w := newWorld(t, files{projectFile: serversFile("a"), userSettings: approveAll})
	w.decide("a", false)
	w.write(projectFile, `{"mcpServers":{"a":{"command":"edited"}}}`)
	w.expect("a:project:rejected/active")
	w.name(projectFile)
	w.chdir("elsewhere")
	w.expectRefusal("a", fault.Blocked, "server_rejected")

	w.in.Configs = nil
	w.chdir("project")
	w.decide("a", true)
	w.expect("a:project:active")
}

func TestWhatCannotBeDecided(t *testing.T) {
	w := newWorld(t, files{
		stateFile: serversFile("user"), projectFile: `{"mcpServers":{"broken":{},` + stdio("ok", "denied", "rejected")[1:] + `}`,
		userSettings: `{"deniedMcpServers":[{"serverName":"denied"}],"disabledMcpjsonServers":["rejected"]}`,
	})
	for name, want := range map[string]struct {
		kind fault.Kind
		code string
	}{
		"broken": {fault.BadFile, "server_invalid"}, "denied": {fault.Blocked, "server_denied"},
		"rejected": {fault.Blocked, "server_rejected"}, "typo": {fault.Usage, "unknown_server"},
	} {
		_, err := w.resolve().Decide(t.Context(), []string{"ok", name}, true)
		w.expectFault(err, want.kind, want.code)
	}
	w.expectRefusal("ok", fault.Blocked, "server_pending")
	_, err := w.resolve().Decide(t.Context(), []string{"user"}, false)
	w.expectFault(err, fault.Usage, "not_a_project_server")
}

func TestDecisionsAtOnceAreAllKept(t *testing.T) {
	var names []string
	for i := range 20 {
		names = append(names, fmt.Sprint("s", i))
	}
	w := newWorld(t, files{projectFile: serversFile(names...)})
	resolution := w.resolve()
	var group errgroup.Group
	for _, name := range names {
		group.Go(func() error {
			_, err := resolution.Decide(t.Context(), []string{name}, true)
			return err
		})
	}
	w.must(group.Wait())
	for _, name := range names {
		w.admit(name)
	}
}

func TestAStoreThatCannotBeReadIsNeverWrittenOver(t *testing.T) {
	const store = "state/approvals.json"
	for text, code := range map[string]string{`{"version":2,"decisions":{}}`: "newer_format", `{"version":1,`: "invalid_syntax", `[]`: "invalid_file"} {
		w := newWorld(t, files{projectFile: serversFile("a")})
		resolution := w.resolve()
		w.write(store, text)
		_, err := resolution.Decide(t.Context(), []string{"a"}, true)
		w.expectFault(err, fault.BadFile, code)
		_, err = w.tryResolve()
		w.expectFault(err, fault.BadFile, code)
		if now, _ := os.ReadFile(w.path(store)); string(now) != text {
			t.Errorf("the store became %s", now)
		}
	}
}
