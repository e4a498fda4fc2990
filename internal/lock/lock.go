// Package lock pins what servers present to a model, in a file that a team commits, and says how a live
// server departs from it.
package lock

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

const (
	fileName = "mcp.lock.json"
	version  = 1
)

// Locate returns the lock for a working folder: the one in the nearest folder of its repository that has a
// lock or a .mcp.json, and otherwise in the folder itself.
func Locate(workDir string) string {
	has := func(folder, name string) bool { return disk.NameExists(filepath.Join(folder, name)) }
	nearest := ""
	for folder := range disk.Ancestors(workDir) {
		if nearest == "" && (has(folder, fileName) || has(folder, ".mcp.json")) {
			nearest = folder
		}
		if has(folder, ".git") {
			return filepath.Join(cmp.Or(nearest, workDir), fileName)
		}
	}
	return filepath.Join(workDir, fileName)
}

// File is a lock as it was read.
type File struct {
	Path    string
	Exists  bool
	servers map[string]rawjson.Value
}

// Read reads the lock at an absolute path. One that is missing locks nothing.
func Read(path string) (*File, error) {
	content, err := document.ReadFile(path)
	if err != nil && !document.IsMissing(err) {
		return nil, err
	}
	return parse(path, content)
}

// ReadExisting is Read for a check, which has nothing to go by without a lock.
func ReadExisting(path string) (*File, error) {
	f, err := Read(path)
	if err == nil && !f.Exists {
		return nil, fault.New(fault.BadFile, "no_lock", "%s is missing or empty", path).WithHint("write it with 'mcpbus tools lock', and commit it")
	}
	return f, err
}

const repair = "restore the file, or delete it and run 'mcpbus tools lock'"

func parse(path string, content []byte) (*File, error) {
	doc, err := document.Parse(path, content, document.Strict)
	if err != nil {
		return nil, fault.From(err).WithHint(repair)
	}
	root := doc.Root()
	f := &File{Path: path, Exists: root.Exists(), servers: map[string]rawjson.Value{}}
	if !f.Exists {
		return f, nil
	}
	switch written, _ := root.Get("version").Float(); {
	case written > version:
		return nil, fault.New(fault.BadFile, "newer_format", "%s is of version %v, and this mcpbus knows only version %d", path, written, version).WithHint("update mcpbus")
	case written != version || root.Get("servers").Kind() != document.Object:
		return nil, malformed(root, `this is not a lock, which has a "version" and "servers"`)
	}
	for _, server := range root.Get("servers").Members() {
		if server.Value.Kind() != document.Object {
			return nil, malformed(server.Value, "a server is not an object")
		}
		for _, member := range server.Value.AllMembers() {
			want := document.Object
			if member.Name() == "instructions" {
				want = document.String
			}
			if member.Value.Kind() != want {
				return nil, malformed(member.Value, fmt.Sprintf("%q is not %s", member.Name(), want))
			}
		}
		f.servers[server.Name()] = server.Value.Raw()
	}
	return f, nil
}

func malformed(at document.Node, message string) error {
	return fault.New(fault.BadFile, "invalid_file", "%s: %s", at.Position(), message).WithHint(repair)
}

// Has reports whether a server is locked.
func (f *File) Has(server string) bool { return f.servers[server] != nil }

// Empty reports whether no server is locked.
func (f *File) Empty() bool { return len(f.servers) == 0 }

// Compare returns how the live servers depart from the lock, by server. A locked one that is not among
// them counts as removed if gone says so, and is otherwise not judged.
func (f *File) Compare(live []Server, gone func(name string) bool) ([]Difference, error) {
	_, differences, err := f.settle(live, gone)
	return differences, err
}

func (f *File) settle(live []Server, gone func(string) bool) (entries map[string]rawjson.Value, differences []Difference, err error) {
	entries, differences = maps.Clone(f.servers), []Difference{}
	seen := map[string]bool{}
	for _, server := range live {
		clean := server.Machine.cleaner(filepath.Dir(f.Path))
		name := nameIn(f.servers, server.Name, clean)
		entry, found, err := settleServer(name, f.servers[name], server, clean)
		if err != nil {
			return nil, nil, err
		}
		if !f.Has(name) {
			found = []Difference{{Server: name, Kind: "server", Change: "added", Impact: Compatible,
				Message: fmt.Sprintf("server added, with %s and %s", phrase.Count(len(server.Tools), "tool"), phrase.Count(len(server.Prompts), "prompt"))}}
		}
		entries[name], seen[name], differences = entry, true, append(differences, found...)
	}
	for name := range f.servers {
		if !seen[name] && gone(name) {
			delete(entries, name)
			differences = append(differences, Difference{Server: name, Kind: "server", Change: "removed", Impact: Breaking, Message: "server removed"})
		}
	}
	slices.SortStableFunc(differences, func(a, b Difference) int { return cmp.Compare(a.Server, b.Server) })
	return entries, differences, nil
}

// Write brings the lock at path up to date, and returns what Compare would have. Without a difference an
// existing file is not touched.
func Write(ctx context.Context, path string, locks disk.Dir, live []Server, gone func(name string) bool) (differences []Difference, err error) {
	err = document.Edit{Path: path, Perm: 0o644, Locks: locks}.Rewrite(ctx, func(old []byte) ([]byte, error) {
		f, err := parse(path, old)
		if err != nil {
			return nil, err
		}
		var entries map[string]rawjson.Value
		entries, differences, err = f.settle(live, gone)
		if err != nil || f.Exists && len(differences) == 0 {
			return old, err
		}
		var servers []rawjson.Field
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			servers = append(servers, rawjson.Field{Name: name, Value: entries[name]})
		}
		text := objectOf([]rawjson.Field{{Name: "version", Value: rawjson.Value(strconv.Itoa(version))}, {Name: "servers", Value: objectOf(servers)}})
		err = text.Indent(jsontext.WithIndent("  "))
		return append(text, '\n'), err
	})
	return differences, err
}

// Drift returns the error for differences from the lock, or nil if there are none.
func (f *File) Drift(differences []Difference) error {
	if len(differences) == 0 {
		return nil
	}
	counts := map[Impact]int{}
	for _, difference := range differences {
		counts[difference.Impact]++
	}
	return fault.New(fault.Negative, codeDrift, "%s from %s: %d breaking, %d compatible, %d in text",
		phrase.Count(len(differences), "difference"), f.Path, counts[Breaking], counts[Compatible], counts[Text]).
		WithHint("review them, then run 'mcpbus tools lock' and commit the file")
}
