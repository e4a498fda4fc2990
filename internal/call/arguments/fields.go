package arguments

import (
	"slices"
	"strings"

	"mcpbus/internal/base/rawjson"
)

// Field is a member that a schema declares, at any depth.
type Field struct {
	Key         string // as KEY=VALUE spells it, with 0 for any element of an array
	Type        string
	Required    bool // within the object that holds it
	Description string
	Default     rawjson.Value
}

// Fields returns a schema's members, each before its own. A schema that holds itself is opened once.
// Members past a limit of count or key length are left out, and whole is then false.
func Fields(schema rawjson.Value) (fields []Field, whole bool) {
	const maxFields, maxKeyBytes, maxArrays = 500, 1024, 3
	whole = true
	var walk func(s shape, prefix string, open []*byte)
	walk = func(s shape, prefix string, open []*byte) {
		for range maxArrays {
			if len(s.keyword("properties")) == 0 && s.allows(kindArray) {
				s, prefix = s.element(0), prefix+"0."
			}
		}
		declared := s.keyword("properties")
		if len(declared) == 0 || slices.Contains(open, &declared[0][0]) {
			return
		}
		required := s.nodes[0].needs(map[*node]map[string]bool{})
		for _, name := range s.names() {
			if len(fields) == maxFields || len(prefix) > maxKeyBytes {
				whole = false
				return
			}
			member, key := s.property(name), prefix+strings.ReplaceAll(name, ".", `\.`)
			field := Field{Key: key, Type: member.describe(0), Required: required[name]}
			if texts := member.keyword("description"); len(texts) > 0 {
				field.Description = rawjson.String(texts[0])
			}
			if values := member.keyword("default"); len(values) > 0 {
				field.Default = values[0]
			}
			fields = append(fields, field)
			walk(member, key+".", append(open, &declared[0][0]))
		}
	}
	walk(shapeOf(schema), "", nil)
	return fields, whole
}
