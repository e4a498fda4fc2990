package document_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

func mustParse(t rapid.TB, text string, syntax document.Syntax) document.Node {
	t.Helper()
	doc, err := document.Parse("f", []byte(text), syntax)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return doc.Root()
}

func TestSyntaxErrorsNameThePlaceAndTheSlip(t *testing.T) {
	for text, want := range map[string]string{
		"{\n  // note\n}":        "f:2:3: JSON allows no comments",
		"{\"a\": 1 /* x */}":     "f:1:9: JSON allows no comments",
		"{\"a\": [1,\r\n]}":      "f:1:9: JSON allows no trailing comma",
		"\uFEFF{\"é\": 1,}":      "f:1:8: JSON allows no trailing comma",
		"{\"a\": 1\n \"b\": 2}":  "f:2:2: a comma or the right closing bracket is missing",
		`{"a": "C:\Users"}`:      "f:1:10: a backslash in a string starts no valid escape",
		"{\"a\": \"x\n\"}":       "f:1:9: a string holds a raw line break",
		`{'a': 1}`:               "f:1:2: a string needs straight double quotes",
		`{“a”: 1}`:               "f:1:2: a string needs straight double quotes",
		`{a: 1}`:                 "f:1:2: a JSON key or value was expected",
		`{"a" 1}`:                "f:1:6: a colon is missing",
		`{"a": {`:                "f:1:8: the file ends before its JSON does",
		`{} }`:                   "f:1:4: more text follows",
		"{\u00a0}":               "f:1:2: an invisible character",
		"{\n<<<<<<< HEAD\n}":     "f:2:1: the file holds a merge conflict",
		"\xff\xfe{\x00}\x00":     "f:1:1: the file is UTF-16",
		strings.Repeat("[", 1e6): "f:1:10001: values are nested deeper than the limit",
		`{"token": hunter2-never-to-be-repeated}`: "f:1:11: a JSON key or value was expected",
	} {
		_, err := document.Parse("f", []byte(text), document.Strict)
		if _, ok := errors.AsType[*document.SyntaxError](err); !ok || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q: got %v, want %s", text, err, want)
		}
	}
}

func jsonText(depth int) *rapid.Generator[string] {
	space := rapid.SampledFrom([]string{"", "", " ", "\n", "\r\n\t"})
	text := rapid.Map(rapid.StringOf(rapid.SampledFrom([]rune("abcdefg /\"\\\n\x01é😀,]}"))), func(s string) string { return string(rawjson.Quote(s)) })
	return rapid.Custom(func(t *rapid.T) string {
		kind := rapid.IntRange(0, min(depth*2+1, 3)).Draw(t, "kind")
		switch kind {
		case 0:
			return rapid.SampledFrom([]string{"true", "false", "null", "0", "-12", "1.50", "2E+7", "-0.1e-3", `"\ud83d\u00E9"`}).Draw(t, "literal")
		case 1:
			return text.Draw(t, "text")
		}
		parts := rapid.SliceOfN(jsonText(depth-1), 0, 4).Draw(t, "parts")
		for i := range parts {
			parts[i] = space.Draw(t, "") + parts[i] + space.Draw(t, "")
			if kind == 3 {
				parts[i] = space.Draw(t, "") + text.Draw(t, "key") + space.Draw(t, "") + ":" + parts[i]
			}
		}
		return "[{"[kind-2:kind-1] + strings.Join(parts, ",") + "]}"[kind-2:kind-1]
	})
}

func TestNoDamagedFileParses(t *testing.T) {
	agree := func(t rapid.TB, text string) {
		_, err := document.Parse("f", []byte(text), document.Strict)
		if want := rawjson.Validate([]byte(text)); (err == nil) != (want == nil) && strings.Trim(text, " \t\r\n") != "" {
			t.Fatalf("%.80q: got %v, but the library says %v", text, err, want)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text := jsonText(3).Draw(t, "json")
		with := rapid.SliceOfN(rapid.SampledFrom([]byte("\"\\,:{}[]0-+.eEu \x1f")), 2, 2).Draw(t, "bytes")
		for at := range len(text) {
			agree(t, text[:at])
			agree(t, text[:at]+text[at+1:])
			for _, b := range with {
				agree(t, text[:at]+string([]byte{b})+text[at+1:])
			}
		}
		agree(t, text)
	})
	for _, depth := range []int{10000, 10001} {
		agree(t, strings.Repeat("[", depth)+strings.Repeat("]", depth))
	}
}

