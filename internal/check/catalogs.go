package check

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/plugin"
)

// catalogs says which plugins of which marketplaces lie in the repository, and so are judged.
type catalogs struct {
	folders  map[string][]string // where settings say each marketplace is: a folder, or "" for elsewhere
	local    map[listed]bool
	listings map[string][]plugin.Listing // by the plugin's folder
}

// listed is a name in the catalog of the marketplace in a folder.
type listed struct{ folder, name string }

// has reports whether a plugin lies in the repository, whichever of the folders its marketplace is.
func (c catalogs) has(name string, folders []string) bool {
	return len(folders) > 0 && !slices.ContainsFunc(folders, func(folder string) bool { return !c.local[listed{folder, name}] })
}

// findPlugins returns the folders that have a manifest or that a catalog lists, wherever they lie, and judges
// the plugins that a catalog defines itself.
func (r *report) findPlugins(files []file) []file {
	roots, markets := map[string]string{}, map[string]bool{}
	for _, f := range files {
		switch folder := filepath.Dir(filepath.Dir(f.path)); {
		case f.kind == pluginManifest && disk.NameExists(filepath.Join(folder, plugin.ManifestPath)):
			roots[folder] = ""
		case f.kind == catalogFile:
			markets[folder] = true
		}
	}
	c := catalogs{r.marketplaces(), map[listed]bool{}, map[string][]plugin.Listing{}}
	for _, folders := range c.folders {
		for _, folder := range folders {
			if folder != "" {
				markets[folder] = true
			}
		}
	}
	for _, folder := range slices.Sorted(maps.Keys(markets)) {
		for _, listing := range r.readCatalog(folder) {
			key := listed{folder, listing.Name}
			if _, repeated := c.local[key]; !repeated || listing.Root == "" {
				c.local[key] = listing.Root != "" && disk.IsDir(listing.Root)
			}
			if listing.Root != "" {
				c.listings[listing.Root] = append(c.listings[listing.Root], listing)
			}
			switch {
			case listing.Root == "":
			case r.escapes(listing.Root):
				r.add("", outsideLink(listing.Root))
			case disk.NameExists(filepath.Join(listing.Root, plugin.ManifestPath)):
				roots[listing.Root] = ""
			case !listing.Node.Get("mcpServers").Exists() && disk.NameExists(filepath.Join(listing.Root, ".mcp.json")):
				roots[listing.Root] = listing.Name
			}
		}
	}
	r.catalogs = c
	r.checkEnabled()
	for _, listings := range c.listings {
		for i, listing := range listings {
			r.checkDependencies(plugin.Dependencies(listing.Node), listings[i:i+1])
		}
	}

	var found []file
	for _, root := range slices.Sorted(maps.Keys(roots)) {
		found = append(found, file{path: root, listedAs: roots[root]})
	}
	return found
}

// marketplaces returns where the settings say each marketplace is: a folder of the repository, or "" for elsewhere.
func (r *report) marketplaces() map[string][]string {
	markets := map[string][]string{}
	for _, doc := range r.settings.docs {
		for _, member := range doc.Root().Get("extraKnownMarketplaces").Members() {
			source := member.Value.Get("source")
			folder := source.Get("path").Text()
			if !filepath.IsAbs(folder) {
				folder = filepath.Join(ownerOf(doc), folder)
			}
			if _, inside := r.target(filepath.Join(folder, plugin.CatalogPath)); source.Get("source").Text() != "directory" || !inside {
				folder = ""
			}
			markets[member.Name()] = append(markets[member.Name()], folder)
		}
	}
	return markets
}

func (r *report) readCatalog(folder string) []plugin.Listing {
	r.files++
	listings, err := plugin.Listings(folder)
	if err != nil {
		r.add("", plugin.ProblemOf(filepath.Join(folder, plugin.CatalogPath), err))
	}
	if len(listings) == 0 {
		return nil
	}
	var defined []*plugin.Plugin
	if slices.ContainsFunc(listings, func(l plugin.Listing) bool { return l.Node.Get("mcpServers").Exists() }) {
		defined, _ = (&plugin.Host{}).OpenCatalog(folder)
	}
	var servers []*server
	catalog := listings[0].Node.Document().Root()
	for _, p := range defined {
		catalog, p.Documents = p.Documents[0].Root(), p.Documents[1:]
		servers = append(servers, r.checkOpened(p, "")...)
	}
	r.findSecrets(catalog, servers)
	return listings
}

// checkEnabled reports each plugin that settings switch on and whose servers the repository doesn't show.
func (r *report) checkEnabled() {
	for _, doc := range r.settings.docs {
		for _, member := range doc.Root().Get("enabledPlugins").Members() {
			name, market, _ := strings.Cut(member.Name(), "@")
			folders := r.catalogs.folders[market]
			if member.Value.IsTrue() && !r.catalogs.has(name, folders) && (market != "skills-dir" || len(folders) > 0) {
				r.remotePlugin(member.Name(), member.Key)
			}
		}
	}
}

// checkDependencies reports those that the repository doesn't show, of the plugin that has the listings.
func (r *report) checkDependencies(dependencies []plugin.Dependency, listings []plugin.Listing) {
	for _, d := range dependencies {
		folders, market := slices.Clone(r.catalogs.folders[d.Marketplace]), d.Marketplace
		for _, listing := range listings {
			catalog := listing.Node.Document()
			if own := catalog.Root().Get("name").Text(); cmp.Or(d.Marketplace, own) == own {
				folders, market = append(folders, ownerOf(catalog)), own
			}
		}
		if d.Name != "" && !r.catalogs.has(d.Name, folders) {
			r.remotePlugin(strings.TrimSuffix(d.Name+"@"+market, "@"), d.Written)
		}
	}
}

func (r *report) remotePlugin(id string, at document.Node) {
	r.addAt(id, ruleRemotePlugin, at, id, fmt.Sprintf("the plugin %q is not in the repository, so the servers that it brings were not judged", id),
		"check its own repository, and then list an exception in the policy")
}
