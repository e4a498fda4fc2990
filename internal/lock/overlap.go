package lock

import (
	"slices"
	"strings"

	"mcpbus/internal/base/rawjson"
)

// mayOverlap reports whether some value might fit two branches of a oneOf, and so fail it. Branches are
// known to be apart if they differ in type, in their listed values, or in those of a member that both require.
func mayOverlap(branches rawjson.Value, root *rawjson.Refs) bool {
	const maxBranches = 1000
	var earlier []traits
	for branch := range rawjson.Elements(branches) {
		inlined, _ := inline(branch, root)
		next := traitsOf(inlined)
		if len(earlier) == maxBranches || slices.ContainsFunc(earlier, next.overlap) {
			return true
		}
		earlier = append(earlier, next)
	}
	return false
}

// traits are the sets from which a schema takes its "type", its "value", and each required "member NAME".
type traits map[string]map[string]bool

func traitsOf(schema rawjson.Value) traits {
	t := traits{"value": listedValues(schema)}
	if declared := rawjson.Get(schema, "type"); declared != nil {
		t["type"] = map[string]bool{}
		for name := range rawjson.Elements(asList(declared)) {
			t["type"][strings.Replace(rawjson.String(name), "integer", "number", 1)] = true
		}
	}
	if rawjson.GetString(schema, "type") != "object" { // any other value passes "required"
		return t
	}
	required := map[string]bool{}
	for name := range rawjson.Elements(rawjson.Get(schema, "required")) {
		required[rawjson.String(name)] = true
	}
	for name, property := range rawjson.Members(rawjson.Get(schema, "properties")) {
		if values := listedValues(property); values != nil && required[rawjson.String(name)] {
			t["member "+rawjson.String(name)] = values
		}
	}
	return t
}

// listedValues returns nil unless the schema has a const or an enum.
func listedValues(schema rawjson.Value) map[string]bool {
	listed := rawjson.Pick(schema, "const", "enum")
	if listed[0] != nil {
		return map[string]bool{identity(listed[0]): true}
	} else if listed[1].Kind() != '[' {
		return nil
	}
	values := map[string]bool{}
	for value := range rawjson.Elements(listed[1]) {
		values[identity(value)] = true
	}
	return values
}

func (t traits) overlap(other traits) bool {
	for name, ours := range t {
		shared := ours == nil || other[name] == nil
		for value := range ours {
			shared = shared || other[name][value]
		}
		if !shared {
			return false
		}
	}
	return true
}
