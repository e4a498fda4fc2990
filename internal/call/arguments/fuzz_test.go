package arguments

import (
	"encoding/json"
	"strings"
	"testing"

	"mcpbus/internal/base/rawjson"
)

func FuzzAnySchemaAndWords(f *testing.F) {
	f.Add(`{"type":"object","required":["n"],"properties":{"n":{"type":["integer","null"]},"a":{"$ref":"#/$defs/a"},"l":{"type":"array","items":{"enum":[1,"x"]}}},"$defs":{"a":{"anyOf":[{"$ref":"#"},{"type":"boolean"}]}}}`, `n=7 a.n=1 l=1 l=x j:={"k":[]}`)
	f.Add(`{"allOf":[{"patternProperties":{"^a":{"type":"number"}}}],"additionalProperties":false}`, `a=1e3 a\.b=2`)
	f.Fuzz(func(t *testing.T, text, words string) {
		schema := rawjson.Value(strings.TrimSpace(text))
		if !json.Valid(schema) {
			return
		}
		Signature(schema)
		Fields(schema)
		Complete(schema, words)
		parsed, err := Parse(Input{Pairs: strings.Fields(words)})
		if err != nil {
			return
		}
		built, err := parsed.Build(schema)
		if err != nil {
			return
		}
		if !json.Valid(built) || built.Kind() != '{' {
			t.Fatalf("%q gave %q", words, built)
		}
		_ = parsed.CheckKeys(t.Context(), schema, built, false)
		if validator, err := Compile(schema); err == nil {
			_ = validator.Validate(built)
		}
	})
}
