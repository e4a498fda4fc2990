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
	version  = 2 // 1 had no templates or resources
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
	Key     string // if set, it stands for the name of the one server that is inspected or guarded
	servers map[string]rawjson.Value
	root    document.Node
	members map[int]map[string]document.Node // of the objects that Position has passed through, by offset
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

// ReadNamed reads a lock that the user named, which must exist and may be a pipe.
func ReadNamed(path string) (*File, error) {
	content, err := document.ReadNamed(path)
	if err != nil {
		return nil, err
	}
	f, err := parse(path, content)
	if err == nil && !f.Exists {
		return nil, fault.New(fault.BadFile, "no_lock", "%s is empty", path).WithHint("give a file that 'mcpbus tools lock' wrote")
	}
	return f, err
}

const repair = "restore the file, or delete it and run 'mcpbus tools lock'"

func parse(path string, content []byte) (*File, error) {
	doc, err := document.Parse(path, content, document.Strict)
	if err != nil {
		return nil, fault.From(err).WithHint(repair)
	}
	return FromDocument(path, doc)
}

// FromDocument reads a lock that is parsed already.
func FromDocument(path string, doc *document.Document) (*File, error) {
	root := doc.Root()
	f := &File{Path: path, Exists: root.Exists(), servers: map[string]rawjson.Value{}, root: root, members: map[int]map[string]document.Node{}}
	if !f.Exists {
		return f, nil
	}
	switch written, _ := root.Get("version").Float(); {
	case written > version:
		return nil, fault.New(fault.BadFile, "newer_format", "%s is of version %v, and this mcpbus knows none after %d", path, written, version).WithHint("update mcpbus")
	case written != 1 && written != version || root.Get("servers").Kind() != document.Object:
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

// Tools returns the names of a server's locked tools.
func (f *File) Tools(server string) []string { return toolNames(f.servers[server]) }

// Empty reports whether no server is locked.
func (f *File) Empty() bool { return len(f.servers) == 0 }

// Compare returns how the live servers depart from the lock, by server. A locked one that is not among
// them counts as removed if gone says so, and is otherwise not judged.
func (f *File) Compare(live []Server, gone func(name string) bool) (Outcome, error) {
	_, outcome, err := f.settle(live, gone, f.cleanerOf)
	return outcome, err
}

// Diff returns how a newer lock departs from f.
func (f *File) Diff(newer *File) (Outcome, error) {
	var servers []Server
	for _, name := range slices.Sorted(maps.Keys(newer.servers)) {
		servers = append(servers, serverOf(name, newer.servers[name], f.servers[name]))
	}
	asLocked := func(Server) func(string) string { return func(text string) string { return text } }
	_, outcome, err := f.settle(servers, func(string) bool { return true }, asLocked)
	return outcome, err
}

func (f *File) cleanerOf(server Server) func(string) string {
	return server.Machine.cleaner(filepath.Dir(f.Path))
}

func (f *File) settle(live []Server, gone func(string) bool, cleanerOf func(Server) func(string) string) (map[string]rawjson.Value, Outcome, error) {
	entries, outcome := maps.Clone(f.servers), Outcome{Differences: []Difference{}}
	seen := map[string]bool{}
	for _, server := range live {
		clean := cleanerOf(server)
		name := nameIn(f.servers, server.Name, clean)
		entry, found, err := settleServer(name, f.servers[name], server, clean)
		if err != nil {
			return nil, Outcome{}, err
		}
		if !f.Has(name) {
			found = []Difference{serverAdded(name, server, found)}
		}
		entries[name], seen[name] = entry, true
		outcome.Differences = append(outcome.Differences, found...)
		outcome.Warnings = append(outcome.Warnings, warningsOf(name, entry)...)
	}
	for name := range f.servers {
		if !seen[name] && gone(name) {
			delete(entries, name)
			outcome.Differences = append(outcome.Differences, Difference{Server: name, Kind: "server", Change: "removed", Impact: Breaking, Message: "server removed"})
		}
	}
	slices.SortStableFunc(outcome.Differences, func(a, b Difference) int { return cmp.Compare(a.Server, b.Server) })
	return entries, outcome, nil
}

// serverAdded sums up the parts of a new server as one difference.
func serverAdded(name string, server Server, parts []Difference) Difference {
	added := Difference{Server: name, Kind: "server", Change: "added", Impact: Compatible,
		Message: fmt.Sprintf("server added, with %s and %s", phrase.Count(len(server.Items["tool"]), "tool"), phrase.Count(len(server.Items["prompt"]), "prompt"))}
	for _, part := range parts {
		for _, text := range part.newTexts() {
			added.Impact, added.Texts = Text, append(added.Texts, rawjson.Value(text))
		}
	}
	return added
}

// pinsMore reports whether an entry has a list that it lacks in f. An empty one makes no difference, and must be written all the same.
func (f *File) pinsMore(entries map[string]rawjson.Value) bool {
	for name, entry := range entries {
		for _, l := range lists() {
			if l.optional && rawjson.Get(entry, l.member) != nil && rawjson.Get(f.servers[name], l.member) == nil {
				return true
			}
		}
	}
	return false
}

// Write brings the lock at path up to date, and returns what Compare would have, less the text of new servers, which is
// the file itself. A lock that is up to date is not touched.
func Write(ctx context.Context, path string, locks disk.Dir, live []Server, gone func(name string) bool) (outcome Outcome, err error) {
	err = document.Edit{Path: path, Perm: 0o644, Locks: locks}.Rewrite(ctx, func(old []byte) ([]byte, error) {
		f, err := parse(path, old)
		if err != nil {
			return nil, err
		}
		var entries map[string]rawjson.Value
		entries, outcome, err = f.settle(live, gone, f.cleanerOf)
		if err != nil || f.Exists && len(outcome.Differences) == 0 && !f.pinsMore(entries) {
			return old, err
		}
		outcome.Written = true
		for i, d := range outcome.Differences {
			if d.Kind == "server" {
				outcome.Differences[i].Texts = nil
			}
		}
		var servers []rawjson.Field
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			servers = append(servers, rawjson.Field{Name: name, Value: entries[name]})
		}
		text := objectOf([]rawjson.Field{{Name: "version", Value: rawjson.Value(strconv.Itoa(version))}, {Name: "servers", Value: objectOf(servers)}})
		err = text.Indent(jsontext.WithIndent("  "))
		return append(text, '\n'), err
	})
	return outcome, err
}
