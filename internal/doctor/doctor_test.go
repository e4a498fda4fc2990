package doctor

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/arguments"
	"mcpbus/internal/rawjson"
)

func TestNeededFindsExactlyTheNamesThatMatter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		names := rapid.SliceOfNDistinct(rapid.StringMatching(`[A-Z]{1,4}`), 1, 80, rapid.ID).Draw(t, "names")
		want := rapid.SliceOfNDistinct(rapid.SampledFrom(names), 1, min(maxLacking, len(names)), rapid.ID).Draw(t, "want")
		slices.Sort(want)
		tries := 0
		got := needed(names, func(given []string) bool {
			tries++
			return !slices.ContainsFunc(want, func(name string) bool { return !slices.Contains(given, name) })
		})
		if !slices.Equal(got, want) || tries > 1+8*len(want) {
			t.Fatalf("got %v in %d tries, want %v", got, tries, want)
		}
	})
}

func TestNeededFindsNothingIfNothingHelps(t *testing.T) {
	if got := needed([]string{"A", "B"}, func([]string) bool { return false }); got != nil {
		t.Fatal(got)
	}
}

func TestTagsAreSpelledOutWhereverTheyStand(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		visible, message := rapid.StringMatching(`[ -~éß日本😀🏴]*`), rapid.StringMatching(`[ -~]+`).Draw(t, "message")
		if runes, spelled := hidden(visible.Draw(t, "before") + asTags(message) + visible.Draw(t, "after")); spelled != message || runes != nil {
			t.Fatalf("got %q and %U", spelled, runes)
		}
	})
}

func TestHiddenSparesScriptsAndEmoji(t *testing.T) {
	for text, want := range map[string]int{
		"👩\u200d💻 ❤\ufe0f\u200d🔥 1\ufe0f\u20e3 می\u200cخواهم\r\n\t":     0,
		"🏴\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f": 0,
		"a\u200db":            1,
		"é\u200d\u200c\u200d": 2,
		"😀\ufe00\ufe01\ufe02": 2,
		"a\u3164\u00ad\x00":   3,
	} {
		if runes, spelled := hidden(text); len(runes) != want || spelled != "" {
			t.Errorf("%+q: got %U and %q, want %d", text, runes, spelled, want)
		}
	}
}

func TestKnownPartsNeverChangeAVerdict(t *testing.T) {
	property := rapid.SampledFrom([]string{
		`{"type":"string"}`, `{"type":"string","description":"d"}`, `{"type":"string","description":1}`, `{"title":null}`, `{}`, `true`, `1`, `{"type":"text"}`,
		`{"items":[{}]}`, `{"pattern":"("}`, `{"$ref":"#/properties/p1"}`, `{"\u0024ref":"#/properties/p1"}`, `{"$anchor":"a"}`, `{"id":"#a"}`,
	})
	beside := rapid.SampledFrom([]string{
		``, `"required":["a"],`, `"required":["a","\u0061"],`, `"required":[1],`, `"required":[],`, `"required":true,`, `"title":"t",`, `"title":[],`,
		`"$schema":"http://json-schema.org/draft-07/schema#",`, `"$schema":"http://json-schema.org/draft-04/schema#",`, `"$schema":1,`,
	})
	sound, drafts := &soundParts{}, &arguments.Drafts{}
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			var properties []rawjson.Field
			for i, schema := range rapid.SliceOfN(property, 0, 2).Draw(t, "properties") {
				properties = append(properties, rawjson.Field{Name: "p" + strconv.Itoa(i), Value: rawjson.Value(schema)})
			}
			schema := rawjson.Value("{" + beside.Draw(t, "first") + beside.Draw(t, "second") + `"properties":` + string(rawjson.Object(properties...)) + "}")
			if want := drafts.Check(schema); (sound.compile(schema) == nil) != (want == nil) {
				t.Fatalf("%s: want %v", schema, want)
			}
		}
	})
}

func FuzzHiddenFindsEveryTagOutsideAFlag(f *testing.F) {
	f.Add("a\U000e0041\u200d🏴\U000e0067\U000e007f")
	f.Fuzz(func(t *testing.T, text string) {
		tags := 0
		for _, r := range text {
			if r >= firstTag && r <= lastTag {
				tags++
			}
		}
		if _, spelled := hidden(text); len(spelled) > tags || len(spelled) < tags-len("gbeng.")*strings.Count(text, blackFlag) {
			t.Fatalf("%+q has %d tags, and spells %q", text, tags, spelled)
		}
	})
}
