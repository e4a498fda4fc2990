package arguments

import (
	"slices"

	"mcpbus/internal/base/rawjson"
)

// withDefaults returns value with the default of each required member that it lacks, at any depth,
// or nil if there is none to add. A default that its own schema refuses doesn't count.
func (s shape) withDefaults(value rawjson.Value, depth int) rawjson.Value {
	if depth > maxSchemaDepth || len(s.nodes) == 0 {
		return nil
	}
	switch value.Kind() {
	case '{':
		return s.objectWithDefaults(value, depth)
	case '[':
		elements, changed := elementsOf(value), false
		for i, element := range elements {
			if filled := s.element(i).withDefaults(element, depth+1); filled != nil {
				elements[i], changed = filled, true
			}
		}
		if changed {
			return rawjson.Array(elements)
		}
	}
	return nil
}

func (s shape) objectWithDefaults(object rawjson.Value, depth int) rawjson.Value {
	var fields []rawjson.Field
	given := map[string]rawjson.Value{}
	for name, member := range rawjson.Members(object) {
		given[rawjson.String(name)] = member
	}
	s = s.chosenBy(given)
	for quoted, member := range rawjson.Members(object) {
		name := rawjson.String(quoted)
		if filled := s.property(name).withDefaults(member, depth+1); filled != nil {
			fields = append(fields, rawjson.Field{Name: name, Value: filled})
		}
	}
	for _, n := range s.nodes {
		s.spend(len(n.required()))
		for _, name := range n.required() {
			if given[name] != nil {
				continue
			}
			given[name] = s.property(name).validDefault(depth)
			if given[name] != nil {
				fields = append(fields, rawjson.Field{Name: name, Value: given[name]})
			}
		}
	}
	if len(fields) == 0 {
		return nil
	}
	return rawjson.With(object, fields...)
}

func (s shape) validDefault(depth int) rawjson.Value {
	defaults := s.keyword("default")
	if len(defaults) == 0 {
		return nil
	}
	if s.admits(defaults[0]) {
		return defaults[0]
	}
	// A default of {} may need defaults of its own. Counting extra depth keeps a recursive schema from growing it far.
	const nestedDefaults = 3
	if filled := s.withDefaults(defaults[0], depth+maxSchemaDepth/nestedDefaults); filled != nil && s.admits(filled) {
		return filled
	}
	return nil
}

// chosenBy narrows a shape to the schemas that surely hold for an object with those members:
// of alternatives, the only one that takes an object and whose constants the members don't contradict.
func (s shape) chosenBy(members map[string]rawjson.Value) shape {
	s.spend(len(s.nodes) * len(members))
	ruledOut := func(n *node) bool { return s.rulesOut(members, n) }
	chosen := s
	chosen.nodes = nil
	s.shapes++
	var add func(*node)
	choose := func(alternatives []*node) {
		if left := slices.DeleteFunc(slices.Clone(alternatives), ruledOut); len(left) == 1 {
			add(left[0])
		}
	}
	add = func(n *node) {
		if n.lastShape != s.shapes {
			n.lastShape, chosen.nodes = s.shapes, append(chosen.nodes, n)
			for _, part := range n.parts[:n.binding] {
				add(part)
			}
			choose(n.parts[n.binding : n.binding+n.alternatives])
		}
	}
	if roots := s.roots(); len(roots) == 1 {
		add(roots[0])
	} else {
		choose(roots)
	}
	return chosen
}
