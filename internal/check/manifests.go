package check

import (
	"path/filepath"
	"slices"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/plugin"
)

// checkOtherManifest judges the servers of a plugin for Codex, Cursor or the like. Its mcpServers holds entries,
// or names files of them.
func (r *report) checkOtherManifest(path string, source []byte) {
	if !mayHoldServers(source) {
		return
	}
	doc, ok := r.parse(path, source)
	if !ok {
		return
	}
	declared := doc.Root().Get("mcpServers")
	var inline []document.Member
	for _, item := range append(declared.Elements(), declared) {
		inline = append(inline, serverMembers(item)...)
		if item.Kind() == document.String {
			r.checkNamedServers(filepath.Join(filepath.Dir(filepath.Dir(path)), item.Text()), item)
		}
	}
	r.checkServers(doc.Root(), r.readUnknownHost(inline))
}

// checkNamedServers judges a file that such a manifest names, unless the walk judges its servers.
func (r *report) checkNamedServers(path string, named document.Node) {
	source, err := r.readInside(path)
	if err != nil {
		r.add("", entry.Problem{Rule: plugin.RulePath, Position: named.Position(), Subject: named.Text(),
			Message: "mcpServers names a file that is not in the repository", Fix: "correct the path, or add the file"})
		return
	}
	doc, err := document.Parse(path, source, document.Strict)
	kind := classify(filepath.Dir(path), filepath.Base(path))
	if _, walked := slices.BinarySearch(r.walked, path); walked && (kind == projectFile || kind == possibleFile) && doc.Root().Get("mcpServers").Exists() {
		return
	}
	r.files++
	if err != nil {
		r.broken(path, source, err)
		return
	}
	r.checkServers(doc.Root(), r.readUnknownHost(serverMembers(doc.Root())))
}

// serverMembers returns the entries of an object, whose mcpServers wrapper is optional.
func serverMembers(object document.Node) []document.Member {
	if wrapped := object.Get("mcpServers"); wrapped.Exists() {
		return wrapped.Members()
	}
	return object.Members()
}
