package plugin

import (
	"cmp"
	"path/filepath"

	"mcpbus/internal/document"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve/settings"
)

// toggle is a member of enabledPlugins, as the settings files leave it.
type toggle struct {
	id   string
	on   bool
	file settings.File
}

// toggles are in the order in which their keys first appear, which decides between duplicate servers.
type toggles struct {
	ordered []*toggle
	byID    map[string]*toggle
}

func (h *Host) toggles() toggles {
	all := toggles{byID: map[string]*toggle{}}
	for _, file := range h.Settings.Of() {
		for _, member := range settings.Typed(file.Root(), "enabledPlugins").Members() {
			id := member.Name()
			t := all.byID[id]
			if t == nil {
				t = &toggle{id: id}
				all.ordered, all.byID[id] = append(all.ordered, t), t
			}
			t.on, t.file = member.Value.IsTrue(), file
		}
	}
	return all
}

// highest returns the value at a path in the last of the files that has one.
func highest(files settings.Files, path ...string) (value document.Node) {
	for _, file := range files {
		value = cmp.Or(file.Root().Get(path...), value)
	}
	return value
}

// configured returns the value that settings give an option. A repository's files are not asked,
// since the value would reach a command.
func (h *Host) configured(path ...string) rawjson.Value {
	return highest(h.Settings.Of(settings.User, settings.Managed), append([]string{"pluginConfigs"}, path...)...).Raw()
}

// extraMarketplace returns a folder that extraKnownMarketplaces makes a marketplace without any install.
func (h *Host) extraMarketplace(name string) (source, bool) {
	files := h.Settings.Of(settings.User, settings.Managed)
	if h.Trusted {
		files = h.Settings.Of()
	}
	s := readSource(highest(files, "extraKnownMarketplaces", name, "source"))
	return s, s.Kind == "directory" && filepath.IsAbs(s.Path)
}
