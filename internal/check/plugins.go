package check

import (
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
	"mcpbus/internal/resolve/plugin"
	"mcpbus/internal/resolve/policy"
)

func (r *report) checkPlugin(f file) {
	p, err := (&plugin.Host{}).Open(f.path)
	if err != nil {
		r.add("", plugin.ProblemOf(filepath.Join(f.path, plugin.ManifestPath), err))
		return
	}
	r.checkOpened(p, f.listedAs)
	if len(p.Dependencies) > 0 && (r.only != "" || !r.escapes(p.Documents[0].Path)) {
		r.checkDependencies(p.Dependencies, r.catalogs.listings[f.path])
	}
}

// checkAsPluginFile judges a file that was named alone as the plugin around it reads it. It reports false if no plugin does.
func (r *report) checkAsPluginFile(path string) bool {
	if host := hosts.At(path); host != "" && host != hosts.ClaudeCode {
		return false
	}
	for folder := range disk.Ancestors(filepath.Dir(path)) {
		if _, inside := r.target(filepath.Join(folder, plugin.ManifestPath)); !inside {
			continue
		}
		p, err := (&plugin.Host{}).Open(folder)
		if err != nil || !slices.ContainsFunc(p.Documents, func(doc *document.Document) bool { return doc.Path == path }) {
			return false
		}
		whole := r.newReport()
		whole.checkOpened(p, "")
		if !slices.Contains(whole.read, path) && filepath.Base(path) == ".mcp.json" {
			return false
		}
		r.files, r.servers = r.files+1, r.servers+whole.servers
		r.found = append(r.found, slices.DeleteFunc(whole.found, func(f found) bool { return f.File != r.display(path) && f.Rule != ruleOutsideLink })...)
		r.records = append(r.records, slices.DeleteFunc(whole.records, func(one resolve.Record) bool { return one.Source != r.display(path) })...)
		return true
	}
	return false
}

func (r *report) checkBundle(f file) {
	open := (&plugin.Host{}).Open
	if f.kind == bundleManifest {
		// Web apps and browser extensions have a manifest.json too.
		source, _ := document.ReadFile(f.path)
		if text := string(source); !strings.Contains(text, `"mcp_config"`) && (!strings.Contains(text, `"entry_point"`) || !strings.Contains(text, `"server"`)) {
			return
		}
		open = (&plugin.Host{}).OpenManifest
	}
	p, err := open(f.path)
	if err != nil {
		r.files++
		r.add("", plugin.ProblemOf(f.path, err))
		return
	}
	r.checkOpened(p, "")
}

func (r *report) checkOpened(p *plugin.Plugin, listedAs string) (servers []*server) {
	if !r.claimFiles(p) {
		return nil
	}
	r.addAll("", p.Problems)
	r.addAll("", p.Advice())
	for _, s := range p.Servers {
		if listedAs != "" {
			s.Name = "plugin:" + listedAs + ":" + s.Key
		}
		if s.Pending == "" && s.Node.Kind() != document.String {
			servers = append(servers, r.pluginServers(p, s)...)
		}
	}
	r.checkLoaded(servers)
	for _, doc := range p.Documents {
		r.findSecrets(doc.Root(), servers)
		if doc.Path == filepath.Join(p.Root, ".mcp.json") {
			r.checkAsProject(doc, servers)
		}
	}
	return servers
}

// claimFiles notes the files that a plugin read, and reports false if a link led any out of the repository.
func (r *report) claimFiles(p *plugin.Plugin) (inside bool) {
	var paths []string
	for _, doc := range p.Documents {
		paths = append(paths, doc.Path)
	}
	var broken []string
	for _, problem := range p.Problems {
		// A byte-order mark stops a plugin from reading .mcp.json, but not a project.
		path := problem.Position.File
		if !slices.Contains(paths, path) && !slices.Contains(broken, path) && !strings.HasSuffix(filepath.ToSlash(path), plugin.CatalogPath) &&
			problem.Subject != plugin.SubjectByteOrderMark {
			broken = append(broken, path)
		}
	}
	r.files += len(paths) + len(broken)
	for _, path := range slices.Concat(paths, broken) {
		// A manifest can name a file that another host reads differently, which must still be judged as that host's.
		folder, name := filepath.Base(filepath.Dir(path)), filepath.Base(path)
		if kind := classify(folder, name); path == filepath.Join(p.Root, ".mcp.json") || kind == bundleFile || kind == unreadFile ||
			kind == possibleFile && hosts.At(path) == "" && !strings.HasPrefix(folder, ".") {
			r.read = append(r.read, path)
		}
	}
	for _, b := range p.Bundles {
		r.read = append(r.read, b.Path)
	}
	for _, path := range slices.Concat(paths, broken) {
		if p.Root != r.only && path != r.only && r.escapes(path) {
			r.add("", outsideLink(path))
			return false
		}
	}
	for _, path := range broken {
		if source, err := document.ReadFile(path); err == nil && strings.HasSuffix(path, ".json") {
			r.findTokens(path, source)
		}
	}
	return true
}

// pluginServers returns a plugin's server, or one for each platform that a bundle tells apart.
func (r *report) pluginServers(p *plugin.Plugin, s plugin.Server) []*server {
	base := server{
		name: s.Name, written: s.Node, node: s.Node, entry: s.Written, defaults: []entry.Entry{s.Entry}, problems: s.Problems,
		scope: resolve.Dynamic, plugin: p.ID,
	}
	if p.State == plugin.Invalid {
		base.idle, base.idleReason = resolve.Invalid, p.Reason
	}
	base.noteFatal()
	if s.Variants == nil {
		return []*server{&base}
	}
	options := s.Node.Document().Root().Get("user_config")
	overrides := s.Node.Get("platform_overrides").Members()
	var servers []*server
	for i, variant := range s.Variants {
		each := base
		each.entry, each.defaults = variant, []entry.Entry{withDefaults(variant, options)}
		if i > 0 {
			each.node, each.problems, each.base = overrides[i-1].Value, nil, s.Node
		}
		if i == 0 || len(each.node.Members()) > 0 {
			servers = append(servers, &each)
		}
	}
	return servers
}

func withDefaults(e entry.Entry, options document.Node) entry.Entry {
	var pairs []string
	for _, member := range options.Members() {
		pairs = append(pairs, "${user_config."+member.Name()+"}", member.Value.Get("default").Text())
	}
	replacer := strings.NewReplacer(pairs...)
	return e.Map(func(_ entry.Field, text string) string { return replacer.Replace(text) })
}

// checkAsProject judges a plugin's .mcp.json as a host that is started in its folder reads it. That host
// also loads the entries that the manifest replaces, and knows them all by their bare names.
func (r *report) checkAsProject(doc *document.Document, asPlugin []*server) {
	r.addAll("", entry.Repeats(doc.Root(), 0))
	judged := map[document.Node]*server{}
	for _, s := range asPlugin {
		judged[s.written] = s
	}
	for _, member := range doc.Root().Get("mcpServers").Members() {
		twin := judged[member.Value]
		switch {
		case twin == nil:
			r.checkServer(readMembers([]document.Member{member}, resolve.Project)[0])
		case r.gate.active && filepath.Dir(doc.Path) == r.root && !twin.denied && !twin.isSlot():
			if verdict := r.gate.policy.JudgeWritten(policy.Server{Name: member.Name(), Entry: twin.entry}, r.settings.environments(r.root)); verdict.Denied {
				r.deny(&server{name: member.Name(), key: member.Key, node: member.Value}, verdict)
			}
		}
	}
}
