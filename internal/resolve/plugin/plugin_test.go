package plugin

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/settings"
)

// files maps paths to contents, in which @ROOT@ is the folder that holds them all.
type files map[string]string

const (
	installedFile = "home/plugins/installed_plugins.json"
	knownFile     = "home/plugins/known_marketplaces.json"
	catalogFile   = "mkt/" + CatalogPath
	manifestFile  = "cache/p/" + ManifestPath
	serversFile   = "cache/p/.mcp.json"
	declaration   = `"type":"string","title":"t","description":"d"`
)

// layOut installs and enables one plugin, changed by more. An empty content removes a file, and the
// files user, project and managed are settings.
func layOut(tb testing.TB, more files) (h *Host, root string) {
	tb.Helper()
	root = filepath.ToSlash(tb.TempDir())
	all := files{
		installedFile: `{"version":2,"plugins":{"p@m":[{"scope":"user","installPath":"@ROOT@/cache/p","version":"1.0.0"}]}}`,
		knownFile:     `{"m":{"source":{"source":"github","repo":"acme/plugins"},"installLocation":"@ROOT@/mkt"}}`,
		catalogFile:   `{"name":"m","plugins":[{"name":"p","source":"./p"},{"name":"q","source":"./q"}]}`,
		manifestFile:  `{"name":"p"}`,
		serversFile:   `{"s":{"command":"c"}}`,
		"user":        `{"enabledPlugins":{"p@m":true}}`,
	}
	maps.Copy(all, more)
	h = &Host{Home: root + "/me", ConfigDir: root + "/home", WorkDir: root + "/work", Project: root + "/work", Cache: disk.Dir(root + "/ours")}
	for path, content := range all {
		all[path] = strings.ReplaceAll(content, "@ROOT@", root)
		if content == "" {
			continue
		}
		_ = os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o700)
		if err := os.WriteFile(filepath.Join(root, path), []byte(all[path]), 0o600); err != nil {
			tb.Fatal(err)
		}
	}
	for _, name := range []string{"user", "project", "managed", "managed drop-in"} {
		doc, err := document.Parse(name, []byte(all[name]), document.Strict)
		if err != nil {
			tb.Fatal(err)
		}
		h.Settings = append(h.Settings, settings.File{Document: doc, Level: settings.Level(strings.Fields(name)[0])})
	}
	return h, root
}

// outcome gives each plugin's state and each server's command line, or "!" for one that is dropped.
func outcome(all []*Plugin, root string) string {
	var words []string
	for _, p := range all {
		words = append(words, p.ID+" "+string(p.State))
		for _, s := range p.Servers {
			line := strings.Join(s.Entry.Argv(), " ")
			if s.Invalid != "" {
				line = "!"
			}
			words = append(words, s.Name+"="+strings.ReplaceAll(filepath.ToSlash(line), root, ""))
		}
	}
	return strings.Join(words, "; ")
}

