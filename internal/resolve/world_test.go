package resolve_test

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve"
)

// The usual files of a world.
const (
	stateFile       = "home/.claude.json"
	userSettings    = "home/.claude/settings.json"
	projectFile     = "project/.mcp.json"
	projectSettings = "project/.claude/settings.json"
	localSettings   = "project/.claude/settings.local.json"
	managedSettings = "managed/managed-settings.json"
	enterpriseFile  = "managed/managed-mcp.json"
	gitFolder       = "project/.git/HEAD"

	trusted    = `{"projects":{"@ROOT@/project":{"hasTrustDialogAccepted":true}}}`
	approveAll = `{"enableAllProjectMcpServers":true}`
)

type files = map[string]string

// world is a machine in a temporary folder, which its files and variables call @ROOT@.
type world struct {
	*testing.T
	root string
	in   resolve.Input
}

func newWorld(t *testing.T, content files, environ ...string) *world {
	t.Helper()
	root, err := filepath.EvalSymlinks(t.TempDir())
	w := &world{T: t, root: root}
	w.must(err)
	w.in = resolve.Input{
		ManagedDir: w.path("managed"), Environ: []string{"HOME=" + w.path("home"), "USERPROFILE=" + w.path("home")},
		Dirs: disk.Dirs{Data: disk.Dir(w.path("state")), Cache: disk.Dir(w.path("cache"))},
	}
	w.setenv(environ...)
	w.chdir("project")
	for name, text := range content {
		w.write(name, text)
	}
	return w
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) path(name string) string { return filepath.Join(w.root, name) }

func (w *world) rooted(text string) string {
	return strings.ReplaceAll(text, "@ROOT@", filepath.ToSlash(w.root))
}

func (w *world) setenv(environ ...string) {
	for _, word := range environ {
		w.in.Environ = append(w.in.Environ, w.rooted(word))
	}
}

func (w *world) chdir(name string) {
	w.in.WorkDir = w.path(cmp.Or(name, "project"))
	w.must(os.MkdirAll(w.in.WorkDir, 0o755))
}

func (w *world) write(name, text string) {
	w.must(os.MkdirAll(filepath.Dir(w.path(name)), 0o755))
	w.must(os.WriteFile(w.path(name), []byte(w.rooted(text)), 0o644))
}

// name adds a file to --config.
func (w *world) name(file string) {
	source, err := os.ReadFile(w.path(file))
	w.must(err)
	w.in.Configs = append(w.in.Configs, resolve.Config{Path: w.path(file), Source: source})
}

// pipe makes the world the next stage of a pipeline, after replacing pairs of texts in the records.
func (w *world) pipe(edits ...string) string {
	w.Helper()
	records := string(rawjson.MustMarshal(w.resolve().Records))
	w.in.Configs = []resolve.Config{{Path: resolve.Stdin, Source: []byte(strings.NewReplacer(edits...).Replace(records))}}
	w.in.PluginDirs, w.in.Set, w.in.SetEnv, w.in.SDKServers, w.in.IDE, w.in.Connectors = nil, nil, nil, nil, false, nil
	return records
}

func (w *world) gate() *resolve.Gate {
	w.Helper()
	gate, err := resolve.Open(w.in)
	w.must(err)
	return gate
}

func (w *world) tryResolve() (*resolve.Resolution, error) {
	gate, err := resolve.Open(w.in)
	if err != nil {
		return nil, err
	}
	return gate.Resolve()
}

func (w *world) resolve() *resolve.Resolution {
	w.Helper()
	resolution, err := w.tryResolve()
	w.must(err)
	return resolution
}

func (w *world) admit(name string) *resolve.Target {
	w.Helper()
	target, err := w.resolve().Admit(name)
	w.must(err)
	return target
}

func (w *world) decide(name string, approve bool) {
	w.Helper()
	_, err := w.resolve().Decide(w.Context(), []string{name}, approve)
	w.must(err)
}

// expect compares the records, each written as name:scope:state, with /hostState if it has one.
func (w *world) expect(want string) {
	w.Helper()
	var got []string
	records := w.resolve().Records
	for _, r := range records {
		got = append(got, strings.TrimSuffix(r.Name+":"+string(r.Scope)+":"+string(r.State)+"/"+string(r.HostState), "/"))
	}
	if strings.Join(got, " ") != want {
		w.Errorf("got  %s\nwant %s\n%s", strings.Join(got, " "), want, rawjson.MustMarshal(records))
	}
}

func (w *world) expectFault(err error, kind fault.Kind, code string) {
	w.Helper()
	if err == nil {
		w.Fatalf("no error, want %s", code)
	}
	if got := fault.From(err); got.Kind != kind || got.Code != code {
		w.Errorf("got exit %d, %s: %v; want exit %d, %s", got.Kind, got.Code, err, kind, code)
	}
}

func (w *world) expectRefusal(name string, kind fault.Kind, code string) {
	w.Helper()
	_, err := w.resolve().Admit(name)
	w.expectFault(err, kind, code)
}

// stdio returns an object of servers, each of which runs a command of its own name.
func stdio(names ...string) string {
	var members []string
	for _, name := range names {
		members = append(members, `"`+name+`":{"command":"`+name+`"}`)
	}
	return "{" + strings.Join(members, ",") + "}"
}

func serversFile(names ...string) string { return `{"mcpServers":` + stdio(names...) + `}` }

// withPlugin adds the plugin p, installed and enabled, with those servers. Further user settings start with a comma.
func withPlugin(content files, servers, moreSettings string) files {
	const plugins = "home/.claude/plugins/"
	content[userSettings] = `{"enabledPlugins":{"p@m":true}` + moreSettings + `}`
	content[plugins+"installed_plugins.json"] = `{"version":2,"plugins":{"p@m":[{"scope":"user","installPath":"@ROOT@/p"}]}}`
	content[plugins+"known_marketplaces.json"] = `{"m":{"source":{"source":"git","url":"https://git.example/m"},"installLocation":"@ROOT@/m"}}`
	content["m/.claude-plugin/marketplace.json"] = `{"name":"m","owner":{"name":"o"},"plugins":[{"name":"p","source":"./p"}]}`
	content["p/.claude-plugin/plugin.json"] = `{"name":"p"}`
	content["p/.mcp.json"] = servers
	return content
}
