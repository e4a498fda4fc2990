package arguments

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"

	"mcpbus/internal/base/rawjson"
)

// maxForms bounds the combinations of alternatives that one place is read as.
const maxForms = 64

// Place is what a schema asks of one place in the arguments, for code that makes values. A schema that holds itself
// leads back to the same Place. It is not safe for concurrent use.
type Place struct {
	reader  *reader
	known   map[string]*Place
	schemas []rawjson.Value // all of which hold
	forms   []*Form
}

// Form is one way to fill a place: an alternative with one type, and all that holds together with it.
type Form struct {
	Type    string          // as JSON Schema names it; empty if there are Choices
	Choices []rawjson.Value // of enum or const
	// Examples are the default and the schema's own examples.
	Examples                     []rawjson.Value
	Default                      rawjson.Value
	Description, Format, Pattern string

	Minimum, Maximum, MultipleOf *big.Rat // a bound may be exclusive
	MinSize, MaxSize             int      // of a string, an array or an object; MaxSize is -1 for none
	Unique                       bool

	Members []Member
	Tuple   []*Place
	Rest    *Place // further elements; for an object further members, or nil if it describes none
	Names   *Place // of further members
}

// Member is a property of an object.
type Member struct {
	Name     string
	Required bool
	*Place
}

// PlaceOf returns the place of the arguments as a whole.
func PlaceOf(schema rawjson.Value) (*Place, error) {
	if _, err := Compile(schema); err != nil {
		return nil, err
	}
	document := &Place{reader: shapeOf(schema).reader, known: map[string]*Place{}}
	return document.place(schema, rawjson.Value(`{"type":"object"}`)), nil
}

func (p *Place) place(schemas ...rawjson.Value) *Place {
	schemas = slices.DeleteFunc(schemas, func(schema rawjson.Value) bool { return len(schema) == 0 })
	key := ""
	for _, schema := range schemas {
		key += fmt.Sprintf("%p ", &schema[0])
	}
	if p.known[key] == nil {
		p.known[key] = &Place{reader: p.reader, known: p.known, schemas: schemas}
	}
	return p.known[key]
}

// Admits reports whether a value is valid here, as far as can be told.
func (p *Place) Admits(value rawjson.Value) bool {
	refused := false
	_ = p.reader.bounded(context.Background(), value, func() {
		refused = slices.ContainsFunc(p.schemas, func(schema rawjson.Value) bool {
			failure, _ := p.reader.apply(schema, value)
			return failure != nil
		})
	})
	return !refused
}

// Forms returns the ways to fill the place. They leave out conditions and "not", so Admits has the last word.
func (p *Place) Forms() []*Form {
	if p.forms != nil {
		return p.forms
	}
	ways := [][]*node{nil}
	for _, schema := range p.schemas {
		ways = p.reader.node(schema, 0).extend(ways)
	}
	p.forms = []*Form{}
	for _, nodes := range ways {
		allowed, choices := kindAny, []rawjson.Value(nil)
		for _, n := range nodes {
			allowed &= n.kinds
			if choices == nil {
				choices = n.choices()
			}
		}
		if choices != nil {
			p.forms, allowed = append(p.forms, &Form{Choices: choices}), 0
		}
		if slices.ContainsFunc(nodes, (*node).nullable) {
			allowed |= kindNull
		}
		for _, name := range allowed.names() {
			p.forms = append(p.forms, p.form(name, nodes))
		}
	}
	return p.forms
}

// extend adds a schema to each set of schemas that hold together, and splits the set at its alternatives.
func (n *node) extend(ways [][]*node) (extended [][]*node) {
	for _, way := range ways {
		if len(extended) >= maxForms {
			break
		}
		if slices.Contains(way, n) {
			extended = append(extended, way)
			continue
		}
		bound := [][]*node{append(slices.Clip(way), n)}
		for _, part := range n.parts[:n.binding] {
			bound = part.extend(bound)
		}
		if n.alternatives == 0 {
			extended = append(extended, bound...)
		}
		for _, part := range n.parts[n.binding:][:n.alternatives] {
			if len(extended) < maxForms {
				extended = append(extended, part.extend(bound)...)
			}
		}
	}
	return extended
}

func (p *Place) form(typeName string, nodes []*node) *Form {
	f, all := &Form{Type: typeName, MaxSize: -1}, shape{reader: p.reader, nodes: nodes}
	size := map[string]string{"string": "Length", "array": "Items", "object": "Properties"}[typeName]
	for _, n := range nodes {
		if value := n.keyword("default"); value != nil {
			f.Default, f.Examples = value, append(f.Examples, value)
		}
		f.Examples = append(f.Examples, elementsOf(n.keyword("examples"))...)
		f.Description = cmp.Or(f.Description, rawjson.String(n.keyword("description")))
		f.Format = cmp.Or(f.Format, rawjson.String(n.keyword("format")))
		f.Pattern = cmp.Or(f.Pattern, rawjson.String(n.keyword("pattern")))
		f.Unique = f.Unique || rawjson.IsTrue(n.keyword("uniqueItems"))
		f.Minimum = tightest(1, f.Minimum, n.number("minimum"), n.number("exclusiveMinimum"))
		f.Maximum = tightest(-1, f.Maximum, n.number("maximum"), n.number("exclusiveMaximum"))
		if factor := n.number("multipleOf"); factor != nil && factor.Sign() > 0 {
			f.MultipleOf = factor
		}
		if least := n.count("min" + size); least != nil {
			f.MinSize = max(f.MinSize, *least)
		}
		if most := n.count("max" + size); most != nil && (f.MaxSize < 0 || *most < f.MaxSize) {
			f.MaxSize = *most
		}
	}
	switch typeName {
	case "object":
		p.readMembers(f, all)
	case "array":
		p.readElements(f, nodes)
	}
	return f
}

// tightest returns the greatest of the bounds for a direction of 1, and the least for -1.
func tightest(direction int, bounds ...*big.Rat) (best *big.Rat) {
	for _, bound := range bounds {
		if bound != nil && (best == nil || bound.Cmp(best) == direction) {
			best = bound
		}
	}
	return best
}

func (p *Place) readMembers(f *Form, all shape) {
	names, required := all.names(), map[string]bool{}
	for _, n := range all.nodes {
		for _, name := range n.required() {
			if !required[name] && !all.declares(name) {
				names = append(names, name)
			}
			required[name] = true
		}
	}
	for _, name := range names {
		f.Members = append(f.Members, Member{name, required[name], p.place(all.declared(name)...)})
	}
	rest, naming := all.keyword("additionalProperties"), all.keyword("propertyNames")
	for _, patterns := range all.keyword("patternProperties") {
		for source, schema := range rawjson.Members(patterns) {
			rest, naming = []rawjson.Value{schema}, []rawjson.Value{rawjson.Object(rawjson.Field{Name: "pattern", Value: source})}
		}
	}
	if len(names) == 0 || len(rest) > 0 && len(p.reader.node(rest[0], 0).members) > 0 {
		f.Rest, f.Names = p.place(rest...), p.place(naming...)
	}
}

func (p *Place) readElements(f *Form, nodes []*node) {
	var rests []rawjson.Value
	for _, n := range nodes {
		tuple, rest := n.items()
		rests = append(rests, rest, n.keyword("contains"))
		if f.Tuple == nil {
			for schema := range rawjson.Elements(tuple) {
				f.Tuple = append(f.Tuple, p.place(schema))
			}
		}
	}
	f.Rest = p.place(rests...)
}