func TestWhichPluginsLoad(t *testing.T) {
	const loads, voided = "p@m enabled; plugin:p:s=c", "p@m invalid; plugin:p:s=!"
	const directory = `{"source":"directory","path":"@ROOT@/mkt"}`
	const inPlace = `{"s":{"command":"${CLAUDE_PLUGIN_ROOT}"}}`
	extra := `{"enabledPlugins":{"p@m":true},"extraKnownMarketplaces":{"m":{"source":` + directory + `}}}`
	withQ := func(manifest, q string) files {
		return files{
			knownFile: `{"m":{"source":` + directory + `,"installLocation":"@ROOT@/mkt"}}`, "user": `{"enabledPlugins":{"p@m":true,"q@m":true}}`,
			"mkt/p/" + ManifestPath: manifest, "mkt/q/" + ManifestPath: q,
		}
	}
	skill := func(dir string, more files) files {
		more[dir+"/skills/folder/"+ManifestPath], more[installedFile] = `{"name":"k","mcpServers":{"s":{"command":"k"}}}`, ""
		if more["user"] == "" {
			more["user"] = "{}"
		}
		return more
	}
	for name, c := range map[string]struct {
		files   files
		trusted bool
		want    string
	}{
		"installed":               {want: loads},
		"no entry means off":      {files: files{"user": "{}", manifestFile: `{"name":"p","defaultEnabled":true}`}, want: "p@m disabled"},
		"untrusted project is on": {files: files{"user": "{}", "project": `{"enabledPlugins":{"p@m":true}}`}, want: loads},
		"highest file decides":    {files: files{"managed": `{"enabledPlugins":{"p@m":false}}`}, want: "p@m disabled"},
		"version 1":               {files: files{installedFile: `{"version":1,"plugins":{"p@m":{"installPath":"@ROOT@/cache/p"}}}`}, want: loads},
		"first record that applies": {files: files{installedFile: `{"plugins":{"p@m":[{"scope":"project","projectPath":"/else","installPath":"/no"},
			{"scope":"local","projectPath":"@ROOT@/work","installPath":"@ROOT@/cache/p"},{"scope":"user","installPath":"/no"}]}}`}, want: loads},
		"another project's":   {files: files{installedFile: `{"plugins":{"p@m":[{"scope":"project","projectPath":"/else","installPath":"@ROOT@/cache/p"}]}}`}, want: "p@m missing"},
		"unknown marketplace": {files: files{knownFile: ""}, want: "p@m missing"},
		"no catalog":          {files: files{catalogFile: ""}, want: "p@m missing"},
		"not listed":          {files: files{catalogFile: `{"plugins":[]}`}, want: "p@m missing"},
		"folder gone":         {files: files{manifestFile: "", serversFile: ""}, want: "p@m missing"},
		"directory in place": {files: files{knownFile: `{"m":{"source":` + directory + `,"installLocation":"@ROOT@/mkt"}}`, "mkt/p/.mcp.json": inPlace},
			want: "p@m enabled; plugin:p:s=/mkt/p"},
		"extra, trusted": {files: files{knownFile: "", installedFile: "", "user": "{}", "project": extra, "mkt/p/.mcp.json": inPlace}, trusted: true,
			want: "p@m enabled; plugin:p:s=/mkt/p"},
		"extra, untrusted":    {files: files{knownFile: "", installedFile: "", "user": "{}", "project": extra, "mkt/p/.mcp.json": inPlace}, want: "p@m missing"},
		"blocked marketplace": {files: files{"managed": `{"blockedMarketplaces":[{"source":"git","url":"git@github.com:Acme/plugins.git"}]}`}, want: "p@m blocked"},
		"empty allowlist":     {files: files{"managed": `{"strictKnownMarketplaces":[]}`}, want: "p@m blocked"},
		"allowed owner":       {files: files{"managed": `{"strictKnownMarketplaces":[{"source":"github","repo":"acme/*"}]}`}, want: loads},
		"allowed host":        {files: files{"managed": `{"strictKnownMarketplaces":[{"source":"hostPattern","hostPattern":"^github\\.com$"}]}`}, want: loads},
		"allowed other ref":   {files: files{"managed": `{"strictKnownMarketplaces":[{"source":"github","repo":"acme/plugins","ref":"v2"}]}`}, want: "p@m blocked"},
		"only managed blocks": {files: files{"project": `{"strictKnownMarketplaces":[]}`}, want: loads},

		"manifest's name":            {files: files{manifestFile: `{"name":"other"}`}, want: "p@m enabled; plugin:other:s=c"},
		"catalog without a manifest": {files: files{manifestFile: "", catalogFile: `{"plugins":[{"name":"p","mcpServers":{"t":{"command":"t"}}}]}`}, want: loads + "; plugin:p:t=t"},
		"catalog beside a manifest":  {files: files{catalogFile: `{"plugins":[{"name":"p","mcpServers":{"t":{"command":"t"}}}]}`}, want: loads},
		"wrapper hides siblings":     {files: files{serversFile: `{"t":{"command":"t"},"mcpServers":{"s":{"command":"c"}}}`}, want: loads},
		"reserved key":               {files: files{serversFile: `{"workspace":{"command":"c"}}`}, want: "p@m enabled; plugin:p:workspace=c"},
		"mark on servers":            {files: files{serversFile: "\ufeff" + `{"s":{"command":"c"}}`}, want: "p@m enabled"},
		"mark on manifest":           {files: files{manifestFile: "\ufeff" + `{"name":"p"}`}, want: loads},
		"bad entry replaces nothing": {files: files{manifestFile: `{"name":"p","mcpServers":"./x.json"}`, "cache/p/x.json": `{"s":{"command":1}}`}, want: loads + "; plugin:p:s=!"},
		"missing file":               {files: files{manifestFile: `{"name":"p","mcpServers":["./x.json","./x.mcpb"]}`}, want: loads},
		"names its own file":         {files: files{manifestFile: `{"name":"p","mcpServers":"./.mcp.json"}`}, want: loads},
		"unparsable manifest":        {files: files{manifestFile: `{"name":"p",}`}, want: voided},
		"nameless manifest":          {files: files{manifestFile: `{}`}, want: voided},
		"option with only a type":    {files: files{manifestFile: `{"name":"p","userConfig":{"k":{"type":"string"}}}`}, want: voided},
		"wrongly typed field":        {files: files{manifestFile: `{"name":"p","keywords":"x"}`}, want: voided},
		"unknown field":              {files: files{manifestFile: `{"name":"p","engines":1,"metadata":2}`}, want: loads},
		"unmet dependency":           {files: files{manifestFile: `{"name":"p","dependencies":["q"]}`}, want: voided},
		"met dependency":             {files: withQ(`{"name":"p","dependencies":[{"name":"q","version":"^2.1"}]}`, `{"name":"q","version":"2.3.0"}`), want: "p@m enabled; q@m enabled"},
		"dependency too old":         {files: withQ(`{"name":"p","dependencies":[{"name":"q","version":"^2.1"}]}`, `{"name":"q","version":"2.0.0"}`), want: "p@m invalid; q@m enabled"},
		"dependency's dependency":    {files: withQ(`{"name":"p","dependencies":["q"]}`, `{"name":"q","dependencies":["r"]}`), want: "p@m invalid; q@m invalid"},

		"personal skill":          {files: skill("home", files{}), want: "k@skills-dir enabled; plugin:k:s=k"},
		"skill switched off":      {files: skill("home", files{"user": `{"enabledPlugins":{"k@skills-dir":false}}`}), want: "k@skills-dir disabled"},
		"skill under a lock":      {files: skill("home", files{"managed": `{"strictKnownMarketplaces":[]}`}), want: "k@skills-dir blocked"},
		"project skill":           {files: skill("work/.claude", files{}), trusted: true, want: "k@skills-dir enabled; plugin:k:s=k"},
		"untrusted project skill": {files: skill("work/.claude", files{}), want: "k@skills-dir disabled"},

		"option ranks": {files: files{
			manifestFile: `{"name":"p","userConfig":{"a":{` + declaration + `},"b":{` + declaration + `},"c":{` + declaration + `}},"channels":[{"server":"s"}]}`,
			serversFile:  `{"s":{"command":"${user_config.a}${user_config.b}${user_config.c}"},"t":{"command":"${user_config.a}"}}`,
			"user": `{"enabledPlugins":{"p@m":true},"pluginConfigs":{"p@m":{"options":{"a":"u","b":"u","c":"u"},
				"mcpServers":{"s":{"a":"channel"},"t":{"a":"no channel"}}}}}`,
			"project": `{"pluginConfigs":{"p@m":{"options":{"c":"repo"}}}}`,
			"managed": `{"pluginConfigs":{"p@m":{"options":{"a":"m","b":"m"}}}}`,
		}, want: "p@m enabled; plugin:p:s=channelmu; plugin:p:t=m"},
		"option with a fallback": {files: files{
			manifestFile: `{"name":"p","userConfig":{"a":{` + declaration + `,"default":"x"}}}`,
			serversFile:  `{"s":{"command":"${user_config.a:-d}"},"t":{"command":"${V:-${user_config.a}}"}}`,
		}, want: "p@m enabled; plugin:p:s=!; plugin:p:t=${V:-x}"},
	} {
		t.Run(name, func(t *testing.T) {
			h, root := layOut(t, c.files)
			h.Trusted = c.trusted
			all, problems, err := h.Load(nil)
			if got := outcome(all, root); got != c.want || err != nil || problems != nil {
				t.Fatalf("got %q, %v, %v\nwant %q", got, problems, err, c.want)
			}
			if p := all[0]; (p.Reason == "") != (p.State == Enabled) || p.NeedsApproval != strings.Contains(name, "project skill") {
				t.Errorf("%+v", p)
			}
		})
	}
}

