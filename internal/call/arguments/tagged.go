package arguments

import (
	"slices"

	"mcpbus/internal/base/rawjson"
)

// possibleFor leaves out the alternatives that an object's tags rule out, as mode=hard does the one for "soft".
// Where that would leave none, all stay, for validation to explain.
func (s shape) possibleFor(object rawjson.Value) shape {
	if !s.hasAlternatives() {
		return s
	}
	members := map[string]rawjson.Value{}
	for name, member := range rawjson.Members(object) {
		members[rawjson.String(name)] = member
	}
	s.spend(len(s.nodes) * len(members))
	possible := func(alternatives []*node) []*node {
		left := slices.DeleteFunc(slices.Clone(alternatives), func(n *node) bool { return s.rulesOut(members, n) })
		if len(left) == 0 {
			return alternatives
		}
		return left
	}
	narrowed, seen := s, map[*node]bool{}
	narrowed.nodes = nil
	var add func([]*node)
	add = func(nodes []*node) {
		for _, n := range nodes {
			if !seen[n] {
				seen[n], narrowed.nodes = true, append(narrowed.nodes, n)
				conditional := n.binding + n.alternatives
				add(slices.Concat(n.parts[:n.binding], possible(n.parts[n.binding:conditional]), n.parts[conditional:]))
			}
		}
	}
	add(possible(s.roots()))
	return narrowed
}

func (s shape) hasAlternatives() bool {
	return len(s.schemas) > 1 || slices.ContainsFunc(s.nodes, func(n *node) bool { return n.alternatives > 1 })
}

func (s shape) roots() (roots []*node) {
	for _, schema := range s.schemas {
		roots = append(roots, s.node(schema, 0))
	}
	return roots
}

// rulesOut reports whether an object with those members can't be of an alternative.
func (r *reader) rulesOut(members map[string]rawjson.Value, n *node) bool {
	contradicts := func(n *node) bool { return r.contradicts(n, members) }
	return n.kinds&kindObject == 0 || contradicts(n) || slices.ContainsFunc(n.parts[:n.binding], contradicts)
}

// contradicts reports whether a member is a string other than those that the schema lists as its only values.
func (r *reader) contradicts(n *node, members map[string]rawjson.Value) bool {
	for name, given := range members {
		if schema := r.refs.Part(n.keyword("properties"), name); schema != nil && given.Kind() == '"' {
			if property := r.shape(schema); !property.anyText && property.kinds&^kindNull == kindString && !property.texts()[rawjson.String(given)] && string(given) != `"null"` {
				return true
			}
		}
	}
	return false
}

// tagsOf returns an object with what the assignments say of its direct members, before those have their types.
func tagsOf(object rawjson.Value, assignments []assignment) rawjson.Value {
	var fields []rawjson.Field
	for _, a := range assignments {
		switch {
		case len(a.path) != 1:
		case a.source == fromWord:
			fields = append(fields, rawjson.Field{Name: a.path[0], Value: a.asString()})
		case a.source == fromJSON:
			fields = append(fields, rawjson.Field{Name: a.path[0], Value: rawjson.Value(a.text)})
		}
	}
	return rawjson.With(object, fields...)
}
