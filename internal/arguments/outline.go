package arguments

import "mcpbus/internal/rawjson"

// worthOutlining is the size from which a value is decoded only as far as its schema looks.
const worthOutlining = 4 << 10

// decodeFor decodes a value for validation. Decoded, a large one takes many times its size, so a part of
// which the schema asks only the type is replaced by an empty one.
func decodeFor(schema, value rawjson.Value) any {
	if len(value) < worthOutlining {
		return rawjson.Decode(value, nil)
	}
	var properties, others rawjson.Value
	namesCount := false
	for keyword, setting := range rawjson.Members(schema) {
		switch string(rawjson.Text(keyword)) {
		case "type", "title", "description", "default", "examples", "format", "$schema", "$defs", "definitions":
		case "properties":
			properties, namesCount = setting, true
		case "additionalProperties":
			others, namesCount = setting, true
		case "required":
			namesCount = true
		case "items":
			if string(setting) != "{}" && !rawjson.IsTrue(setting) {
				return rawjson.Decode(value, nil)
			}
		default:
			return rawjson.Decode(value, nil)
		}
	}
	switch value.Kind() {
	case '"':
		if rawjson.GetString(schema, "format") == "regex" { // the one that ignoreFormats cannot turn off
			return rawjson.Decode(value, nil)
		}
		return ""
	case '[':
		return []any{}
	case '{':
		object := map[string]any{}
		if !namesCount {
			return object
		}
		for quoted, member := range rawjson.Members(value) {
			name, inner := rawjson.String(quoted), others
			if len(member) >= worthOutlining {
				if declared := rawjson.Get(properties, name); declared != nil {
					inner = declared
				}
			}
			object[name] = decodeFor(inner, member)
		}
		return object
	}
	return rawjson.Decode(value, nil)
}