func TestFolderReplacesInstalledUnlessManaged(t *testing.T) {
	local := files{"dev/" + ManifestPath: `{"name":"p","mcpServers":{"s":{"command":"dev"}}}`, "managed drop-in": `{"disableSideloadFlags":"wrongly typed"}`}
	for managed, want := range map[string]string{
		`{}`:                              "p@inline enabled; plugin:p:s=dev; p@m disabled",
		`{"enabledPlugins":{"p@m":true}}`: "p@inline blocked; p@m enabled; plugin:p:s=c",
		`{"disableSideloadFlags":true}`:   "",
	} {
		local["managed"] = managed
		h, root := layOut(t, local)
		all, _, err := h.Load([]string{"../dev"})
		if got := outcome(all, root); got != want || (want == "") != fault.HasCode(err, "denied") {
			t.Errorf("%s: got %q, %v", managed, got, err)
		}
	}
}

func TestAnOptionReachesOnePlugin(t *testing.T) {
	const servers = `"mcpServers":{"s":{"command":"x${user_config.k}"}},"userConfig":{"k":{` + declaration + `}}}`
	h, root := layOut(t, files{manifestFile: `{"name":"p",` + servers, "a/" + ManifestPath: `{"name":"a",` + servers, "b/" + ManifestPath: `{"name":"b",` + servers})
	h.Options = []Option{{Key: "k", Value: "1"}}
	if all, _, _ := h.Load([]string{"../a"}); outcome(all, root) != "a@inline enabled; plugin:a:s=x1; p@m enabled; plugin:p:s=x" {
		t.Error(outcome(all, root))
	}
	if _, _, err := h.Load([]string{"../a", "../b"}); !fault.HasCode(err, "bad_option") {
		t.Errorf("two takers: %v", err)
	}
	h.Options = []Option{{Key: "p:k", Value: "1"}}
	if all, _, _ := h.Load([]string{"../a"}); outcome(all, root) != "a@inline enabled; plugin:a:s=x; p@m enabled; plugin:p:s=x1" {
		t.Error(outcome(all, root))
	}
}

