package lock

import (
	"context"
	"maps"
	"slices"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
)

// Server is what a live server presents to a model, as it sent it.
type Server struct {
	Name           string
	Instructions   string
	Tools, Prompts []rawjson.Value
	Machine        Machine
}

// Inspect asks a server what it presents.
func Inspect(ctx context.Context, session *conn.Session, list func(context.Context, *conn.Session, conn.ListKind) ([]rawjson.Value, error)) (server Server, err error) {
	info, err := session.Info(ctx)
	if err == nil {
		server.Tools, err = list(ctx, session, conn.Tools)
	}
	if err == nil {
		server.Prompts, err = list(ctx, session, conn.Prompts)
	}
	server.Name, server.Instructions, server.Machine = session.Target().Name(), rawjson.String(info.Instructions), MachineOf(session)
	return server, err
}

// settle returns the text to lock for a live item, and how it differs from the locked one. An unchanged item keeps its
// locked text, so that a server which reorders its lists doesn't change the file.
func settle(about Difference, locked, live rawjson.Value, clean func(string) string) (rawjson.Value, []Difference, error) {
	was, err := definition(locked, nil)
	if err != nil {
		return nil, nil, unlockable(about, "in the lock %w", err)
	}
	// Text that equals the lock as it stands is no drift, even if it happens to spell one of this machine's
	// folders or secrets.
	if was != nil {
		if now, err := definition(live, nil); err == nil && len(compareItem(about, was, now)) == 0 {
			return was, nil, nil
		}
	}
	now, err := definition(live, clean)
	if err != nil {
		return nil, nil, unlockable(about, "%w", err)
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

// settleAll is settle for a server's tools or prompts. It returns them as an object, sorted by name.
func settleAll(about Difference, locked rawjson.Value, live []rawjson.Value, clean func(string) string) (rawjson.Value, []Difference, error) {
	items := make(map[string]pair, len(live))
	for name, item := range rawjson.Members(locked) {
		items[rawjson.String(name)] = pair{was: item}
	}
	for _, item := range live {
		about.Name = nameIn(items, rawjson.GetString(item, "name"), clean)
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
	if now != was {
		change := "changed"
		if was == "" {
			change = "added"
		} else if now == "" {
			change = "removed"
		}
		differences = append(differences, Difference{Server: name, Kind: "instructions", Change: change, Impact: Text,
			Message: describeText("instructions", optional(was), optional(now)), Was: optional(was), Now: optional(now)})
	}
	entry := []rawjson.Field{{Name: "instructions", Value: optional(now)}, {Name: "prompts"}, {Name: "tools"}}
	for _, list := range []struct {
		kind  string
		live  []rawjson.Value
		field *rawjson.Field
	}{{"tool", offer.Tools, &entry[2]}, {"prompt", offer.Prompts, &entry[1]}} {
		text, found, err := settleAll(Difference{Server: name, Kind: list.kind}, parts[list.field.Name], list.live, clean)
		if err != nil {
			return nil, nil, err
		}
		list.field.Value, differences = text, append(differences, found...)
	}
	return rawjson.Object(entry...), differences, nil
}

func optional(text string) rawjson.Value {
	if text == "" {
		return nil
	}
	return appendVisible(nil, text)
}