func TestEveryValueKnowsItsPlace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Repeat("\n \r\n", rapid.IntRange(0, 100).Draw(t, "lead")) + jsonText(4).Draw(t, "json")
		var visit func(document.Node)
		visit = func(node document.Node) {
			before := text[:node.Offset()]
			want := document.Position{File: "f", Line: strings.Count(before, "\n") + 1, Column: utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:]) + 1}
			if rawjson.Validate(node.Raw()) != nil || node.Position() != want {
				t.Fatalf("%s is at %s, want %s", node.Raw(), node.Position(), want)
			}
			for _, member := range node.AllMembers() {
				visit(member.Key)
				visit(member.Value)
			}
			for _, element := range node.Elements() {
				visit(element)
			}
		}
		visit(mustParse(t, text, document.Strict))
	})
}

func TestARepeatedKeyKeepsItsPlaceAndTakesTheLastValue(t *testing.T) {
	root := mustParse(t, `{"a": 1, "b": {"c": 1, "c": 2}, "\u0061": 3}`, document.Strict)
	members := root.Members()
	if len(members) != 2 || members[0].Name() != "a" || string(members[0].Value.Raw()) != "3" || string(root.Get("b", "c").Raw()) != "2" {
		t.Errorf("members: %v", members)
	}
	if len(root.Repeats(0)) != 1 || len(root.Repeats(1)) != 2 || root.Get("A").Exists() {
		t.Errorf("repeats: %v", root.Repeats(1))
	}
}

func TestLargeObjectsReadAsSmallOnesDo(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := jsonText(4).Draw(t, "json")
		var same func(small, large document.Node)
		same = func(small, large document.Node) {
			want, got := small.Members(), large.Members()
			if len(got) != len(want) || len(large.Repeats(0)) != len(small.Repeats(0)) || small.Kind() != large.Kind() {
				t.Fatalf("%s has %d members, and %d when it is padded", small.Raw(), len(want), len(got))
			}
			for i, member := range want {
				if got[i].Name() != member.Name() || large.Member(member.Name()) != got[i] {
					t.Fatalf("member %d of %s is %s", i, small.Raw(), got[i].Key.Raw())
				}
				same(member.Value, got[i].Value)
			}
		}
		same(mustParse(t, text, document.Strict), mustParse(t, strings.ReplaceAll(text, "{", "{"+strings.Repeat(" ", 5000)), document.Strict))
	})
}

// A long object is read from two places at once, which must change no answer, wherever the guess at the second lands.
func TestALongObjectReadsAsInOnePass(t *testing.T) {
	long := `{"a":{"/":"` + strings.Repeat("x", 64<<10) + `"`
	piece := rapid.SampledFrom([]string{`,"/a":1`, `,"/b":{"c":0,"/d":[1,"/e"]}`, `,"/":",\"/"`, `},"/f":{"g":0`, `},"/h":0,"/i":{"j":0`})
	rapid.Check(t, func(t *rapid.T) {
		rest := `,"/":` + "\n0" + strings.Join(rapid.SliceOfN(piece, 1, 12).Draw(t, "pieces"), "") + "}}"
		if at := rapid.IntRange(-len(rest), len(rest)-1).Draw(t, "damaged at"); at > len(`,"/":0`) {
			rest = rest[:at] + rapid.SampledFrom([]string{"", ",", "}", `"`}).Draw(t, "with") + rest[at+1:]
		}
		short := `{"a":{"/":"x"`
		want, wantErr := document.Parse("f", []byte(short+rest), document.Strict)
		got, err := document.Parse("f", []byte(long+rest), document.Strict)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("got %v, want %v", err, wantErr)
		}
		tail := func(doc *document.Document) (texts []string) {
			for _, outer := range doc.Root().AllMembers() {
				for _, member := range outer.Value.AllMembers() {
					texts = append(texts, fmt.Sprintf("%s %s %.40s", outer.Name(), member.Name(), member.Value.Raw()))
				}
			}
			return texts[min(1, len(texts)):]
		}
		if !slices.Equal(tail(got), tail(want)) {
			t.Fatalf("got %q, want %q", tail(got), tail(want))
		}
	})
}

