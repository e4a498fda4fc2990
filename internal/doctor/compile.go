package doctor

import (
	"bytes"
	"slices"

	"mcpbus/internal/arguments"
	"mcpbus/internal/rawjson"
)

// soundParts holds the parts of the schemas that have compiled. Compiling is by far the doctor's slowest work, and the
// schemas of a long list are made of few different parts.
type soundParts struct {
	drafts arguments.Drafts
	known  map[string]bool
}

// compile returns why a schema, which is an object, doesn't compile.
func (sound *soundParts) compile(schema rawjson.Value) error {
	parts := partsOf(schema)
	if parts != nil && !slices.ContainsFunc(parts, func(part string) bool { return !sound.known[part] }) {
		return nil
	}
	if err := sound.drafts.Check(schema); err != nil {
		return err
	}
	if sound.known == nil {
		sound.known = map[string]bool{}
	}
	for _, part := range parts {
		sound.known[part] = true
	}
	return nil
}

// partsOf returns the schema of each property and what is left, without the names and prose that can't be at fault.
// It returns nil where the parts can't be judged alone: if they may refer to each other, or add up to a limit.
func partsOf(schema rawjson.Value) (parts []string) {
	const largest = 64 << 10
	draft, properties := rawjson.Get(schema, "$schema"), rawjson.Get(schema, "properties")
	rest := rawjson.With(schema, rawjson.Field{Name: "$schema"})
	if len(schema) > largest || properties.Kind() != '{' || bytes.Contains(rest, []byte(`"$`)) ||
		bytes.Contains(rest, []byte(`\u0024`)) || bytes.Contains(draft, []byte("draft-04")) { // whose "id" has no $
		return nil
	}
	for _, property := range rawjson.Members(properties) {
		parts = append(parts, string(draft)+" property "+string(withoutProse(property)))
	}
	rest = rawjson.With(withoutProse(rest), rawjson.Field{Name: "properties"})
	if isSetOfNames(rawjson.Get(rest, "required")) {
		rest = rawjson.With(rest, rawjson.Field{Name: "required"})
	}
	return append(parts, string(draft)+" root "+string(rest))
}

func withoutProse(schema rawjson.Value) rawjson.Value {
	for _, keyword := range [...]string{"description", "title"} {
		if rawjson.Get(schema, keyword).Kind() == '"' {
			schema = rawjson.With(schema, rawjson.Field{Name: keyword})
		}
	}
	return schema
}

func isSetOfNames(list rawjson.Value) bool {
	seen := map[string]bool{}
	for name := range rawjson.Elements(list) {
		if name.Kind() != '"' || seen[rawjson.String(name)] {
			return false
		}
		seen[rawjson.String(name)] = true
	}
	return list.Kind() == '['
}
