package fuzz

import (
	"slices"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

// edges returns the values of a slot at which code tends to break, the likeliest first. Each differs from a plain
// value in one way. A container among them may be invalid as a whole.
func (g *generator) edges(s slot) []rawjson.Value {
	if values, known := g.edgesOf[s]; known {
		return values
	}
	g.edgesOf[s] = nil
	var ofForms [][]rawjson.Value
	for _, form := range s.Forms() {
		switch form.Type {
		case "object":
			ofForms = append(ofForms, g.objectEdges(s, form))
		case "array":
			ofForms = append(ofForms, g.arrayEdges(s, form))
		default:
			ofForms = append(ofForms, g.scalars(s, form))
		}
	}
	g.edgesOf[s] = distinct(append([]rawjson.Value{g.plain(s)}, interleave(ofForms)...))
	return g.edgesOf[s]
}

func (g *generator) objectEdges(s slot, form *arguments.Form) []rawjson.Value {
	base, optional := g.plainForm(s, form), g.optional(form)
	if s == g.root && len(s.Forms()) == 1 {
		base = g.plain(s) // which rebase may have set
	}
	if base == nil {
		return nil
	}
	full := rawjson.With(base, optional...)
	var varied [][]rawjson.Value
	vary := func(name string, values []rawjson.Value) {
		objects := make([]rawjson.Value, min(len(values), maxEdges/(len(form.Members)+1)+1))
		for i := range objects {
			objects[i] = rawjson.With(base, rawjson.Field{Name: name, Value: values[i]})
		}
		varied = append(varied, objects)
	}
	for _, member := range form.Members {
		vary(member.Name, g.edges(slotOf(member)))
	}
	if further := g.further(form, 3); len(further) > 0 {
		varied = append(varied, []rawjson.Value{rawjson.With(base, further...)})
		vary(further[0].Name, g.edges(slot{"", form.Rest}))
	}
	var absent, pairs, absentPairs []rawjson.Value
	optional = optional[:min(len(optional), maxPaired)]
	for i, one := range optional {
		absent = append(absent, rawjson.With(full, rawjson.Field{Name: one.Name}))
		for _, other := range optional[:i] {
			pairs = append(pairs, rawjson.With(base, other, one))
			absentPairs = append(absentPairs, rawjson.With(full, rawjson.Field{Name: one.Name}, rawjson.Field{Name: other.Name}))
		}
	}
	// Pairs are many, so they get one turn for every two of the members' own edges.
	var even, odd []rawjson.Value
	for i, value := range distinct(interleave(varied)) {
		if i%2 == 0 {
			even = append(even, value)
		} else {
			odd = append(odd, value)
		}
	}
	return append([]rawjson.Value{base, g.required(form), full}, interleave([][]rawjson.Value{even, odd, slices.Concat(pairs, absent, absentPairs)})...)
}

func (g *generator) arrayEdges(s slot, form *arguments.Form) []rawjson.Value {
	longest := form.MaxSize
	if longest < 0 {
		longest = manyElements
	}
	base := g.plainForm(s, form)
	sizes := []rawjson.Value{base, g.list(s, form, form.MinSize), g.list(s, form, 2), g.list(s, form, longest), g.list(s, form, 3)}
	elements := slices.Collect(rawjson.Elements(base))
	var varied [][]rawjson.Value
	for i := range min(len(elements), max(len(form.Tuple), 1)) {
		values := g.edges(s.element(form, i))
		var arrays []rawjson.Value
		for _, value := range values {
			arrays = append(arrays, rawjson.Array(slices.Replace(slices.Clone(elements), i, i+1, value)))
		}
		varied = append(varied, arrays)
		sizes = append(sizes, rawjson.Array(values[:min(len(values), 4)])) // unlike elements side by side
	}
	return interleave(append([][]rawjson.Value{s.admitted(sizes)}, varied...))
}

// interleave takes from each list in turn, so that a short run still reaches them all.
func interleave(lists [][]rawjson.Value) (values []rawjson.Value) {
	for i, before := 0, -1; len(values) > before && len(values) < maxEdges; i++ {
		before = len(values)
		for _, list := range lists {
			if i < len(list) {
				values = append(values, list[i])
			}
		}
	}
	return values
}

// invalid returns arguments that break the schema in one member each, as a model's slips do.
func (g *generator) invalid() []rawjson.Value {
	base := g.plain(g.root)
	var ofMembers [][]rawjson.Value
	for _, form := range g.root.Forms() {
		for i, member := range form.Members {
			wrong := []rawjson.Value{nil, rawjson.Value("[true]"), rawjson.Value("null")}
			for _, own := range member.Forms() {
				if own.Type != "string" {
					wrong = append(wrong, append(beyondBounds(own), rawjson.Quote(word))...)
				}
			}
			var objects []rawjson.Value
			for j := range wrong { // each member starts at another kind of slip
				object := rawjson.With(base, rawjson.Field{Name: member.Name, Value: wrong[(i+j)%len(wrong)]})
				if !g.root.Admits(object) {
					objects = append(objects, object)
				}
			}
			ofMembers = append(ofMembers, objects)
		}
	}
	return distinct(interleave(ofMembers))
}
