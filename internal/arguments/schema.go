package arguments

import (
	"regexp"
	"strings"

	"mcpbus/internal/rawjson"
)

// kinds is a set of JSON types.
type kinds uint8

const (
	kindString kinds = 1 << iota
	kindInteger
	kindFraction
	kindBoolean
	kindArray
	kindObject
	kindNull

	kindNumber = kindInteger | kindFraction
	kindAny    = kindNull<<1 - 1
)

// kindNames has "number" before "integer", which it covers.
var kindNames = [...]struct {
	name string
	kinds
}{
	{"string", kindString}, {"number", kindNumber}, {"integer", kindInteger}, {"boolean", kindBoolean},
	{"array", kindArray}, {"object", kindObject}, {"null", kindNull},
}

func kindNamed(name string) kinds {
	for _, k := range kindNames {
		if k.name == name {
			return k.kinds
		}
	}
	return kindAny
}

func kindOf(value rawjson.Value) kinds {
	switch value.Kind() {
	case '"':
		return kindString
	case 't', 'f':
		return kindBoolean
	case '[':
		return kindArray
	case '{':
		return kindObject
	case 'n':
		return kindNull
	}
	return kindNumber
}

func (k kinds) names() (names []string) {
	for _, known := range kindNames {
		if k&known.kinds == known.kinds {
			names, k = append(names, known.name), k&^known.kinds
		}
	}
	return names
}

func (k kinds) String() string { return "a JSON " + strings.Join(k.names(), " or ") }

// maxSchemaDepth bounds how far references and combinations are followed.
const maxSchemaDepth = 64

// node is one schema. It is read leniently: a keyword that makes no sense says nothing.
type node struct {
	members []member
	parts   []*node // what $ref, allOf, anyOf and oneOf bring in
	binding int     // how many of the first parts always hold, not being alternatives
	kinds   kinds   // the types that a value may have
	anyText bool    // strings are not limited to those of an enum

	lastShape int // the number of the latest shape that has it
}

type member struct {
	name  []byte
	value rawjson.Value
}

// reader reads the schemas of one document, each once and only when it is needed.
type reader struct {
	refs   rawjson.Refs
	nodes  map[*byte]*node
	shapes int // how many were made
}

// shape is all that the schemas of one place in the arguments say. Without nodes, it says nothing.
type shape struct {
	*reader
	nodes []*node
	kinds kinds
	// anyText is set when a schema allows strings beyond those of an enum.
	anyText bool
}

func shapeOf(schema rawjson.Value) shape {
	r := &reader{refs: rawjson.Refs{Root: schema}, nodes: map[*byte]*node{}}
	return r.shape(schema)
}

// shape unites schemas that are alternatives. One that names no type adds none.
func (r *reader) shape(schemas ...rawjson.Value) shape {
	s := shape{reader: r}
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

func (r *reader) node(schema rawjson.Value, depth int) *node {
	n := &node{kinds: kindAny, anyText: true}
	if len(schema) == 0 || depth > maxSchemaDepth {
		return n
	}
	if known := r.nodes[&schema[0]]; known != nil {
		return known
	}
	r.nodes[&schema[0]] = n
	n.members = make([]member, 0, 4)
	for name, value := range rawjson.Members(schema) {
		n.members = append(n.members, member{rawjson.Text(name), value})
	}
	n.narrow(declaredKinds(n.keyword("type")), true)
	if choices := n.choices(); len(choices) > 0 {
		var allowed kinds
		for _, choice := range choices {
			allowed |= kindOf(choice)
		}
		n.narrow(allowed, false)
	}
	required := elementsOf(n.keyword("allOf"))
	if ref := n.keyword("$ref"); ref != nil {
		required = append(required, r.refs.Follow(rawjson.String(ref)))
	}
	for _, schema := range required {
		part := r.node(schema, depth+1)
		n.parts = append(n.parts, part)
		n.narrow(part.kinds, part.anyText)
	}
	n.binding = len(n.parts)
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		allowed, anyText := kinds(0), false
		for schema := range rawjson.Elements(n.keyword(keyword)) {
			part := r.node(schema, depth+1)
			n.parts = append(n.parts, part)
			allowed, anyText = allowed|part.kinds, anyText || part.anyText
		}
		if allowed != 0 {
			n.narrow(allowed, anyText)
		}
	}
	return n
}

func (n *node) keyword(name string) rawjson.Value {
	for _, m := range n.members {
		if string(m.name) == name {
			return m.value
		}
	}
	return nil
}

func (n *node) narrow(allowed kinds, anyText bool) {
	n.kinds &= allowed
	n.anyText = n.anyText && anyText && n.kinds&kindString != 0
}

func (n *node) choices() []rawjson.Value {
	if only := n.keyword("const"); only != nil {
		return []rawjson.Value{only}
	}
	return elementsOf(n.keyword("enum"))
}

// elementsOf allocates nothing for a keyword that is absent, as most are.
func elementsOf(array rawjson.Value) (elements []rawjson.Value) {
	for element := range rawjson.Elements(array) {
		elements = append(elements, element)
	}
	return elements
}

func declaredKinds(keyword rawjson.Value) (declared kinds) {
	for name := range rawjson.Elements(keyword) {
		declared |= kindNamed(rawjson.String(name))
	}
	if declared == 0 {
		return kindNamed(rawjson.String(keyword))
	}
	return declared
}

// keyword returns each value that the schemas have at a path of keywords.
func (s shape) keyword(name string, path ...string) (values []rawjson.Value) {
	for _, n := range s.nodes {
		if value := rawjson.Get(n.keyword(name), path...); value != nil {
			values = append(values, value)
		}
	}
	return values
}

func (s shape) declares(name string) bool { return len(s.keyword("properties", name)) > 0 }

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
	schemas := s.keyword("properties", name)
	for _, patterns := range s.keyword("patternProperties") {
		for pattern, schema := range rawjson.Members(patterns) {
			if matches, _ := regexp.MatchString(rawjson.String(pattern), name); matches {
				schemas = append(schemas, schema)
			}
		}
	}
	if len(schemas) == 0 {
		schemas = append(s.keyword("additionalProperties"), s.keyword("unevaluatedProperties")...)
	}
	return s.shape(schemas...)
}

func (s shape) element(index int) shape {
	var schemas []rawjson.Value
	for _, n := range s.nodes {
		tuple, rest := n.keyword("prefixItems"), n.keyword("items")
		if rest.Kind() == '[' { // how drafts before 2020-12 write a tuple
			tuple, rest = rest, n.keyword("additionalItems")
		}
		if schema := rawjson.Element(tuple, index); schema != nil {
			rest = schema
		}
		schemas = append(schemas, rest)
	}
	return s.shape(schemas...)
}

func (s shape) choices() (choices []rawjson.Value) {
	for _, n := range s.nodes {
		choices = append(choices, n.choices()...)
	}
	return choices
}

// allows reports whether the schemas name one of those types.
func (s shape) allows(k kinds) bool { return s.kinds != kindAny && s.kinds&k != 0 }
