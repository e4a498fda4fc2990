package lock

import (
	"cmp"
	"fmt"
	"path/filepath"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

const (
	codeDrift     = "lock_drift"
	codeNotLocked = "not_locked"
)

// Guard checks one server's items, one at a time. It is safe for concurrent use.
type Guard struct {
	path, server string
	locked       map[string]map[string]rawjson.Value // by kind and name
}

// Guard refuses a server that is not in the lock, which needs no connection to tell.
func (f *File) Guard(server string) (*Guard, error) {
	server = cmp.Or(f.Key, server)
	g := &Guard{path: f.Path, server: server, locked: map[string]map[string]rawjson.Value{}}
	if !f.Has(server) {
		return nil, g.refuse(codeNotLocked, "server %q is not in %s", server, f.Path)
	}
	for _, l := range lists() {
		items := rawjson.Get(f.servers[server], l.member)
		if items == nil && l.optional {
			continue
		}
		g.locked[l.kind] = map[string]rawjson.Value{}
		for name, item := range rawjson.Members(items) {
			g.locked[l.kind][rawjson.String(name)] = item
		}
	}
	return g, nil
}

// Pins reports whether the lock holds a server's items of a kind.
func (f *File) Pins(server, kind string) bool {
	return rawjson.Get(f.servers[cmp.Or(f.Key, server)], listOf(kind).member) != nil
}

// CheckInstructions refuses a server's instructions unless they are just as locked.
func (f *File) CheckInstructions(server, text string, machine Machine) error {
	server = cmp.Or(f.Key, server)
	locked, clean := rawjson.GetString(f.servers[server], "instructions"), machine.cleaner(filepath.Dir(f.Path))
	if text == locked || clean(text) == locked || clean(text) == clean(locked) {
		return nil
	}
	return (&Guard{path: f.Path, server: server}).refuse(codeDrift, "the instructions of server %q differ from %s", server, f.Path)
}

// Check refuses an item, given as its server lists it, unless it is just as locked or its kind is not pinned.
// An unlisted one is nil. machine is asked only if the text differs.
func (g *Guard) Check(kind, name string, listed rawjson.Value, machine func() Machine) error {
	var cleaner func(string) string
	clean := func(text string) string {
		if cleaner == nil {
			cleaner = machine().cleaner(filepath.Dir(g.path))
		}
		return cleaner(text)
	}
	locked, pinned := g.locked[kind]
	if !pinned && listOf(kind).optional {
		return nil
	}
	name = nameIn(locked, name, clean)
	if locked[name] == nil {
		return g.refuse(codeNotLocked, "%s %q of server %q is not in %s", kind, name, g.server, g.path)
	}
	_, differences, err := settle(Difference{Server: g.server, Kind: kind, Name: name}, locked[name], listed, clean)
	if err != nil || len(differences) == 0 {
		return err
	}
	more := ""
	if len(differences) > 1 {
		more = fmt.Sprintf(" (and %d more)", len(differences)-1)
	}
	return g.refuse(codeDrift, "%s %q of server %q differs from %s: %s%s", kind, name, g.server, g.path, differences[0].Message, more)
}

func (g *Guard) refuse(code, format string, args ...any) error {
	failure := fault.New(fault.Negative, code, format, args...).WithHint("see what changed with 'mcpbus tools lock --check', and accept it with 'mcpbus tools lock'")
	failure.Server, failure.Outcome = g.server, fault.NotSent
	return failure
}
