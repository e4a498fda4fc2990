package lock

import (
	"fmt"
	"slices"
	"sync"

	"mcpbus/internal/base/rawjson"
)

// Impact says what a difference means to those who use the server.
type Impact string

// The impacts, worst first. Each one is drift.
const (
	Breaking   Impact = "breaking"   // a call that worked may fail, or a promise about a tool is withdrawn
	Text       Impact = "text"       // callers keep working, but words that a model acts on are new or have changed
	Compatible Impact = "compatible" // neither
)

// Difference is one way in which a server departs from the lock.
type Difference struct {
	Server  string        `json:"server"`
	Kind    string        `json:"kind"`           // server, instructions, tool, prompt, template or resource
	Name    string        `json:"name,omitempty"` // of the item: for a template or resource, its URI
	Change  string        `json:"change"`         // added, removed or changed
	Impact  Impact        `json:"impact"`
	Path    string        `json:"path,omitempty"` // a JSON pointer into the item
	Message string        `json:"message"`
	Was     rawjson.Value `json:"was,omitzero"`
	Now     rawjson.Value `json:"now,omitzero"`
	// Texts are the new strings within Now that a model reads, with what is hidden in them spelled out.
	Texts []rawjson.Value `json:"texts,omitempty"`
}

// differ collects the differences of one item.
type differ struct {
	item  Difference
	found []Difference
}

func (d *differ) add(path string, impact Impact, was, now rawjson.Value, message string) {
	found := d.item
	found.Change, found.Path, found.Impact, found.Was, found.Now, found.Message = "changed", path, impact, was, now, message
	found.noteNewText()
	d.found = append(d.found, found)
}

// compareItem returns the differences between two canonical definitions of an item.
func compareItem(item Difference, was, now rawjson.Value) []Difference {
	switch {
	case string(was) == string(now):
		return nil
	case was == nil:
		item.Change, item.Impact, item.Message, item.Now = "added", Compatible, item.Kind+" added", now
		item.noteNewText()
		return []Difference{item}
	case now == nil:
		item.Change, item.Impact, item.Message, item.Was = "removed", Breaking, item.Kind+" removed", was
		return []Difference{item}
	}
	d := &differ{item: item}
	for field, pair := range pairs(was, now) {
		at := place{}.at(field)
		switch {
		case field == "title" || field == "description" || field == "name":
			d.add(at.pointer, Text, pair.was, pair.now, describeText(field, pair.was, pair.now))
		case field == "inputSchema":
			d.compareSchema(at, pair, "argument", "input", narrows)
		case field == "outputSchema" && pair.was == nil:
			d.add(at.pointer, Compatible, nil, pair.now, "output schema added")
		case field == "outputSchema" && pair.now == nil:
			d.add(at.pointer, Breaking, pair.was, nil, "output schema removed")
		case field == "outputSchema":
			d.compareSchema(at, pair, "output field", "output", widens)
		case field == "annotations" && is('{', pair.was, pair.now):
			d.compareAnnotations(at, pair)
		case field == "arguments" && is('[', pair.was, pair.now):
			d.comparePromptArguments(at, pair)
		default:
			d.add(at.pointer, impactOfField(field, pair), pair.was, pair.now, describe(field, pair.was, pair.now))
		}
	}
	return d.found
}

func (d *differ) compareSchema(at place, schemas pair, noun, whole string, breaks effect) {
	s := schemaDiff{differ: d, noun: noun, whole: whole, breaks: breaks, followed: map[[2]string]bool{},
		wasRoot: &rawjson.Refs{Root: schemas.was}, nowRoot: &rawjson.Refs{Root: schemas.now}}
	s.refersOpaquely = sync.OnceValue(func() bool { return refersOpaquely(schemas.was, s.wasRoot) || refersOpaquely(schemas.now, s.nowRoot) })
	s.compare(at, schemas.was, schemas.now)
}

