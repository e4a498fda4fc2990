package rawjson

import (
	"bytes"
	"encoding/json"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"pgregory.net/rapid"
)

func awkwardText() *rapid.Generator[string] {
	piece := rapid.SampledFrom([]string{`"`, `\`, `\\`, "{", "]", ",", ":", " ", "\n", "é", "\u2028", strings.Repeat("long", 20)})
	return rapid.Map(rapid.SliceOfN(piece, 0, 12), func(pieces []string) string { return strings.Join(pieces, "") })
}

func anyValue(t *rapid.T, depth int) any {
	switch rapid.IntRange(0, min(depth, 1)*2+2).Draw(t, "kind") {
	case 0:
		return awkwardText().Draw(t, "text")
	case 1:
		return json.Number(rapid.SampledFrom([]string{"0", "-1.10", "1e999", "9007199254740993"}).Draw(t, "number"))
	case 2:
		return rapid.SampledFrom([]any{true, false, nil}).Draw(t, "literal")
	case 3:
		return rapid.SliceOfN(rapid.Custom(func(t *rapid.T) any { return anyValue(t, depth-1) }), 0, 4).Draw(t, "array")
	}
	return rapid.MapOfN(awkwardText(), rapid.Custom(func(t *rapid.T) any { return anyValue(t, depth-1) }), 0, 4).Draw(t, "object")
}

func rebuild(v Value) Value {
	switch v.Kind() {
	case '[':
		var elements []Value
		for element := range Elements(v) {
			elements = append(elements, rebuild(element))
		}
		return Array(elements)
	case '{':
		var fields []Field
		for name, value := range Members(v) {
			fields = append(fields, Field{String(name), rebuild(Get(v, String(name)))})
			if !bytes.Equal(value, Get(v, String(name))) {
				return nil
			}
		}
		return Object(fields...)
	}
	return v
}

func TestWalkingAndRebuildingKeepsTheValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, err := json.MarshalIndent(anyValue(t, 3), "", rapid.SampledFrom([]string{"", "\t "}).Draw(t, "indent"))
		if err != nil || Validate(text) != nil {
			t.Fatalf("%s: %v, %v", text, err, Validate(text))
		}
		if got := rebuild(text); !reflect.DeepEqual(standardReading(got), standardReading(text)) {
			t.Fatalf("%s became %s", text, got)
		}
	})
}

func TestWith(t *testing.T) {
	got := With(Value(`{"b":1, "\u0061":2, "gone":3, "b":4}`), Field{"b", Value("5")}, Field{"gone", nil}, Field{"new", Value("6")})
	if want := `{"b":5,"\u0061":2,"new":6}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func FuzzWalkingAnyTextEnds(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":"\\"}],"c"`, `["\`, `{"`, `[,,]`, `{"a":}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		parts := len(slices.Collect(Elements(text)))
		for range Members(text) {
			parts++
		}
		for range Compact(text) {
		}
		Decode(text, nil)
		(&Refs{Root: text}).Follow("#/0/a")
		if parts > len(text) {
			t.Fatalf("%d parts in %q", parts, text)
		}
		if valid := Validate(text) == nil; valid && !json.Valid(With(text, Field{"x", Value("1")})) {
			t.Fatalf("With broke %q", text)
		}
	})
}

func TestTokensAndStretchesMakeUpTheCompactValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := anyValue(t, 3)
		want, _ := json.Marshal(value)
		text, _ := json.MarshalIndent(value, "\r", " \t")
		if got := bytes.Join(slices.Collect(Compact(text)), nil); !bytes.Equal(got, want) {
			t.Fatalf("%s became %s", text, got)
		}
		if got := Decode(text, nil); !reflect.DeepEqual(got, standardReading(text)) {
			t.Fatalf("%s decodes to %v", text, got)
		}
	})
}

func TestAReferenceLeadsToEachPart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		refs := &Refs{Root: MustMarshal(anyValue(t, 3))}
		var visit func(pointer jsontext.Pointer, part Value)
		visit = func(pointer jsontext.Pointer, part Value) {
			if got := refs.Follow("#" + url.PathEscape(string(pointer))); !bytes.Equal(got, part) {
				t.Fatalf("%q leads to %s in %s", pointer, got, refs.Root)
			}
			for name, member := range Members(part) {
				visit(pointer.AppendToken(String(name)), member)
			}
			for i, element := range slices.Collect(Elements(part)) {
				visit(pointer.AppendToken(strconv.Itoa(i)), element)
			}
		}
		visit("", refs.Root)
		for _, ref := range []string{"", "other.json#", "#anchor", "#/absent/0", "#/%"} {
			if got := refs.Follow(ref); got != nil {
				t.Fatalf("%q leads to %s", ref, got)
			}
		}
	})
}
