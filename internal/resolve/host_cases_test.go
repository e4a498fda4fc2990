package resolve_test

import (
	"os"
	"slices"
	"testing"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve"
)

type activeServer struct {
	Scope   resolve.Scope `json:"scope"`
	Command string        `json:"command,omitempty"`
	Args    []string      `json:"args,omitempty"`
	URL     string        `json:"url,omitempty"`
}

type outcome struct {
	Active  map[string]activeServer `json:"active"`
	Pending []string                `json:"pending"`
}

// TestHostCases replays layouts of files whose outcome was recorded from Claude Code 2.1.358.
func TestHostCases(t *testing.T) {
	var cases []struct {
		Name   string            `json:"name"`
		Why    string            `json:"why"`
		Files  files             `json:"files"`
		Env    map[string]string `json:"env"`
		Cwd    string            `json:"cwd"`
		Git    bool              `json:"git"`
		Expect outcome           `json:"expect"`
	}
	text, err := os.ReadFile("testdata/host-cases.json")
	if err == nil {
		err = rawjson.Unmarshal(text, &cases)
	}
	if err != nil || len(cases) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			w := newWorld(t, c.Files)
			w.chdir(c.Cwd)
			for name, value := range c.Env {
				w.setenv(name + "=" + value)
			}
			if c.Git {
				w.write(gitFolder, "")
			}
			w.in.ShowSecrets = true
			got := outcome{Active: map[string]activeServer{}}
			for _, r := range w.resolve().Records {
				switch {
				case r.HostState != "":
					t.Errorf("%s is %s, but claims that the host has it %s", r.Name, r.State, r.HostState)
				case r.State == resolve.Active:
					got.Active[r.Name] = activeServer{r.Scope, r.Config.Command, r.Config.Args, r.Config.URL}
				case r.State == resolve.Pending:
					got.Pending = append(got.Pending, r.Name)
				}
			}
			slices.Sort(c.Expect.Pending)
			if got, want := string(rawjson.MustMarshal(got)), w.rooted(string(rawjson.MustMarshal(c.Expect))); got != want {
				t.Errorf("%s\ngot  %s\nwant %s", c.Why, got, want)
			}
		})
	}
}
