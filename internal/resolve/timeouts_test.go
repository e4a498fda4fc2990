package resolve_test

import (
	"testing"
	"time"
)

func TestTimeoutsAreReadAsTheHostReadsThem(t *testing.T) {
	const unset = 30 * time.Second
	for text, want := range map[string]time.Duration{
		`"2000"`: 2 * time.Second, `2000`: 2 * time.Second, `" 2e3 "`: 2 * time.Second, `"64_000"`: 64 * time.Second,
		`""`: unset, `"0"`: unset, `"-5"`: unset, `"soon"`: unset, `"NaN"`: unset, `"1e30"`: 1 << 40 * time.Millisecond,
	} {
		w := newWorld(t, files{stateFile: serversFile("a"), userSettings: `{"env":{"MCP_TIMEOUT":` + text + `}}`})
		if got := w.admit("a").StartupTimeout(); got != want {
			t.Errorf("MCP_TIMEOUT=%s gives %s, want %s", text, got, want)
		}
	}
}

func TestAProjectSetsTimeoutsOnlyOnceTrusted(t *testing.T) {
	const limit = `{"env":{"MCP_TOOL_TIMEOUT":"5000"}}`
	for trusted, want := range map[string]time.Duration{"false": 0, "true": 5 * time.Second} {
		state := `{"mcpServers":` + stdio("a") + `,"projects":{"@ROOT@/project":{"hasTrustDialogAccepted":` + trusted + `}}}`
		if got := newWorld(t, files{stateFile: state, projectSettings: limit}).admit("a").ToolTimeout(); got != want {
			t.Errorf("with trust %s the limit is %s, want %s", trusted, got, want)
		}
	}
}