// impactOfField judges a field that has no rule of its own. A tool's "execution" says whether it may, or
// must, run as a task, and "optional" suits every caller. A reader of a resource relies on its "mimeType".
func impactOfField(field string, both pair) Impact {
	was, now := rawjson.GetString(both.was, "taskSupport"), rawjson.GetString(both.now, "taskSupport")
	asTask := func(support string) bool { return support == "optional" || support == "required" }
	if field == "execution" && was != now && now != "optional" && (asTask(was) || asTask(now)) || field == "mimeType" && both.was != nil {
		return Breaking
	}
	return Compatible
}

// compareAnnotations counts a withdrawn promise as breaking: hosts skip their confirmation on these hints.
func (d *differ) compareAnnotations(at place, both pair) {
	for hint, pair := range pairs(both.was, both.now) {
		promise := ""
		switch hint {
		case "title":
			d.add(at.at(hint).pointer, Text, pair.was, pair.now, describeText(hint, pair.was, pair.now))
			continue
		case "readOnlyHint", "idempotentHint":
			promise = "true"
		case "destructiveHint", "openWorldHint":
			promise = "false"
		}
		impact := Compatible
		if promise != "" && string(pair.was) == promise {
			impact = Breaking
		}
		d.add(at.at(hint).pointer, impact, pair.was, pair.now, describe(hint, pair.was, pair.now))
	}
}

// comparePromptArguments compares a prompt's argument lists as the object schemas that they amount to.
func (d *differ) comparePromptArguments(at place, both pair) {
	before := len(d.found)
	was, wasNames := argumentsAsSchema(both.was)
	now, nowNames := argumentsAsSchema(both.now)
	d.compareSchema(place{}, pair{was, now}, "argument", "arguments", narrows)
	for i := range d.found[before:] {
		d.found[before+i].Path = at.pointer
	}
	// Hosts fill a prompt's arguments by position.
	wasKept, nowKept := common(wasNames, nowNames), common(nowNames, wasNames)
	if !slices.Equal(wasKept, nowKept) {
		d.add(at.pointer, Breaking, rawjson.MustMarshal(wasNames), rawjson.MustMarshal(nowNames), "arguments reordered")
	}
}

func argumentsAsSchema(arguments rawjson.Value) (schema rawjson.Value, names []string) {
	var properties []rawjson.Field
	var required []rawjson.Value
	seen := map[string]bool{}
	for argument := range rawjson.Elements(arguments) {
		name, rest := rawjson.GetString(argument, "name"), argument
		if argument.Kind() == '{' {
			rest = rawjson.With(argument, rawjson.Field{Name: "name"}, rawjson.Field{Name: "required"})
		}
		if seen[name] {
			name = fmt.Sprintf("%s (%d)", name, len(names)+1)
		}
		seen[name] = true
		names, properties = append(names, name), append(properties, rawjson.Field{Name: name, Value: rest})
		if rawjson.IsTrue(rawjson.Get(argument, "required")) {
			required = append(required, rawjson.Quote(name))
		}
	}
	return rawjson.Object(rawjson.Field{Name: "properties", Value: objectOf(properties)}, rawjson.Field{Name: "required", Value: rawjson.Array(required)}), names
}

// common returns those of names that are among others, in order.
func common(names, others []string) []string {
	sorted := slices.Sorted(slices.Values(others))
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := slices.BinarySearch(sorted, name)
		return !found
	})
}

// objectOf joins fields whose names are distinct.
func objectOf(fields []rawjson.Field) rawjson.Value {
	size := len("{}")
	for _, field := range fields {
		size += len(field.Name) + len(field.Value) + len(`"":,`)
	}
	object := append(make(rawjson.Value, 0, size), '{')
	for i, field := range fields {
		if i > 0 {
			object = append(object, ',')
		}
		object = append(append(appendVisible(object, field.Name), ':'), field.Value...)
	}
	return append(object, '}')
}
