package arguments

import (
	"bytes"
	"errors"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpbus/internal/base/rawjson"
)

// compile returns a schema in the form that the library validates with, or nil for what is no schema.
// The library's own compiler refuses a whole document for one slip, and takes quadratic time. Here each keyword
// of any draft means what it plainly says, and one that makes no sense says nothing.
func (r *reader) compile(schema rawjson.Value) *jsonschema.Schema {
	if k := schema.Kind(); k == 't' || k == 'f' {
		return &jsonschema.Schema{Bool: new(k == 't')}
	} else if k != '{' {
		return nil
	}
	if known := r.compiled[&schema[0]]; known != nil {
		return known
	}
	n := r.node(schema, 0)
	s := &jsonschema.Schema{DraftVersion: 2020}
	whole := s
	if n.nullable() {
		whole = &jsonschema.Schema{DraftVersion: 2020, If: &jsonschema.Schema{Types: kindNull.types()}, Else: s}
	}
	r.compiled[&schema[0]] = whole
	r.compileValue(s, n)
	r.compileObject(s, n)
	r.compileArray(s, n)
	r.compileParts(s, n)
	s.Format = r.hook(s)
	return whole
}

func (r *reader) compileValue(s *jsonschema.Schema, n *node) {
	s.Types = declaredKinds(n.keyword("type")).types()
	if choices := n.choices(); len(choices) > 0 {
		s.Extensions = []jsonschema.SchemaExt{enumOf(choices)}
	}
	s.Minimum, s.ExclusiveMinimum = n.bounds("minimum", "exclusiveMinimum")
	s.Maximum, s.ExclusiveMaximum = n.bounds("maximum", "exclusiveMaximum")
	if factor := n.number("multipleOf"); factor != nil && factor.Sign() > 0 {
		s.MultipleOf = factor
	}
	s.MinLength, s.MaxLength = n.count("minLength"), n.count("maxLength")
	if source := n.keyword("pattern"); source.Kind() == '"' {
		s.Pattern = r.pattern(rawjson.String(source))
	} else if r.ofResult {
		s.Pattern = formatPattern(rawjson.String(n.keyword("format")))
	}
}

func (r *reader) compileObject(s *jsonschema.Schema, n *node) {
	s.Required = n.required()
	if properties := n.keyword("properties"); !r.ofResult && bytes.Contains(properties, []byte(`"readOnly"`)) {
		// In OpenAPI such a member is required only of a response.
		s.Required = slices.DeleteFunc(slices.Clone(s.Required), func(name string) bool {
			property := r.node(r.refs.Part(properties, name), 0)
			return rawjson.IsTrue(property.keyword("readOnly")) && property.keyword("default") == nil
		})
	}
	s.MinProperties, s.MaxProperties = n.count("minProperties"), n.count("maxProperties")
	if properties := n.keyword("properties"); properties != nil {
		s.Properties = map[string]*jsonschema.Schema{}
		for name, schema := range rawjson.Members(properties) {
			s.Properties[rawjson.String(name)] = r.compileOrAny(schema)
		}
	}
	if patterns := n.keyword("patternProperties"); patterns != nil {
		s.PatternProperties, r.matchMayRefuse = map[jsonschema.Regexp]*jsonschema.Schema{}, true
		for source, schema := range rawjson.Members(patterns) {
			s.PatternProperties[r.pattern(rawjson.String(source))] = r.compileOrAny(schema)
		}
	}
	if more := r.compile(n.keyword("additionalProperties")); more != nil && more.Bool != nil {
		s.AdditionalProperties = *more.Bool
	} else if more != nil {
		s.AdditionalProperties = more
	}
	s.PropertyNames, s.UnevaluatedProperties = r.compile(n.keyword("propertyNames")), r.compile(n.keyword("unevaluatedProperties"))
	for _, keyword := range [...]string{"dependencies", "dependentRequired", "dependentSchemas"} {
		for name, needs := range rawjson.Members(n.keyword(keyword)) {
			if s.Dependencies == nil {
				s.Dependencies = map[string]any{}
			}
			s.Dependencies[rawjson.String(name)] = stringsOf(needs)
			if schema := r.compile(needs); schema != nil {
				s.Dependencies[rawjson.String(name)] = schema
			}
		}
	}
}

func (r *reader) compileArray(s *jsonschema.Schema, n *node) {
	tuple, rest := n.items()
	if rest == nil && len(n.parts) == 0 && n.keyword("contains") == nil { // elsewhere it is left to the server
		rest = n.keyword("unevaluatedItems")
	}
	s.PrefixItems, s.Items2020 = r.compileEach(tuple), r.compile(rest)
	s.MinItems, s.MaxItems, s.UniqueItems = n.count("minItems"), n.count("maxItems"), rawjson.IsTrue(n.keyword("uniqueItems"))
	s.Contains, s.MinContains, s.MaxContains = r.compile(n.keyword("contains")), n.count("minContains"), n.count("maxContains")
}

func (r *reader) compileParts(s *jsonschema.Schema, n *node) {
	if ref := rawjson.String(n.ref()); ref != "" {
		s.Ref = r.compile(r.follow(ref))
		if s.Ref == nil && strings.HasPrefix(ref, "#") {
			r.broken = fmt.Errorf("it refers to %s, which it doesn't have", ref)
		} else if s.Ref == nil {
			r.broken = notFetched(ref)
		}
	}
	s.AllOf, s.AnyOf, s.OneOf = r.compileEach(n.keyword("allOf")), r.compileAlternatives(s, n.keyword("anyOf")), r.compileAlternatives(s, n.keyword("oneOf"))
	if !r.ofResult && s.AnyOf == nil && n.overlapsByDesign() {
		s.AnyOf, s.OneOf = s.OneOf, nil
	}
	s.Not, s.If = r.compile(n.keyword("not")), r.compile(n.keyword("if"))
	s.Then, s.Else = r.compile(n.keyword("then")), r.compile(n.keyword("else"))
	if s.OneOf != nil || s.Not != nil || s.If != nil || s.MaxContains != nil {
		r.matchMayRefuse = true
	}
}

