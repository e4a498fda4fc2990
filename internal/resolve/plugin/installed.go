package plugin

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// Where a plugin and a marketplace describe themselves, from their folders.
const (
	ManifestPath = ".claude-plugin/plugin.json"
	CatalogPath  = ".claude-plugin/marketplace.json"
)

// registry is the host's record of what is installed.
type registry struct {
	host         *Host
	records      map[string]document.Node // by plugin ID
	known        document.Node
	marketplaces map[string]*marketplace
	problems     []entry.Problem
}

func (h *Host) pluginsDir() string {
	if h.PluginsDir != "" || h.ConfigDir == "" {
		return h.PluginsDir
	}
	return filepath.Join(h.ConfigDir, "plugins")
}

func (h *Host) newPlugin(name, marketplace string) *Plugin {
	p := &Plugin{Marketplace: marketplace, State: Enabled, host: h}
	p.identify(name)
	return p
}

func (p *Plugin) identify(name string) {
	p.ID, p.Name, p.listedAs = name+"@"+p.Marketplace, name, name
	if dir := p.host.pluginsDir(); dir != "" {
		p.DataDir = filepath.Join(dir, "data", strings.Map(func(r rune) rune {
			if entry.PlainName(string(r)) {
				return r
			}
			return '-'
		}, p.ID))
	}
}

// installed locates the plugins that settings name, and then the installed ones that they don't. It reads none of them.
func (h *Host) installed(switches toggles) ([]*Plugin, []entry.Problem) {
	r := registry{host: h, records: map[string]document.Node{}, marketplaces: map[string]*marketplace{}}
	records := r.read("installed_plugins.json").Get("plugins").Members()
	for _, member := range records {
		r.records[member.Name()] = member.Value
	}
	if len(switches.ordered) > 0 {
		r.known = r.read("known_marketplaces.json")
	}
	var all []*Plugin
	for _, t := range switches.ordered {
		switch p := r.plugin(t.id); {
		case p.Marketplace == skillsFolder || p.Marketplace == inline:
		case t.on:
			all = append(all, r.locate(p))
		default:
			all = append(all, p.unload(Disabled, "switched off by enabledPlugins in "+t.file.Path))
		}
	}
	for _, member := range records {
		if id := member.Name(); switches.byID[id] == nil {
			if p := r.plugin(id); p.Root != "" {
				all = append(all, p.unload(Disabled, "no settings file switches it on in enabledPlugins"))
			}
		}
	}
	return all, r.problems
}

func (r *registry) read(name string) document.Node {
	dir := r.host.pluginsDir()
	if dir == "" {
		return document.Node{}
	}
	path := filepath.Join(dir, name)
	doc, err := document.Read(path, document.Strict)
	if err != nil && !document.IsMissing(err) {
		r.problems = append(r.problems, ProblemOf(path, err))
	}
	return doc.Root()
}

// plugin returns a plugin as the first install record that applies here describes it.
func (r *registry) plugin(id string) *Plugin {
	name, marketplace, _ := strings.Cut(id, "@")
	p := r.host.newPlugin(name, marketplace)
	p.ID = id
	records := r.records[id].Elements()
	if only := r.records[id]; only.Kind() == document.Object { // as version 1 wrote it
		records = []document.Node{only}
	}
	for _, record := range records {
		scope, project := record.Get("scope").Text(), record.Get("projectPath").Text()
		if scope == "" || scope == "user" || scope == "managed" || project != "" && (project == r.host.Project || project == r.host.WorkDir) {
			p.Root, p.Version = record.Get("installPath").Text(), record.Get("version").Text()
			break
		}
	}
	return p
}

func (r *registry) locate(p *Plugin) *Plugin {
	m := r.marketplaces[p.Marketplace]
	if m == nil {
		m = r.marketplace(p.Marketplace)
		r.marketplaces[p.Marketplace] = m
	}
	if m.state != "" {
		return p.unload(m.state, m.reason)
	}
	p.catalogEntry = m.listed[p.listedAs]
	if !p.catalogEntry.Exists() {
		return p.unload(Missing, "it is not listed in "+m.catalog.Document().Path)
	}
	if folder := m.folderOf(p.catalogEntry); m.inPlace && folder != "" {
		p.Root = folder
	}
	if p.Root == "" {
		return p.unload(Missing, "it is switched on, but not installed for this user or project")
	}
	return p
}

func (r *registry) marketplace(name string) *marketplace {
	known := r.host.member(r.known, name)
	from, dir := readSource(known.Get("source")), known.Get("installLocation").Text()
	if dir == "" {
		extra, ok := r.host.extraMarketplace(name)
		if !ok {
			return &marketplace{state: Missing, reason: fmt.Sprintf("its marketplace %q is not in %s", name, filepath.Join(r.host.pluginsDir(), "known_marketplaces.json"))}
		}
		from, dir = extra, extra.Path
	}
	if rule := r.host.restriction(from); rule != "" {
		return &marketplace{state: Blocked, reason: rule}
	}
	m, err := readMarketplace(dir, filepath.Join(dir, CatalogPath))
	if document.IsMissing(err) && from.Kind == "url" { // such a catalog is stored as a bare file
		m, err = readMarketplace(dir, dir)
	}
	if err != nil {
		return &marketplace{state: Missing, reason: "its marketplace's catalog can't be used: " + err.Error()}
	}
	m.inPlace = from.Kind == "directory"
	return m
}

// inSkillsFolders reads the plugins that lie among the user's and the project's skills.
func (h *Host) inSkillsFolders(switches toggles) []*Plugin {
	var personal string
	var all []*Plugin
	if h.ConfigDir != "" {
		personal = filepath.Join(h.ConfigDir, "skills")
		all = h.inSkillsFolder(personal, false, switches)
	}
	if project := filepath.Join(h.WorkDir, ".claude", "skills"); h.WorkDir != "" && project != personal {
		all = append(all, h.inSkillsFolder(project, true, switches)...)
	}
	return all
}

func (h *Host) inSkillsFolder(dir string, ofProject bool, switches toggles) (all []*Plugin) {
	folders, _ := os.ReadDir(dir)
	for _, folder := range folders {
		root := filepath.Join(dir, folder.Name())
		if !disk.Exists(filepath.Join(root, ManifestPath)) {
			continue
		}
		p := h.newPlugin(folder.Name(), skillsFolder)
		p.Root, p.NeedsApproval = root, ofProject
		p.readManifest()
		p.identify(p.Name)
		t := switches.byID[p.ID]
		switch rule := h.restriction(source{Kind: skillsFolder}); {
		case rule != "":
			p.unload(Blocked, rule)
		case t != nil && !t.on:
			p.unload(Disabled, "switched off by enabledPlugins in "+t.file.Path)
		case ofProject && !h.Trusted:
			p.untrusted = p.State == Enabled
			p.unload(Disabled, "Claude Code does not trust the folder "+cmp.Or(h.Project, h.WorkDir))
		}
		all = append(all, p)
	}
	return all
}