func TestKeysThatNobodyAsksForCostLittle(t *testing.T) {
	wide := "{" + strings.Repeat(`"":0,`, 200_000) + `"a":1}`
	source := []byte(`{"x":` + wide + `,"y":{"z":` + wide + `}}`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	doc, err := document.Parse("f", source, document.Strict)
	if err != nil || !doc.Root().Get("x", "a").Exists() || !doc.Root().Get("y", "z", "a").Exists() {
		t.Fatal(err)
	}
	runtime.ReadMemStats(&after)
	if spent := after.TotalAlloc - before.TotalAlloc; spent > 10*uint64(len(source)) {
		t.Errorf("%d bytes of text cost %d", len(source), spent)
	}
	if repeats := doc.Root().Repeats(2); len(repeats) != 100 {
		t.Errorf("%d repeats", len(repeats))
	}
}

func TestTheLimitOnPartsIsOfOneContainer(t *testing.T) {
	full := "[" + strings.Repeat("0,", 999_999) + `",,"]`
	mustParse(t, "["+full+","+full+"]", document.Strict)
	if _, err := document.Parse("f", []byte(`{"a":[0,`+full[1:]+"}"), document.Strict); err == nil || !strings.Contains(err.Error(), "f:1:2000006: an object or array has more parts") {
		t.Error(err)
	}
}

func TestPositionsFarIntoAFile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		piece := rapid.SampledFrom([]string{"\n", "\r", "\r\n", `"é€😀",`, `"` + strings.Repeat("a€", 300) + `",`, strings.Repeat("\r\n", 500), " "})
		before := "[" + strings.Join(rapid.SliceOfN(piece, 0, 30).Draw(t, "pieces"), "")
		doc, err := document.Parse("f", []byte(before+"0]"), document.Strict)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(before), "\n")
		want := document.Position{File: "f", Line: len(lines), Column: utf8.RuneCountInString(lines[len(lines)-1]) + 1}
		doc.PositionAt(rapid.IntRange(0, len(before)).Draw(t, "asked first"))
		if got := doc.PositionAt(len(before)); got != want {
			t.Fatalf("got %s, want %s", got, want)
		}
	})
}

func TestCommentsLeavePositionsTrue(t *testing.T) {
	root := mustParse(t, "// é\n{ /* a, } */ \"u\": \"http://x/*y*/\", // z\n \"l\": [1, /* */ ], }", document.Comments)
	if root.Get("u").Text() != "http://x/*y*/" || len(root.Get("l").Elements()) != 1 || root.Get("l").Position().String() != "f:3:7" {
		t.Errorf("%s, with l at %s", root.Raw(), root.Get("l").Position())
	}
}

func TestReadTellsMissingFromUnusable(t *testing.T) {
	dir := t.TempDir()
	huge := filepath.Join(dir, "huge")
	if err := errors.Join(os.WriteFile(huge, nil, 0o600), os.Truncate(huge, document.MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	for path, code := range map[string]string{huge: "file_too_large", dir: "unreadable_file", os.DevNull: "unreadable_file"} {
		if _, err := document.Read(path, document.Strict); !fault.HasCode(err, code) || document.IsMissing(err) {
			t.Errorf("%s: got %v, want %s", path, err, code)
		}
	}
	for _, path := range []string{filepath.Join(dir, "none"), filepath.Join(huge, "below")} {
		if _, err := document.Read(path, document.Strict); !document.IsMissing(err) {
			t.Errorf("%s: got %v", path, err)
		}
	}
}
