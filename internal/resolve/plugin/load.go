package plugin

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/bundle"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/settings"
)

// Load returns every plugin in the host's order: those at the given paths, the installed ones, and those
// in skills folders. The problems are those of the host's own records of what is installed.
func (h *Host) Load(paths []string) (all []*Plugin, problems []entry.Problem, err error) {
	var named []*Plugin
	for _, path := range paths {
		p, err := h.sideload(path)
		if err != nil {
			return nil, nil, err
		}
		named = append(named, p)
	}
	all, problems = h.discover(distinct(named, func(p *Plugin) string { return p.Root }))
	if err := distribute(h.Options, all); err != nil {
		return nil, nil, err
	}
	for _, p := range all {
		p.fillServers()
	}
	return all, problems, nil
}

// discover reads the installed plugins, and returns them after the named ones, which replace their namesakes.
func (h *Host) discover(named []*Plugin) ([]*Plugin, []entry.Problem) {
	switches := h.toggles()
	installed, problems := h.installed(switches)
	inSkills := h.inSkillsFolders(switches)
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, p := range installed {
		if p.State == Enabled {
			group.Go(func() error { p.readInstalled(); return nil })
		}
	}
	_ = group.Wait()
	for _, p := range inSkills {
		if p.loads() {
			p.readDefinitions()
		}
	}
	others := slices.Concat(installed, inSkills)
	for _, local := range named {
		for _, p := range others {
			if p.loads() && local.loads() && !local.standalone && p.answersTo(local.Name) {
				p.unload(Disabled, "replaced by the plugin at "+local.Root)
			}
		}
	}
	all := slices.Concat(named, others)
	voidUnmet(all)
	return all, problems
}

func (p *Plugin) loads() bool { return p.State == Enabled || p.State == Invalid }

func (p *Plugin) readInstalled() {
	p.readManifest()
	p.readDefinitions()
	if len(p.Documents) == 0 && !disk.Exists(p.Root) {
		p.unload(Missing, fmt.Sprintf("its folder %s is gone", p.Root))
	}
}

func (p *Plugin) fillServers() {
	if !p.loads() {
		return
	}
	p.Servers = make([]Server, len(p.definitions))
	for i, d := range p.definitions {
		p.Servers[i] = p.server(d)
	}
}

// Open reads the plugin in a folder, or a bundle, by itself: what it depends on is not looked for.
func (h *Host) Open(path string) (*Plugin, error) { return h.alone(h.sideload(path)) }

// OpenManifest reads the manifest of a bundle that has not been packed, as Open reads the bundle.
func (h *Host) OpenManifest(path string) (*Plugin, error) {
	text, err := document.ReadFile(path)
	if err != nil {
		return nil, err
	}
	manifest, err := bundle.ParseManifest(path, text)
	if err != nil {
		return nil, err
	}
	p := &Plugin{Marketplace: inline, Root: filepath.Dir(path), State: Enabled, host: h, standalone: true}
	p.identify(manifest.Name)
	p.defineBundle(path, &bundle.Bundle{Path: p.Root, Manifest: manifest, Signature: bundle.Unsigned})
	p.fillServers()
	return p, nil
}

// sideload reads a plugin or a bundle that was named by its path or URL.
func (h *Host) sideload(path string) (*Plugin, error) {
	if ban := h.Settings.SideloadBan(); ban != "" {
		return nil, fault.New(fault.Blocked, "denied", "%s forbids loading a plugin that isn't installed", ban).
			WithHint("install it from a marketplace, or ask your administrator")
	}
	if isRemoteBundle(path) {
		return h.sideloadBundle(path)
	}
	if strings.Contains(path, "://") {
		return nil, fault.New(fault.BadFile, "invalid_plugin", "%s is not the URL of a .mcpb or .dxt bundle", secret.Redact(path)).
			WithHint("download the plugin, and name its folder")
	}
	path, _ = filepath.Abs(disk.Resolve(h.WorkDir, path))
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fault.New(fault.BadFile, "unreadable_file", "cannot read the plugin: %w", err).WithHint("name a plugin's folder, or a .mcpb or .dxt file")
	case !info.IsDir():
		return h.sideloadBundle(path)
	}
	p := h.newPlugin(filepath.Base(path), inline)
	p.Root = path
	p.readManifest()
	p.identify(p.Name)
	for _, t := range h.toggles().ordered {
		if name, _, _ := strings.Cut(t.id, "@"); name == p.Name && t.file.Level == settings.Managed {
			return p.unload(Blocked, fmt.Sprintf("enabledPlugins in %s decides about %s, which a folder can't replace", t.file.Path, t.id)), nil
		}
	}
	p.readDefinitions()
	if len(p.Documents)+len(p.Problems) == 0 && !hasComponents(path) {
		return nil, notAPlugin(path)
	}
	return p, nil
}

func hasComponents(dir string) bool {
	return slices.ContainsFunc([]string{ManifestPath, ".mcp.json", ".lsp.json", "SKILL.md", "skills", "commands", "agents", "hooks"},
		func(name string) bool { return disk.Exists(filepath.Join(dir, name)) })
}

func notAPlugin(dir string) error {
	hint := "name the folder that holds .claude-plugin"
	switch {
	case disk.Exists(filepath.Join(dir, CatalogPath)):
		hint = "it is a marketplace: name the folder of one of its plugins"
	case disk.Exists(filepath.Join(dir, "manifest.json")):
		hint = "if it is the source of a bundle, pack it with 'mcpb pack' and name the .mcpb file"
	}
	return fault.New(fault.BadFile, "invalid_plugin", "%s is not a plugin: it has neither %s nor .mcp.json", dir, ManifestPath).WithHint("%s", hint)
}

func (h *Host) sideloadBundle(path string) (*Plugin, error) {
	p := &Plugin{Marketplace: inline, Root: path, State: Enabled, host: h, standalone: true}
	switch {
	case isRemoteBundle(path):
		if secret.Find(path) != nil {
			return nil, fault.New(fault.Usage, "bad_url", "the bundle's URL holds a credential, which its record would carry").
				WithHint("download it yourself, and name the file")
		}
		p.readRemoteBundle(path, document.Node{})
	case bundle.IsBundle(strings.ToLower(path)):
		p.readBundle(path, document.Node{})
	default:
		return nil, fault.New(fault.BadFile, "invalid_plugin", "%s is neither a plugin's folder nor a .mcpb or .dxt bundle", path).
			WithHint("name the folder that holds .claude-plugin; for a file of servers use --config")
	}
	if len(p.definitions) == 0 {
		return nil, cmp.Or[error](p.Err, fault.New(fault.BadFile, "unreadable_file", "the bundle %s is gone", path))
	}
	p.identify(p.definitions[0].key)
	p.DataDir = ""
	if len(p.Bundles) > 0 {
		p.Version, p.Description = p.Bundles[0].Manifest.Version, p.Bundles[0].Manifest.Description
	}
	return p, nil
}
