package arguments

import (
	"encoding/json"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"

	"mcpbus/internal/base/rawjson"
)

// enum is the keywords enum and const as a set, where the library would search a list for each value.
type enum struct {
	size       int
	scalars    map[any]bool
	containers []*jsonschema.Schema
}

func enumOf(choices []rawjson.Value) *enum {
	e := &enum{size: len(choices), scalars: make(map[any]bool, len(choices))}
	for _, choice := range choices {
		value := rawjson.Decode(choice, nil)
		if key, scalar := scalarKey(value); scalar {
			e.scalars[key] = true
		} else {
			e.containers = append(e.containers, &jsonschema.Schema{Const: &value})
		}
	}
	return e
}

// scalarKey returns a key that is the same for 1 and 1.0.
func scalarKey(value any) (key any, scalar bool) {
	switch value := value.(type) {
	case map[string]any, []any:
		return nil, false
	case json.Number:
		if exact := exactNumber(string(value)); exact != nil {
			return json.Number(exact.RatString()), true
		}
	}
	return value, true
}

func (e *enum) has(value any) bool {
	if key, scalar := scalarKey(value); scalar {
		return e.scalars[key]
	}
	return slices.ContainsFunc(e.containers, func(choice *jsonschema.Schema) bool { return choice.Validate(value) == nil })
}

// Validate makes enum an extension of the library.
func (e *enum) Validate(check *jsonschema.ValidatorContext, value any) {
	if !e.has(value) {
		check.AddError(&kind.Enum{})
	}
}
