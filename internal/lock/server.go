package lock

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
)

// Server is what a live server presents to a model, as it sent it.
type Server struct {
	Name         string // its key in the lock
	Instructions string
	Items        map[string][]rawjson.Value // by kind; a kind that is absent was not asked for
	Machine      Machine
}

// Inspection says what to ask a server for, beyond what its entry pins already.
type Inspection struct {
	Templates, Resources bool
	List                 func(context.Context, *conn.Session, conn.ListKind) ([]rawjson.Value, error)
}

// Inspect asks a server what it presents.
func (f *File) Inspect(ctx context.Context, session *conn.Session, inspection Inspection) (Server, error) {
	info, err := session.Info(ctx)
	if err != nil {
		return Server{}, err
	}
	server := Server{Name: cmp.Or(f.Key, session.Target().Name()), Instructions: rawjson.String(info.Instructions), Items: map[string][]rawjson.Value{}}
	locked := f.servers[nameIn(f.servers, server.Name, MachineOf(session).cleaner(filepath.Dir(f.Path)))]
	wanted := map[string]bool{"template": inspection.Templates || locked == nil, "resource": inspection.Resources}
	for _, l := range lists() {
		if l.optional && !wanted[l.kind] && rawjson.Get(locked, l.member) == nil {
			continue
		}
		if server.Items[l.kind], err = inspection.List(ctx, session, l.source); err != nil {
			return Server{}, err
		}
	}
	server.Machine = MachineOf(session)
	return server, nil
}

// serverOf returns the server that an entry describes, for a comparison with the entry older.
func serverOf(name string, entry, older rawjson.Value) Server {
	server := Server{Name: name, Instructions: rawjson.GetString(entry, "instructions"), Items: map[string][]rawjson.Value{}}
	for _, l := range lists() {
		if rawjson.Get(older, l.member) != nil {
			server.Items[l.kind] = nil
		}
		for key, item := range rawjson.Members(rawjson.Get(entry, l.member)) {
			server.Items[l.kind] = append(server.Items[l.kind], rawjson.With(item, rawjson.Field{Name: l.source.Key, Value: key}))
		}
	}
	return server
}

// settle returns the text to lock for a live item, and how it differs from the locked one. An unchanged item keeps its
// locked text, so that a server which reorders its lists doesn't change the file.
func settle(about Difference, locked, live rawjson.Value, clean func(string) string) (rawjson.Value, []Difference, error) {
	was, err := definition(about.Kind, locked, nil)
	if err != nil {
		return nil, nil, unlockable(about, "in the lock %w", err)
	}
	// Text that equals the lock as it stands is no drift, even if it happens to spell one of this machine's
	// folders or secrets.
	if was != nil {
		if now, err := definition(about.Kind, live, nil); err == nil && len(compareItem(about, was, now)) == 0 {
			return was, nil, nil
		}
	}
	now, err := definition(about.Kind, live, clean)
	if err != nil {
		return nil, nil, unlockable(about, "%w", err)
	}
	// Nor is it drift if the lock shows a spelling of a secret that is now masked.
	if masked, _ := definition(about.Kind, locked, clean); masked != nil && now != nil && same(masked, now) {
		return now, nil, nil
	}
	differences := compareItem(about, was, now)
	if len(differences) == 0 {
		return was, nil, nil
	}
	return now, differences, nil
}

func unlockable(about Difference, format string, args ...any) error {
	err := fault.New(fault.Negative, "unlockable", "%s %q of server %q "+format, append([]any{about.Kind, about.Name, about.Server}, args...)...)
	err.Server = about.Server
	return err.WithHint("report it to the server's author; name the other servers to lock them without this one")
}

// settleAll is settle for one of a server's lists. It returns them as an object, sorted by name.
func settleAll(about Difference, locked rawjson.Value, live []rawjson.Value, clean func(string) string) (rawjson.Value, []Difference, error) {
	items := make(map[string]pair, len(live))
	for name, item := range rawjson.Members(locked) {
		items[rawjson.String(name)] = pair{was: item}
	}
	for _, item := range live {
		about.Name = nameIn(items, rawjson.GetString(item, listOf(about.Kind).source.Key), clean)
		both := items[about.Name]
		if both.now != nil && string(both.now) != string(item) {
			return nil, nil, unlockable(about, "is listed twice, with different definitions")
		}
		items[about.Name] = pair{both.was, item}
	}
	var fields []rawjson.Field
	var all []Difference
	for _, name := range slices.Sorted(maps.Keys(items)) {
		value, differences, err := settle(Difference{Server: about.Server, Kind: about.Kind, Name: name}, items[name].was, items[name].now, clean)
		if err != nil {
			return nil, nil, err
		}
		all = append(all, differences...)
		if value != nil {
			fields = append(fields, rawjson.Field{Name: name, Value: value})
		}
	}
	return objectOf(fields), all, nil
}

// nameIn returns the key of a live name among those that are locked.
func nameIn[V any](locked map[string]V, name string, clean func(string) string) string {
	if _, found := locked[name]; found {
		return name
	}
	return clean(name)
}

// settleServer returns the lock's entry for a live server, and how it departs from the locked entry.
func settleServer(name string, locked rawjson.Value, offer Server, clean func(string) string) (rawjson.Value, []Difference, error) {
	var differences []Difference
	parts := map[string]rawjson.Value{}
	for name, part := range rawjson.Members(locked) {
		parts[rawjson.String(name)] = part
	}
	was, now := rawjson.String(parts["instructions"]), offer.Instructions
	if now != was {
		now = clean(now)
	}
	if now != was && now != clean(was) {
		change := "changed"
		if was == "" {
			change = "added"
		} else if now == "" {
			change = "removed"
		}
		differences = append(differences, Difference{Server: name, Kind: "instructions", Change: change, Impact: Text,
			Message: describeText("instructions", optional(was), optional(now)), Was: optional(was), Now: optional(now)})
		differences[0].noteNewText()
	}
	entry := []rawjson.Field{{Name: "instructions", Value: optional(now)}}
	for _, l := range lists() {
		items := parts[l.member]
		if live, asked := offer.Items[l.kind]; asked {
			settled, found, err := settleAll(Difference{Server: name, Kind: l.kind}, items, live, clean)
			if err != nil {
				return nil, nil, err
			}
			items, differences = settled, append(differences, found...)
		}
		entry = append(entry, rawjson.Field{Name: l.member, Value: items})
	}
	slices.SortFunc(entry, func(a, b rawjson.Field) int { return cmp.Compare(a.Name, b.Name) })
	return rawjson.Object(entry...), differences, nil
}

func optional(text string) rawjson.Value {
	if text == "" {
		return nil
	}
	return appendVisible(nil, text)
}
