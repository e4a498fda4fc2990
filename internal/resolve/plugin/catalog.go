package plugin

import (
	"path/filepath"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
)

// marketplace is a catalog of plugins. If state is set, none of them loads.
type marketplace struct {
	dir     string
	inPlace bool // its plugins are used where they lie, not copied
	catalog document.Node
	listed  map[string]document.Node
	state   State
	reason  string
}

func readMarketplace(dir, path string) (*marketplace, error) {
	doc, err := document.Read(path, document.Strict)
	if err != nil {
		return nil, err
	}
	if doc.Root().Get("plugins").Kind() != document.Array {
		return nil, (&document.SyntaxError{
			Position: document.Position{File: path, Line: 1, Column: 1}, Cause: `the catalog has no "plugins" array`, Fix: "add one",
		}).Fault()
	}
	m := &marketplace{dir: dir, catalog: doc.Root(), listed: map[string]document.Node{}}
	for _, listing := range m.catalog.Get("plugins").Elements() {
		if name := listing.Get("name").Text(); !m.listed[name].Exists() {
			m.listed[name] = listing
		}
	}
	return m, nil
}

// folderOf returns where a listed plugin lies within its marketplace, or "" if it comes from elsewhere.
func (m *marketplace) folderOf(listing document.Node) string {
	path := listing.Get("source").Text()
	if base := m.catalog.Get("metadata", "pluginRoot").Text(); base != "" && path != "" && !strings.Contains(path, "/") {
		path = "./" + base + "/" + path
	}
	if path != "." && !strings.HasPrefix(path, "./") || !filepath.IsLocal(path) {
		return ""
	}
	return filepath.Join(m.dir, path)
}

// Listing is a plugin's entry in a catalog.
type Listing struct {
	Name string
	Root string // "" unless it lies in the marketplace's folder
	Node document.Node
}

// Listings returns the entries of the catalog of the marketplace in a folder.
func Listings(dir string) ([]Listing, error) {
	m, err := readMarketplace(dir, filepath.Join(dir, CatalogPath))
	if err != nil {
		return nil, err
	}
	var all []Listing
	for _, node := range m.catalog.Get("plugins").Elements() {
		all = append(all, Listing{node.Get("name").Text(), m.folderOf(node), node})
	}
	return all, nil
}

// OpenCatalog reads what the catalog of the marketplace in a folder itself defines: the plugins whose entry has
// servers and that have no manifest in the folder. One that comes from elsewhere has no Root.
func (h *Host) OpenCatalog(dir string) ([]*Plugin, error) {
	m, err := readMarketplace(dir, filepath.Join(dir, CatalogPath))
	if err != nil {
		return nil, err
	}
	var all []*Plugin
	for _, listing := range m.catalog.Get("plugins").Elements() {
		root := m.folderOf(listing)
		if !listing.Get("mcpServers").Exists() || root != "" && disk.Exists(filepath.Join(root, ManifestPath)) {
			continue
		}
		p := h.newPlugin(listing.Get("name").Text(), m.catalog.Get("name").Text())
		p.Root, p.catalogEntry, p.Documents = root, listing, []*document.Document{listing.Document()}
		p.readManifest()
		p.readDefinitions()
		p.fillServers()
		all = append(all, p)
	}
	return all, nil
}
