package fuzz

import (
	"math/rand/v2"
	"slices"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

const (
	maxValueBytes = 1 << 20
	maxElements   = 1000
	maxEdges      = 5000 // of one place
	maxPaired     = 40   // optional members of one object that are tried in pairs
	manyElements  = 50   // in a list that has no bound
)

// slot is a place in the arguments, with the name of its member, which tells what text is expected there.
type slot struct {
	name string
	*arguments.Place
}

func slotOf(member arguments.Member) slot { return slot{member.Name, member.Place} }

// element returns the slot at an index of an array that fills s.
func (s slot) element(form *arguments.Form, index int) slot {
	if index < len(form.Tuple) {
		return slot{s.name, form.Tuple[index]}
	}
	return slot{s.name, form.Rest}
}

// generator makes the arguments of one tool. A nil value stands for one that could not be made.
type generator struct {
	root   slot
	random *rand.Rand
	// A slot that is being worked out has an empty entry, which ends a schema that holds itself.
	plainOf   map[slot]rawjson.Value
	edgesOf   map[slot][]rawjson.Value
	scalarsOf map[scalarKey][]rawjson.Value
}

type scalarKey struct {
	name string
	form *arguments.Form
}

func newGenerator(schema rawjson.Value, seed uint64) (*generator, error) {
	place, err := arguments.PlaceOf(schema)
	return &generator{
		root: slot{"", place}, random: rand.New(rand.NewPCG(seed, 0)),
		plainOf: map[slot]rawjson.Value{}, edgesOf: map[slot][]rawjson.Value{}, scalarsOf: map[scalarKey][]rawjson.Value{},
	}, err
}

// rebase makes the members of arguments that a server took the plain ones.
func (g *generator) rebase(args rawjson.Value) {
	for _, form := range g.root.Forms() {
		for _, member := range form.Members {
			if value := rawjson.Get(args, member.Name); slotOf(member).takes(value) {
				g.plainOf[slotOf(member)] = value
			}
		}
	}
	g.plainOf[g.root] = args
	clear(g.edgesOf)
}

func isContainer(form *arguments.Form) bool { return form.Type == "object" || form.Type == "array" }

// scalars returns the valid values of a form that is no container: an ordinary one first, and then its edges.
func (g *generator) scalars(s slot, form *arguments.Form) []rawjson.Value {
	values, known := g.scalarsOf[scalarKey{s.name, form}]
	if known {
		return values
	}
	switch form.Type {
	case "string":
		for _, text := range texts(s.name, form, g.random) {
			values = append(values, rawjson.Quote(text))
		}
	case "number", "integer":
		values = numbers(form)
	case "boolean":
		values = []rawjson.Value{rawjson.Value("true"), rawjson.Value("false")}
	case "null":
		values = []rawjson.Value{rawjson.Value("null")}
	default:
		values = form.Choices
	}
	values = s.admitted(distinct(values))
	g.scalarsOf[scalarKey{s.name, form}] = values
	return values
}

// plain returns an ordinary value with no more than is required, so that a server has no reason to refuse it.
func (g *generator) plain(s slot) rawjson.Value {
	if value, known := g.plainOf[s]; known {
		return value
	}
	g.plainOf[s] = nil
	var value rawjson.Value
	for _, form := range s.Forms() {
		if made := g.plainForm(s, form); made != nil {
			value = made
		}
		if value != nil && value.Kind() != 'n' {
			break
		}
	}
	g.plainOf[s] = value
	return value
}

func (g *generator) plainForm(s slot, form *arguments.Form) rawjson.Value {
	switch form.Type {
	case "array":
		return s.first(g.list(s, form, max(form.MinSize, len(form.Tuple), 1)), g.list(s, form, form.MinSize))
	case "object":
		// Conditions and minProperties may ask for more than "required" does.
		object := g.required(form)
		if object == nil || len(form.Members) > 0 && s.Admits(object) {
			return s.first(object)
		}
		grown := slices.Concat(g.optional(form), g.further(form, max(form.MinSize, 1)))
		var candidates []rawjson.Value
		for i, field := range grown {
			candidates = append(candidates, rawjson.With(object, field), rawjson.With(object, grown[:i+1]...))
		}
		return s.first(append(candidates, object)...)
	}
	if values := g.scalars(s, form); len(values) > 0 {
		return values[0]
	}
	return nil
}

// required returns an object with the required members of a form.
func (g *generator) required(form *arguments.Form) rawjson.Value {
	var fields []rawjson.Field
	for _, member := range form.Members {
		if !member.Required {
			continue
		}
		value := g.plain(slotOf(member))
		if value == nil {
			return nil
		}
		fields = append(fields, rawjson.Field{Name: member.Name, Value: value})
	}
	return rawjson.Object(fields...)
}

// optional returns a plain value for each optional member of a form.
func (g *generator) optional(form *arguments.Form) (fields []rawjson.Field) {
	for _, member := range form.Members {
		if member.Required {
			continue
		}
		if value := g.plain(slotOf(member)); value != nil {
			fields = append(fields, rawjson.Field{Name: member.Name, Value: value})
		}
	}
	return fields
}

// further returns up to count members for an object that is a map.
func (g *generator) further(form *arguments.Form, count int) (fields []rawjson.Field) {
	// A tool that declares no arguments takes none.
	if form.Rest == nil || slices.Contains(g.root.Forms(), form) && form.Rest.Admits(rawjson.Value("null")) {
		return nil
	}
	value := g.plain(slot{"", form.Rest})
	for _, name := range g.edges(slot{"", form.Names}) {
		if name.Kind() == '"' && value != nil && len(fields) < count {
			fields = append(fields, rawjson.Field{Name: rawjson.String(name), Value: value})
		}
	}
	return fields
}

// list returns an array of plain values, or of different ones if they must be unique.
func (g *generator) list(s slot, form *arguments.Form, size int) rawjson.Value {
	var elements []rawjson.Value
	for i, bytes := 0, 0; i < min(size, maxElements); i++ {
		value := g.plain(s.element(form, i))
		if form.Unique && i > 0 {
			if others := g.edges(s.element(form, i)); i < len(others) {
				value = others[i]
			}
		}
		bytes += len(value)
		if value == nil || bytes > maxValueBytes {
			return nil
		}
		elements = append(elements, value)
	}
	return rawjson.Array(elements)
}

// first returns the first value that is valid in the slot.
func (s slot) first(values ...rawjson.Value) rawjson.Value {
	if i := slices.IndexFunc(values, s.takes); i >= 0 {
		return values[i]
	}
	return nil
}

func (s slot) takes(value rawjson.Value) bool {
	return value != nil && len(value) <= maxValueBytes && s.Admits(value)
}

func (s slot) admitted(values []rawjson.Value) []rawjson.Value {
	return slices.DeleteFunc(values, func(value rawjson.Value) bool { return !s.takes(value) })
}

// distinct returns a new list without repeats and nils.
func distinct(values []rawjson.Value) (kept []rawjson.Value) {
	seen := map[string]bool{"": true}
	for _, value := range values {
		if !seen[string(value)] {
			seen[string(value)], kept = true, append(kept, value)
		}
	}
	return kept
}
