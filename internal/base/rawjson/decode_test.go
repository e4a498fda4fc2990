package rawjson

import (
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestDecodeFindsTheEndOfStringsFullOfEscapes(t *testing.T) {
	text := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{`"`, `\`, `\"`, "a", "0123456789", `{"k":"v"},`}), 0, 120),
		func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		want := []any{text.Draw(t, "first"), map[string]any{text.Draw(t, "key"): text.Draw(t, "value")}}
		if got := Decode(MustMarshal(want), nil); !reflect.DeepEqual(got, want) {
			t.Fatalf("got %q", got)
		}
	})
}

func TestDecodeEndsOnInvalidText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[\[\]{}",:\\ 1n]{0,12}`).Draw(t, "text")
		Decode(Value(text), func(_ map[string]any, part Value) {
			if part[0] != '{' {
				t.Fatalf("an object came from %q", part)
			}
		})
	})
}
