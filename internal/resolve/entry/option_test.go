package entry

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

func TestReplaceIsOnePassOverKnownNames(t *testing.T) {
	known := regexp.MustCompile(`\$\{a\}`)
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"${", "}", "a", "b", "$", "{", ":-", "${a}"})).Draw(t, "parts"), "")
		got := ReplacePlaceholders(text, func(name string) (string, bool) { return "<${a}>", name == "a" })
		if want := known.ReplaceAllLiteralString(text, "<${a}>"); got != want {
			t.Fatalf("got %q, want %q", got, want)
		}
	})
}

func TestValuesPrintPlainly(t *testing.T) {
	for text, want := range map[string]string{
		`3`: "3", `3.0`: "3", `1e3`: "1000", `0.50`: "0.5", `9007199254740993`: "9007199254740993", `true`: "true", `["x",2]`: "x,2", `[]`: "",
	} {
		if value, ok := OptionFromJSON(rawjson.Value(text)); !ok || value.Text() != want {
			t.Errorf("%s: %q, %v", text, value.Text(), ok)
		}
	}
	for _, text := range []string{``, `null`, `{}`, `[[]]`} {
		if _, ok := OptionFromJSON(rawjson.Value(text)); ok {
			t.Errorf("%q is a value", text)
		}
	}
}

func TestAcceptHoldsTypeAndBounds(t *testing.T) {
	port := DeclareOption("port", rawjson.Value(`{"type":"number","min":1,"max":9}`))
	for text, ok := range map[string]bool{"1": true, "9": true, "0": false, "10": false, "NaN": false, "x": false} {
		if err := port.Accept(text); (err == nil) != ok {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func FuzzReplace(f *testing.F) {
	placeholder := regexp.MustCompile(`\$\{a\}`)
	f.Add("${${a}}$${a}{a}${b:-${a}")
	f.Fuzz(func(t *testing.T, text string) {
		if got := ReplacePlaceholders(text, func(name string) (string, bool) { return "${a}!", name == "a" }); got != placeholder.ReplaceAllLiteralString(text, "${a}!") {
			t.Fatalf("%q gave %q", text, got)
		}
	})
}
