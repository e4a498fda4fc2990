package document

import (
	"encoding/json"
	"reflect"
	"strings"
	"testing"

	"mcpbus/internal/base/rawjson"
)

func FuzzEditsAgreeWithEditingAMap(f *testing.F) {
	f.Add("{\r\n\t\"a\": {\"b\": [1], \"c\":2 ,\"b\":{}},\n \"\\u0062\":\"}\"}\n", "b")
	f.Add(`{}`, "a")
	f.Fuzz(func(t *testing.T, content, name string) {
		var want map[string]any
		if json.Unmarshal([]byte(content), &want) != nil || want == nil || strings.ToValidUTF8(content+" "+name, "") != content+" "+name {
			return
		}
		text := newText("f", []byte(content))
		expect := func(err error) {
			var got map[string]any
			if err != nil || json.Unmarshal(text.bytes, &got) != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%q became %q, %v; want %v", content, text.bytes, err, want)
			}
		}
		if _, there := want["a"]; !there {
			want["a"] = map[string]any{}
		}
		if inner, isObject := want["a"].(map[string]any); isObject {
			inner[name] = []any{"x"}
			expect(text.Set(rawjson.Value(`["x"]`), "a", name))
			inner[name] = []any{"x", "y"}
			expect(text.Include([]string{"y"}, "a", name))
			inner[name] = []any{"y"}
			expect(text.Exclude([]string{"x"}, "a", name))
			delete(inner, name)
			expect(text.Delete("a", name))
		}
		delete(want, name)
		expect(text.Delete(name))
	})
}
