package arguments

import (
	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpbus/internal/base/rawjson"
)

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

	requiredNames []string // once they are asked for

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
	shapes   int             // how many were made
	ofSchema map[*byte]shape // the shapes of single schemas

	patterns     map[string]*pattern
	slowPatterns int

	ofResult       bool // the schema judges a result, as a host would, and not what a server may take
	compiled       map[*byte]*jsonschema.Schema
	broken         error // a reference that leads nowhere
	matchMayRefuse bool  // a keyword such as "not" can turn a match of a pattern against a value

	// Of the check that is under way:
	budget
	doubted *pattern // one that could not be run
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
		anyText = anyText || part.anyText
		if part.kinds == kindAny {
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
	case n.keyword("properties") != nil, n.keyword("additionalProperties").Kind() == '{':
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
	if n.requiredNames != nil {
		return n.requiredNames
	}
	names := append([]string{}, stringsOf(n.keyword("required"))...)
	for name, property := range rawjson.Members(n.keyword("properties")) {
		if rawjson.IsTrue(rawjson.Get(property, "required")) {
			names = append(names, rawjson.String(name))
		}
	}
	n.requiredNames = names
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