func TestProblemsHaveRulesAndPlaces(t *testing.T) {
	h, root := layOut(t, files{
		manifestFile: `{"name":"p","mcpServers":["./gone.json","./../out.json","https://a.example/b.mcpb?key=1"],
"userConfig":{"token":{` + declaration + `}}}`,
		serversFile: `{"s":{"command":"${user_config.tokn}"},
"h":{"type":"http","url":"https://a.example","headersHelper":"x ${user_config.token}"}}`,
		"idle/" + ManifestPath:   `{"name":"idle","userConfig":{"idle":{` + declaration + `},"told":{` + declaration + `}},"channels":[{"server":"none"}]}`,
		"idle/skills/s/SKILL.md": "${user_config.told}",
	})
	var got []string
	for _, dir := range []string{"cache/p", "idle"} {
		p, err := h.Open(filepath.Join(root, dir))
		if err != nil {
			t.Fatal(err)
		}
		problems := append(p.Problems, p.Advice()...)
		for _, s := range p.Servers {
			problems = append(problems, s.Problems...)
		}
		for _, problem := range problems {
			got = append(got, fmt.Sprint(problem.Rule, " ", problem.Position.Line, ":", problem.Position.Column))
		}
	}
	want := "plugin-path 1:27, plugin-path 1:41, bundle-remote 1:57, user-config-undeclared 1:17, user-config-in-helper 2:62, user-config-unused 1:30, plugin-channel 1:163"
	if strings.Join(got, ", ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, ", "), want)
	}
}

func TestVersionRanges(t *testing.T) {
	for ranges, versions := range map[string][2]string{
		"~2.1.0":           {"2.1.0 2.1.9", "2.0.9 2.2.0 2.1.5-beta"},
		"^2.0":             {"2.0.0 2.9.9 abc123", "1.9.9 3.0.0"},
		"^0.2.3":           {"0.2.4", "0.3.0"},
		"^2.0.0-0":         {"2.0.0-beta.1 2.1.0", "3.0.0"},
		">= 1.4 <2":        {"1.4.0 1.9.0", "1.3.9 2.0.0"},
		">1.4":             {"1.5.0", "1.4.9"},
		"=2.1.0 || 3.x":    {"2.1.0 3.4.5", "2.1.1 4.0.0"},
		"1.2.3 - 2.3":      {"1.2.3 2.3.9", "1.2.2 2.4.0"},
		"*":                {"0.0.1", "1.0.0-rc"},
		"latest and great": {"", "1.0.0"},
	} {
		for i, want := range []bool{true, false} {
			for version := range strings.FieldsSeq(versions[i]) {
				if satisfies(version, ranges) != want {
					t.Errorf("%s in %s is not %v", version, ranges, want)
				}
			}
		}
	}
}

func BenchmarkLoadTwenty(b *testing.B) {
	var records, listings, enabled []string
	more := files{}
	for i := range 20 {
		name := fmt.Sprint("p", i)
		records = append(records, fmt.Sprintf(`"%s@m":[{"scope":"user","installPath":"@ROOT@/cache/%[1]s"}]`, name))
		enabled = append(enabled, fmt.Sprintf(`"%s@m":true`, name))
		more["cache/"+name+"/"+ManifestPath] = `{"name":"` + name + `","version":"1.0.0","userConfig":{"k":{` + declaration + `}}}`
		more["cache/"+name+"/.mcp.json"] = `{"s":{"command":"${CLAUDE_PLUGIN_ROOT}/run","args":["${user_config.k}"],"env":{"A":"${A}"}}}`
	}
	for i := range 280 {
		listings = append(listings, fmt.Sprintf(`{"name":"p%d","description":%q,"author":{"name":"a"},"source":{"source":"url","url":"https://a.example/p.git"}}`, i, strings.Repeat("words ", 70)))
	}
	more[installedFile] = `{"version":2,"plugins":{` + strings.Join(records, ",") + `}}`
	more[catalogFile] = `{"plugins":[` + strings.Join(listings, ",") + `]}`
	more["user"] = `{"enabledPlugins":{` + strings.Join(enabled, ",") + `}}`
	h, _ := layOut(b, more)
	b.ReportAllocs()
	for b.Loop() {
		if all, _, _ := h.Load(nil); len(all[19].Servers) != 1 {
			b.Fatal(all[19].Reason)
		}
	}
}
