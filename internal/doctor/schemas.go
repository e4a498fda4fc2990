package doctor

import (
	"context"
	"strings"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
	"mcpbus/internal/resolve/entry"
)

// maxPropertyName is the longest name of an argument that Claude's API takes.
const maxPropertyName = 64

func (e *exam) checkSchemas(ctx context.Context, found flaws, drafts *arguments.Drafts, t tool) {
	for _, member := range [...]string{"inputSchema", "outputSchema"} {
		schema, input := rawjson.Get(t.value, member), member == "inputSchema"
		if schema == nil && !input {
			continue
		}
		if schema.Kind() != '{' {
			status := Warn
			if input {
				status = Fail
			}
			found.note(flaw{toolsSchemas, status, "an " + member + " is no object, for which hosts may refuse the whole list",
				`write one, if only {"type": "object"}`}, "%s", t.label)
			continue
		}
		if err := drafts.Check(schema); err != nil {
			found.note(flaw{toolsSchemas, Warn, "a schema doesn't compile, so hosts may refuse the tool",
				"make it valid JSON Schema 2020-12, with its definitions inside it"}, "%s: %s: %s", t.label, member, e.clip(err.Error()))
		} else {
			e.checkSubschemas(ctx, found, t, member, schema)
		}
		// The modern era allows any schema for the output.
		if rawjson.GetString(schema, "type") != "object" && (input || !e.info.Modern) {
			found.note(flaw{toolsSchemas, Warn, `hosts may refuse the whole list for a schema whose root is not "type": "object"`,
				`add "type": "object", and wrap any other value in a property`}, "%s: %s", t.label, member)
		}
		for _, keyword := range [...]string{"oneOf", "anyOf", "allOf"} {
			if input && rawjson.Get(schema, keyword) != nil {
				found.note(flaw{toolsSchemas, Warn, "model APIs may refuse an inputSchema with a combinator at its root",
					"list all the properties in one object, and say in the description which go together"}, "%s: %s", t.label, keyword)
			}
		}
		e.checkProperties(found, t, member, rawjson.Get(schema, "properties"))
	}
}

func (e *exam) checkProperties(found flaws, t tool, member string, properties rawjson.Value) {
	for key, property := range rawjson.Members(properties) {
		name := rawjson.String(key)
		note := func(message, fix string) {
			found.note(flaw{toolsSchemas, Warn, message, fix}, "%s: %s.properties.%s", t.label, member, e.clip(name))
		}
		if kind := property.Kind(); kind == 't' || kind == 'f' {
			note("hosts may refuse the whole list for a property whose schema is true or false", "write {} for true, and leave out one that is false")
		}
		if member != "inputSchema" {
			continue
		}
		if len(name) > maxPropertyName || !entry.PlainName(strings.ReplaceAll(name, ".", "_")) {
			note("model APIs may refuse the name of an argument", "use 1 to 64 of A-Z, a-z, 0-9, _, . and -")
		}
		if rawjson.GetString(property, "type") == "array" && rawjson.Get(property, "items") == nil && rawjson.Get(property, "prefixItems") == nil {
			note("model APIs may refuse an array without items", `say what it holds, if only with "items": {}`)
		}
	}
}
