package arguments

import (
	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpbus/internal/base/rawjson"
)

// worthOutlining is the size from which a value is decoded only as far as its schema looks.
const worthOutlining = 4 << 10

// outline returns a decoded value that passes a schema if and only if value does. Decoded whole, a large one takes
// many times its size, so the parts that need no look, or have had one, are left empty. schema may be nil.
func outline(schema *jsonschema.Schema, text, value rawjson.Value) any {
	if schema == nil {
		return nil
	}
	if len(value) < worthOutlining || !looksOnlyAtParts(text) {
		return rawjson.Decode(value, nil)
	}
	switch value.Kind() {
	case '"':
		return ""
	case '[':
		return outlineArray(schema, value)
	case '{':
		return outlineObject(schema, text, value)
	}
	return rawjson.Decode(value, nil)
}

// looksOnlyAtParts reports whether a schema asks nothing of a value but its type, its members' names, and that
// each part fit a schema of its own.
func looksOnlyAtParts(schema rawjson.Value) bool {
	for keyword, setting := range rawjson.Members(schema) {
		switch string(rawjson.Text(keyword)) {
		case "type", "title", "description", "default", "examples", "$schema", "$defs", "definitions", "properties", "additionalProperties", "required":
		case "items":
			if setting.Kind() == '[' {
				return false
			}
		default:
			return false
		}
	}
	return true
}

// outlineArray checks one element at a time. If one fails, the array is kept up to there.
func outlineArray(schema *jsonschema.Schema, array rawjson.Value) []any {
	each := schema.Items2020
	if each == nil {
		return []any{}
	}
	count, failed := 0, false
	for element := range rawjson.Elements(array) {
		count++
		if each.Validate(rawjson.Decode(element, nil)) != nil {
			failed = true
			break
		}
	}
	kept := []any{}
	for element := range rawjson.Elements(array) {
		if !failed || len(kept) == count {
			break
		}
		kept = append(kept, rawjson.Decode(element, nil))
	}
	return kept
}

func outlineObject(schema *jsonschema.Schema, text, object rawjson.Value) map[string]any {
	outlined := map[string]any{}
	parts := &rawjson.Refs{Root: text}
	for quoted, member := range rawjson.Members(object) {
		name := rawjson.String(quoted)
		inner, _ := schema.AdditionalProperties.(*jsonschema.Schema)
		innerText := parts.Part(text, "additionalProperties")
		if declared := schema.Properties[name]; declared != nil {
			inner, innerText = declared, parts.Part(parts.Part(text, "properties"), name)
		}
		outlined[name] = outline(inner, innerText, member)
	}
	return outlined
}
