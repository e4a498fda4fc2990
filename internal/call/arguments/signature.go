package arguments

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"mcpbus/internal/base/rawjson"
)

// Signature sums up a tool's arguments: (query: string, perPage?: integer).
func Signature(schema rawjson.Value) string { return signature(schema, math.MaxInt) }

// signature names up to limit arguments, and counts the rest.
func signature(schema rawjson.Value, limit int) string {
	s := shapeOf(schema)
	required := s.nodes[0].needs(map[*node]map[string]bool{})
	var names []string
	schemas := map[string][]rawjson.Value{}
	for _, properties := range s.keyword("properties") {
		for quoted, schema := range rawjson.Members(properties) {
			name := rawjson.String(quoted)
			schemas[name] = append(schemas[name], schema)
			if len(schemas[name]) == 1 {
				names = append(names, name)
			}
		}
	}
	var parameters []string
	for _, name := range names[:min(len(names), limit)] {
		separator := "?: "
		if required[name] {
			separator = ": "
		}
		parameters = append(parameters, name+separator+s.shape(schemas[name]...).describe(0))
	}
	if len(names) > limit {
		parameters = append(parameters, fmt.Sprintf("and %d more", len(names)-limit))
	}
	return "(" + strings.Join(parameters, ", ") + ")"
}

// needs returns the names that an object needs whichever alternative it takes. known has the answers so far.
func (n *node) needs(known map[*node]map[string]bool) map[string]bool {
	if names, begun := known[n]; begun {
		return names
	}
	known[n] = nil
	var common map[string]bool
	for _, part := range n.parts[n.binding : n.binding+n.alternatives] {
		switch its := part.needs(known); {
		case part.kinds&kindObject == 0:
		case common == nil:
			common = map[string]bool{}
			maps.Copy(common, its)
		default:
			maps.DeleteFunc(common, func(name string, _ bool) bool { return !its[name] })
		}
	}
	names := map[string]bool{}
	maps.Copy(names, common)
	for _, name := range n.required() {
		names[name] = true
	}
	for _, part := range n.parts[:n.binding] {
		maps.Copy(names, part.needs(known))
	}
	known[n] = names
	return names
}

func (s shape) describe(depth int) string {
	const maxChoices, maxDepth = 8, 3
	if s.kinds == kindAny {
		return "any"
	}
	var words []string
	unlisted := s.kinds
	if choices := s.choices(); !s.anyText && len(choices) <= maxChoices {
		for _, choice := range choices {
			if kind := kindOf(choice); kind&(kindObject|kindArray) == 0 && !slices.Contains(words, string(choice)) {
				words, unlisted = append(words, string(choice)), unlisted&^kind
			}
		}
	}
	for _, name := range unlisted.names() {
		if name == "array" && depth < maxDepth {
			name = s.element(0).describe(depth + 1)
			if strings.Contains(name, "|") {
				name = "(" + name + ")"
			}
			name += "[]"
		}
		words = append(words, name)
	}
	return strings.Join(words, "|")
}
