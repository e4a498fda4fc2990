package arguments

import (
	"fmt"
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
	required := map[string]bool{}
	s.nodes[0].require(required, map[*node]bool{})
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

// require adds the names that a value needs whichever alternative it takes.
func (n *node) require(names map[string]bool, seen map[*node]bool) {
	if seen[n] {
		return
	}
	seen[n] = true
	for _, name := range n.required() {
		names[name] = true
	}
	for _, part := range n.parts[:n.binding] {
		part.require(names, seen)
	}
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
