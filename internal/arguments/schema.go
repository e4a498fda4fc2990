package arguments

import (
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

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

// kindNamed also knows the names that generators take from their own languages. Any other allows anything.
func kindNamed(name string) kinds {
	switch strings.ToLower(name) {
	case "string", "str":
		return kindString
	case "number", "float", "double":
		return kindNumber
	case "integer", "int", "int32", "int64", "long":
		return kindInteger
	case "boolean", "bool":
		return kindBoolean
	case "array", "list":
		return kindArray
	case "object", "dict":
		return kindObject
	case "null":
		return kindNull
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
	kinds   kinds // the types that a value may have
	anyText bool  // strings are not limited to those of an enum
	unread  bool  // it is out of reach, and may say anything

	// parts are the schemas for the same value: first those that always hold, then the alternatives
	// of anyOf and oneOf, then those that hold on a condition.
	parts                 []*node
	binding, alternatives int

	texts map[string]bool // the strings among its choices, once they are asked for

	lastShape int // the number of the latest shape that has it
}

type member struct {
	name  []byte
	value rawjson.Value
}

// reader reads the schemas of one document, each once and only when it is needed.
type reader struct {
	refs     rawjson.Refs
	targets  targets
	nodes    map[*byte]*node
	shapes   int // how many were made
	patterns map[string]*pattern

	compiled       map[*byte]*jsonschema.Schema
	broken         error // a reference that leads nowhere
	matchMayRefuse bool  // a keyword such as "not" can turn a match of a pattern against a value

	// Of the check that is under way:
	budget
	doubted *pattern // one that could not be run
}

// shape is all that the schemas of one place in the arguments say. Without nodes, it says nothing.
type shape struct {
	*reader
	schemas []rawjson.Value
	nodes   []*node // of the schemas and all their parts
	kinds   kinds
	// anyText is set when a schema allows strings beyond those of an enum.
	anyText bool
}

func shapeOf(schema rawjson.Value) shape {
	r := &reader{
		refs: rawjson.Refs{Root: schema}, nodes: map[*byte]*node{},
		patterns: map[string]*pattern{}, compiled: map[*byte]*jsonschema.Schema{},
	}
	return r.shape(schema)
}

// shape unites schemas that are alternatives. One that names no type adds none.
func (r *reader) shape(schemas ...rawjson.Value) shape {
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

func newNode(schema rawjson.Value) *node {
	n := &node{kinds: kindAny, anyText: true, unread: len(schema) == 0, members: make([]member, 0, 4)}
	for name, value := range rawjson.Members(schema) {
		n.members = append(n.members, member{rawjson.Text(name), value})
	}
	return n
}

func (r *reader) node(schema rawjson.Value, depth int) *node {
	if len(schema) == 0 || depth > maxSchemaDepth {
		return newNode(nil)
	}
	if known := r.nodes[&schema[0]]; known != nil {
		return known
	}
	n := newNode(schema)
	r.nodes[&schema[0]] = n
	n.narrow(declaredKinds(n.keyword("type")), true)
	if not := n.keyword("not"); schema.Kind() == 'f' || rawjson.IsTrue(not) || not.Kind() == '{' && len(newNode(not).members) == 0 {
		n.narrow(0, false) // zod's way to write an optional value's absence
	}
	if choices := n.choices(); len(choices) > 0 {
		var allowed kinds
		for _, choice := range choices {
			allowed |= kindOf(choice)
		}
		n.narrow(allowed, false)
	}
	r.readParts(n, depth+1)
	if n.kinds == kindAny {
		n.narrow(n.impliedKinds(), true)
	}
	if n.nullable() {
		n.kinds |= kindNull
	}
	return n
}

func (r *reader) readParts(n *node, depth int) {
	var parts []*node
	required := elementsOf(n.keyword("allOf"))
	if ref := n.ref(); ref != nil {
		required = append(required, r.follow(rawjson.String(ref)))
	}
	for _, schema := range required {
		part := r.node(schema, depth)
		parts = append(parts, part)
		n.narrow(part.kinds, part.anyText)
	}
	for _, keyword := range [...]string{"anyOf", "oneOf"} {
		from := len(parts)
		for schema := range rawjson.Elements(n.keyword(keyword)) {
			parts = append(parts, r.node(schema, depth))
		}
		n.narrowToOneOf(parts[from:])
	}
	n.binding, n.alternatives = len(required), len(parts)-len(required)
	conditional := []rawjson.Value{n.keyword("then"), n.keyword("else")}
	for _, keyword := range [...]string{"dependentSchemas", "dependencies"} {
		for _, schema := range rawjson.Members(n.keyword(keyword)) {
			conditional = append(conditional, schema)
		}
	}
	for _, schema := range conditional {
		if schema.Kind() == '{' {
			parts = append(parts, r.node(schema, depth))
		}
	}
	n.parts = parts
}

// narrowToOneOf keeps the types that the alternatives name. Beside those, one that allows anything stands for text.
func (n *node) narrowToOneOf(alternatives []*node) {
	named, anyText, open := kinds(0), false, false
	for _, part := range alternatives {
		if anyText = anyText || part.anyText; part.kinds == kindAny {
			open = true
		} else {
			named |= part.kinds
		}
	}
	switch {
	case !open && named != 0:
		n.narrow(named, anyText)
	case open && n.kinds == kindAny && named&^kindNull != 0:
		n.narrow(named|kindString, true)
	}
}

// impliedKinds returns the type that a schema's keywords are about, for one that names none.
func (n *node) impliedKinds() kinds {
	switch {
	case n.keyword("properties") != nil:
		return kindObject
	case n.keyword("items") != nil, n.keyword("prefixItems") != nil:
		return kindArray
	case n.keyword("minimum") != nil, n.keyword("maximum") != nil:
		return kindNumber
	}
	return kindAny
}

// nullable reports whether the schema allows null in the way of OpenAPI 3.0 or Swagger.
func (n *node) nullable() bool {
	return rawjson.IsTrue(n.keyword("nullable")) || rawjson.IsTrue(n.keyword("x-nullable"))
}

// required returns the names that the schema requires, also by draft 3's "required": true in a property.
func (n *node) required() []string {
	names := stringsOf(n.keyword("required"))
	for name, property := range rawjson.Members(n.keyword("properties")) {
		if rawjson.IsTrue(rawjson.Get(property, "required")) {
			names = append(names, rawjson.String(name))
		}
	}
	return names
}

// items returns the schemas of an array's first elements, and the schema of the rest.
func (n *node) items() (tuple, rest rawjson.Value) {
	if items := n.keyword("items"); items.Kind() == '[' { // how drafts before 2020-12 write a tuple
		return items, n.keyword("additionalItems")
	}
	return n.keyword("prefixItems"), n.keyword("items")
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

func stringsOf(array rawjson.Value) (texts []string) {
	for element := range rawjson.Elements(array) {
		if element.Kind() == '"' {
			texts = append(texts, rawjson.String(element))
		}
	}
	return texts
}

func declaredKinds(keyword rawjson.Value) (declared kinds) {
	for name := range rawjson.Elements(keyword) {
		declared |= kindNamed(rawjson.Plain(name)) // YAML turns "null" into null
	}
	if declared == 0 {
		return kindNamed(rawjson.String(keyword))
	}
	return declared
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

// lists reports whether text is one of the choices.
func (s shape) lists(text string) bool {
	return slices.ContainsFunc(s.nodes, func(n *node) bool {
		if n.texts == nil {
			n.texts = map[string]bool{}
			for _, choice := range n.choices() {
				if choice.Kind() == '"' {
					n.texts[rawjson.String(choice)] = true
				}
			}
		}
		return n.texts[text]
	})
}

// allows reports whether the schemas name one of those types.
func (s shape) allows(k kinds) bool { return s.kinds != kindAny && s.kinds&k != 0 }
