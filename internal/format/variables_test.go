package format

import (
	"strings"
	"testing"
	"unicode/utf8"

	"mcpbus/internal/base/rawjson"
)

func FuzzVariablesReachAFilter(f *testing.F) {
	for _, seed := range []string{"a=b=c", `n:= [1, {"a": 1e400}] `, "_1=", "ENV=x", "a:=nope", "$a=1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, word string) {
		variables, _ := ParseVariables([]string{word})
		for name := range variables {
			filter, err := CompileFilter("--jq", "$"+name, variables)
			if err != nil {
				t.Fatalf("%q: %v", word, err)
			}
			outputs, err := filter.Outputs(t.Context(), rawjson.Value("null"))
			if err != nil || len(outputs) != 1 {
				t.Fatalf("%q gave %s, %v", word, outputs, err)
			}
			if text, isText := strings.CutPrefix(word, name+"="); isText && utf8.ValidString(text) && rawjson.String(outputs[0]) != text {
				t.Fatalf("%q gave %s", word, outputs[0])
			}
		}
	})
}
