package arguments

import (
	"strconv"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpbus/internal/base/rawjson"
)

// shape is all that the schemas of one place in the arguments say. Without nodes, it says nothing.
type shape struct {
	*reader
	schemas []rawjson.Value
	nodes   []*node // of the schemas and all their parts
	kinds   kinds
	// anyText is set when a schema allows strings beyond those of an enum.
	anyText bool
	// texts returns the strings among the choices.
	texts func() map[string]bool
}

func shapeOf(schema rawjson.Value) shape {
	r := &reader{
		refs: rawjson.Refs{Root: schema}, nodes: map[*byte]*node{}, ofSchema: map[*byte]shape{},
		patterns: map[string]*pattern{}, compiled: map[*byte]*jsonschema.Schema{},
	}
	return r.shape(schema)
}

// shape unites schemas that are alternatives. One that names no type adds none.
func (r *reader) shape(schemas ...rawjson.Value) shape {
	single := len(schemas) == 1 && len(schemas[0]) > 0
	if single && r.ofSchema[&schemas[0][0]].reader != nil {
		return r.ofSchema[&schemas[0][0]]
	}
	s := shape{reader: r, schemas: schemas}
	r.shapes++
	for _, schema := range schemas {
		n := r.node(schema, 0)
		s.add(n)
		if n.kinds != kindAny {
			s.kinds, s.anyText = s.kinds|n.kinds, s.anyText || n.anyText
		}
	}
	if s.kinds == 0 {
		s.kinds, s.anyText = kindAny, true
	}
	s.texts = sync.OnceValue(s.textChoices)
	if single {
		r.ofSchema[&schemas[0][0]] = s
	}
	r.spend(len(s.nodes))
	return s
}

func (s *shape) add(n *node) {
	if n.lastShape != s.shapes {
		n.lastShape, s.nodes = s.shapes, append(s.nodes, n)
		for _, part := range n.parts {
			s.add(part)
		}
	}
}

// keyword returns each value that the schemas have for a keyword.
func (s shape) keyword(name string) (values []rawjson.Value) {
	for _, n := range s.nodes {
		if value := n.keyword(name); value != nil {
			values = append(values, value)
		}
	}
	return values
}

// declared returns the schemas that "properties" has for a name.
func (s shape) declared(name string) (schemas []rawjson.Value) {
	s.spend(len(s.nodes))
	for _, n := range s.nodes {
		if schema := s.refs.Part(n.keyword("properties"), name); schema != nil {
			schemas = append(schemas, schema)
		}
	}
	return schemas
}

func (s shape) declares(name string) bool { return len(s.declared(name)) > 0 }

// matching returns the schemas that "patternProperties" has for a name.
func (s shape) matching(name string) (schemas []rawjson.Value) {
	for _, patterns := range s.keyword("patternProperties") {
		for source, schema := range rawjson.Members(patterns) {
			if s.pattern(rawjson.String(source)).MatchString(name) {
				schemas = append(schemas, schema)
			}
		}
	}
	return schemas
}

// names returns the declared properties, in the schema's order.
func (s shape) names() (names []string) {
	seen := map[string]bool{}
	for _, properties := range s.keyword("properties") {
		for quoted := range rawjson.Members(properties) {
			if name := rawjson.String(quoted); !seen[name] {
				seen[name], names = true, append(names, name)
			}
		}
	}
	return names
}

func (s shape) property(name string) shape {
	schemas := append(s.declared(name), s.matching(name)...)
	if len(schemas) == 0 {
		schemas = append(s.keyword("additionalProperties"), s.keyword("unevaluatedProperties")...)
	}
	return s.shape(schemas...)
}

func (s shape) element(index int) shape {
	s.spend(len(s.nodes))
	var schemas []rawjson.Value
	for _, n := range s.nodes {
		tuple, rest := n.items()
		if schema := s.refs.Part(tuple, strconv.Itoa(index)); schema != nil {
			rest = schema
		}
		if rest != nil {
			schemas = append(schemas, rest)
		}
	}
	return s.shape(schemas...)
}

func (s shape) choices() (choices []rawjson.Value) {
	for _, n := range s.nodes {
		choices = append(choices, n.choices()...)
	}
	return choices
}

func (s shape) textChoices() map[string]bool {
	texts := map[string]bool{}
	for _, choice := range s.choices() {
		if choice.Kind() == '"' {
			texts[rawjson.String(choice)] = true
		}
	}
	return texts
}

// allows reports whether the schemas name one of those types.
func (s shape) allows(k kinds) bool { return s.kinds != kindAny && s.kinds&k != 0 }