// overlapsByDesign reports whether a oneOf can only be meant as an anyOf: OpenAPI's discriminator chooses
// among its alternatives, or they are integer and number.
func (n *node) overlapsByDesign() bool {
	alternatives := n.parts[n.binding : n.binding+n.alternatives]
	has := func(k kinds) bool {
		return slices.ContainsFunc(alternatives, func(part *node) bool { return part.kinds == k && len(part.members) == 1 })
	}
	return n.keyword("discriminator") != nil || has(kindInteger) && has(kindNumber)
}

// compileAlternatives gives s an enum instead, if the alternatives are only constants with titles.
func (r *reader) compileAlternatives(s *jsonschema.Schema, alternatives rawjson.Value) []*jsonschema.Schema {
	var constants []rawjson.Value
	for schema := range rawjson.Elements(alternatives) {
		n := r.node(schema, 0)
		saysMore := slices.ContainsFunc(n.members, func(m member) bool {
			return !slices.Contains([]string{"const", "type", "title", "description"}, string(m.name))
		})
		if saysMore || n.keyword("const") == nil {
			return r.compileEach(alternatives)
		}
		constants = append(constants, n.keyword("const"))
	}
	if constants != nil {
		s.Extensions = append(s.Extensions, enumOf(constants))
	}
	return nil
}

func notFetched(url string) error { return fmt.Errorf("it refers to %s, which is never fetched", url) }

func (r *reader) compileOrAny(schema rawjson.Value) *jsonschema.Schema {
	if compiled := r.compile(schema); compiled != nil {
		return compiled
	}
	return &jsonschema.Schema{Bool: new(true)}
}

func (r *reader) compileEach(schemas rawjson.Value) (compiled []*jsonschema.Schema) {
	for schema := range rawjson.Elements(schemas) {
		compiled = append(compiled, r.compileOrAny(schema))
	}
	return compiled
}

// checkLoops refuses a document in which a schema applies itself to the same value again.
func (r *reader) checkLoops() error {
	finished := map[*jsonschema.Schema]bool{}
	var loops func(*jsonschema.Schema) bool
	loops = func(s *jsonschema.Schema) bool {
		if done, begun := finished[s]; s == nil || begun {
			return begun && !done
		}
		finished[s] = false
		found := slices.ContainsFunc(slices.Concat([]*jsonschema.Schema{s.Ref, s.Not, s.If, s.Then, s.Else}, s.AllOf, s.AnyOf, s.OneOf), loops)
		finished[s] = true
		return found
	}
	for _, s := range r.compiled {
		if s.Ref != nil && loops(s) || s.Else != nil && loops(s) {
			return errors.New("a part of it refers to itself without end")
		}
	}
	return nil
}

// wrongTag is the failure of an object whose member of that name isn't the one value that a schema allows.
type wrongTag string

func (name wrongTag) Error() string { return string(name) }

// hook returns a format, which is what the library calls before it looks inside a value. It spends the budget,
// and turns away an object that is tagged as another alternative, so that its members aren't checked for each.
func (r *reader) hook(s *jsonschema.Schema) *jsonschema.Format {
	var tags []string
	for name, property := range s.Properties {
		if len(property.Extensions) > 0 && property.Extensions[0].(*enum).size == 1 {
			tags = append(tags, name)
		}
	}
	slices.Sort(tags)
	return &jsonschema.Format{Validate: func(value any) error {
		object, _ := value.(map[string]any)
		array, _ := value.([]any)
		for _, name := range tags {
			if tag, given := object[name]; given && !s.Properties[name].Extensions[0].(*enum).has(tag) {
				return wrongTag(name)
			}
		}
		r.spend(1 + len(s.AllOf) + len(s.AnyOf) + len(s.OneOf) + len(s.Required) + len(object) + len(array))
		return nil
	}}
}

// types returns the kinds as the library's set, or nil for any.
func (k kinds) types() *jsonschema.Types {
	if k == kindAny {
		return nil
	}
	types := new(jsonschema.Types)
	for _, name := range k.names() {
		types.Add(name)
	}
	return types
}

// exactNumber returns nil for what is no JSON number, or has an exponent that would take long to work out.
func exactNumber(text string) *big.Rat {
	const maxExponent = 1000
	_, exponent, _ := strings.Cut(strings.ToLower(text), "e")
	if power, _ := strconv.Atoi(exponent); power > maxExponent || power < -maxExponent {
		return nil
	}
	number, _ := new(big.Rat).SetString(text)
	return number
}

func (n *node) number(keyword string) *big.Rat {
	if value := n.keyword(keyword); value.Kind() == '0' {
		return exactNumber(string(value))
	}
	return nil
}

func (n *node) count(keyword string) *int {
	if number := n.number(keyword); number != nil && number.IsInt() && number.Sign() >= 0 && number.Num().IsInt64() {
		return new(int(number.Num().Int64()))
	}
	return nil
}

// bounds also reads the form of draft 4 and OpenAPI 3.0, where true makes the other keyword exclusive.
func (n *node) bounds(inclusive, exclusive string) (_, _ *big.Rat) {
	if rawjson.IsTrue(n.keyword(exclusive)) {
		return nil, n.number(inclusive)
	}
	return n.number(inclusive), n.number(exclusive)
}
