package plugin

import (
	"cmp"
	"path/filepath"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/rawjson"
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

// member is Get for an object that has a member for each plugin or marketplace, and is asked for each.
func (h *Host) member(object document.Node, name string) document.Node {
	cached, _ := h.members.Load(object)
	byName, ok := cached.(map[string]document.Node)
	if !ok {
		byName = map[string]document.Node{}
		for _, member := range object.AllMembers() {
			byName[member.Name()] = member.Value
		}
		h.members.Store(object, byName)
	}
	return byName[name]
}

// highest returns the value at a path below a setting's named member, in the last of the files that has one.
func (h *Host) highest(files settings.Files, setting, name string, path ...string) (value document.Node) {
	for _, file := range files {
		value = cmp.Or(h.member(file.Root().Get(setting), name).Get(path...), value)
	}
	return value
}

// configured returns the value that settings give an option. A repository's files are not asked,
// since the value would reach a command.
func (h *Host) configured(id string, path ...string) rawjson.Value {
	return h.highest(h.Settings.Of(settings.User, settings.Managed), "pluginConfigs", id, path...).Raw()
}

// extraMarketplace returns a folder that extraKnownMarketplaces makes a marketplace without any install.
func (h *Host) extraMarketplace(name string) (source, bool) {
	files := h.Settings.Of(settings.User, settings.Managed)
	if h.Trusted {
		files = h.Settings.Of()
	}
	s := readSource(h.highest(files, "extraKnownMarketplaces", name, "source"))
	return s, s.Kind == "directory" && filepath.IsAbs(s.Path)
}
