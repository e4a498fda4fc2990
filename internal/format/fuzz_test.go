package format

import (
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

func FuzzYAMLKeepsAnyText(f *testing.F) {
	for _, seed := range []string{"a: b", "x\n y\n\n", "0o7", "- #", "2024-01-01", "1_0.5"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if !utf8.ValidString(text) {
			return
		}
		quoted := string(rawjson.Quote(text))
		for _, value := range []string{quoted, "{" + quoted + ":[" + quoted + `,{"k":` + quoted + "}]}"} {
			got, _ := printed(Options{Format: "yaml"}, value, View{})
			var document yaml.Node
			if err := yaml.Unmarshal([]byte(got), &document); err != nil || !reflect.DeepEqual(append(yamlTokens(document.Content[0]), io.EOF), tokensOf(value)) {
				t.Fatalf("%s is written %q: %v", value, got, err)
			}
		}
	})
}

func FuzzNoFormatControlsATerminal(f *testing.F) {
	f.Add(`[{"a":"\u001b[2J\r","\u009b":[1, {}]},{"b":"\ud800日本"}]`)
	f.Fuzz(func(t *testing.T, value string) {
		value = strings.TrimSpace(value)
		if !json.Valid([]byte(value)) {
			return
		}
		for _, name := range []string{"json", "jsonl", "yaml", "table", "text"} {
			got, _ := printed(Options{Format: name, Terminal: true, Width: 30}, value, View{})
			if strings.ContainsFunc(got, phrase.ControlsTerminal) || !utf8.ValidString(got) {
				t.Fatalf("%q in %s is %q", value, name, got)
			}
			if name == "json" && utf8.ValidString(value) && !reflect.DeepEqual(tokensOf(got), tokensOf(value)) {
				t.Fatalf("%q became %q", value, got)
			}
		}
	})
}

func FuzzFiltersAgreeWithGojq(f *testing.F) {
	f.Add([]byte(strings.Repeat("\x03\x91\x25\x7f\x10\xc8\x41\x02\x66", 200)))
	f.Fuzz(rapid.MakeFuzz(filterAgreesWithGojq))
}
