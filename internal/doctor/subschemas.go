package doctor

import (
	"bytes"
	"context"
	"slices"
	"strconv"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

// subschema is a schema within one of a tool's.
type subschema struct {
	value rawjson.Value
	path  string
	// partial means that it shares its value with other schemas, which may declare the properties.
	partial bool
}

// visit calls see for s and for each schema below it that describes a value.
func (s subschema) visit(see func(subschema)) {
	if s.value.Kind() != '{' {
		return
	}
	see(s)
	for key, value := range rawjson.Members(s.value) {
		switch keyword := rawjson.String(key); keyword {
		case "items", "additionalProperties":
			subschema{value, s.path + "." + keyword, false}.visit(see)
		case "properties", "$defs", "definitions":
			for name, member := range rawjson.Members(value) {
				// A definition without properties may be there to be combined with another.
				subschema{member, s.path + "." + keyword + "." + rawjson.String(name), keyword != "properties" && rawjson.Get(member, "properties") == nil}.visit(see)
			}
		case "prefixItems", "allOf", "anyOf", "oneOf":
			shared := keyword == "allOf" || s.partial || rawjson.Get(s.value, "properties") != nil
			for i, element := range slices.Collect(rawjson.Elements(value)) {
				subschema{element, s.path + "." + keyword + "." + strconv.Itoa(i), shared}.visit(see)
			}
		}
	}
}

// checkSubschemas looks for slips that leave a schema valid. The schema must have compiled, which bounds its size.
func (e *exam) checkSubschemas(ctx context.Context, found flaws, t tool, member string, root rawjson.Value) {
	subschema{value: root, path: member}.visit(func(s subschema) {
		for _, name := range s.undeclaredRequired() {
			found.note(flaw{toolsSchemas, Warn, `"required" names a property that the schema doesn't have`, "correct the name, or describe the property"},
				"%s: %s: %s", t.label, e.clip(s.path), e.clip(name))
		}
		if problem := s.defaultProblem(ctx, root); problem != "" {
			found.note(flaw{toolsSchemas, Warn, "a default doesn't fit its own schema, so a call that spells it out is not valid", "correct the default or the schema"},
				"%s: %s: %s", t.label, e.clip(s.path), e.clip(problem))
		}
	})
}

// undeclaredRequired returns the required names that nothing can be describing.
func (s subschema) undeclaredRequired() (names []string) {
	elsewhere := rawjson.Pick(s.value, "$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties")
	if s.partial || slices.ContainsFunc(elsewhere, func(v rawjson.Value) bool { return v != nil }) {
		return nil
	}
	properties := rawjson.Get(s.value, "properties")
	if properties == nil && rawjson.Get(s.value, "additionalProperties").Kind() == '{' {
		return nil // a map, some of whose keys must be there
	}
	declared := map[string]bool{}
	for name := range rawjson.Members(properties) {
		declared[rawjson.String(name)] = true
	}
	for required := range rawjson.Elements(rawjson.Get(s.value, "required")) {
		if name := rawjson.String(required); !declared[name] {
			names = append(names, name)
		}
	}
	return names
}

// defaultProblem says why the schema refuses its own default, or returns "".
func (s subschema) defaultProblem(ctx context.Context, root rawjson.Value) string {
	schema, value := s.value, rawjson.Get(s.value, "default")
	if value == nil {
		return ""
	}
	if bytes.Contains(schema, []byte(`"$ref"`)) {
		schema = rawjson.With(schema, rawjson.Field{Name: "$defs", Value: rawjson.Get(root, "$defs")},
			rawjson.Field{Name: "definitions", Value: rawjson.Get(root, "definitions")})
	}
	validator, _ := arguments.Compile(schema) // one that can't stand alone accepts anything
	if problems, _ := validator.Problems(ctx, value); len(problems) > 0 {
		return problems[0]
	}
	return ""
}
