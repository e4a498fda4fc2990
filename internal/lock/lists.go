package lock

import (
	"slices"

	"mcpbus/internal/conn"
)

// list is a kind of item that an entry holds, as an object keyed by each item's Key.
type list struct {
	kind   string // of a Difference
	member string // of the entry
	source conn.ListKind
	// optional lists are pinned only by an entry that has their member. Version 1 had none of them.
	optional bool
}

// lists returns the lists in the order in which their differences are told.
func lists() [4]list {
	return [...]list{
		{"tool", "tools", conn.Tools, false},
		{"prompt", "prompts", conn.Prompts, false},
		{"template", "templates", conn.Templates, true},
		{"resource", "resources", conn.Resources, true},
	}
}

// KindOf returns what a lock calls the items of a catalog, or "" if it holds none of them.
func KindOf(source conn.ListKind) string {
	for _, l := range lists() {
		if l.source.Method == source.Method {
			return l.kind
		}
	}
	return ""
}

// listOf returns the list of a kind of item, or the zero list.
func listOf(kind string) list {
	all := lists()
	if at := slices.IndexFunc(all[:], func(l list) bool { return l.kind == kind }); at >= 0 {
		return all[at]
	}
	return list{}
}
