package conn

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

func TestAHeaderIsValidOnlyAlongProperties(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"a", "items", "default", "properties", headerKeyword})
		steps := rapid.SliceOfN(rapid.SampledFrom([]string{"properties", "properties", "$defs", "anyOf", "items", "then", "default"}), 0, 4).Draw(t, "steps")
		schema, misplaced, data := `{"title":"x-mcp-header","x-mcp-header":"A"}`, len(steps) == 0, false
		for _, step := range steps {
			switch step {
			case "properties", "$defs":
				schema = fmt.Sprintf(`{%q:%s}`, name.Draw(t, "name"), schema)
			case "anyOf":
				schema = "[true," + schema + "]"
			}
			schema = fmt.Sprintf(`{%q:%s}`, step, schema)
			misplaced, data = misplaced || step != "properties", data || step == "default"
		}
		if err := misplacedHeader(rawjson.Value(schema)); (err != nil) != (misplaced && !data) {
			t.Fatalf("%s: %v", schema, err)
		}
	})
}

func FuzzMisplacedHeader(f *testing.F) {
	f.Add(`{"properties":{"x-mcp-header":{"items":{"x-mcp-header":"A"}}}}`)
	f.Fuzz(func(t *testing.T, schema string) {
		if err := misplacedHeader(rawjson.Value(schema)); err != nil && !strings.Contains(schema, headerKeyword) && !strings.Contains(schema, `\u`) {
			t.Fatalf("%s: %v", schema, err)
		}
	})
}
