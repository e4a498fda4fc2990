package format

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"runtime"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/itchyny/gojq"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

func printed(options Options, value string, view View) (string, error) {
	var out strings.Builder
	p, err := NewPrinter(&out, options)
	if err == nil {
		err = p.Print(rawjson.Value(value), view)
	}
	return out.String(), err
}

// anyText favours what YAML, JSON and terminals treat specially.
func anyText() *rapid.Generator[string] {
	part := rapid.OneOf(rapid.StringN(0, 3, -1), rapid.SampledFrom([]string{
		"a", "a", "\n", "\n", " ", "\t", "\r", ":", "#", "-", "---", "...", "'", `"`, `\`, "no", "Null", "~", "007", "1e3", "0x1f", "12:30", "2024-01-01",
		"<<", "|", "? ", "é", "😀", "\x1b", "\x7f", "\u0085", "\u009b", "\u00a0", "\u2028", "\u202e", "\ufeff", strings.Repeat("long", 300),
	}))
	return rapid.Map(rapid.SliceOfN(part, 0, 5), func(parts []string) string { return strings.Join(parts, "") })
}

// quoteASCII spells a string as Python does.
func quoteASCII(text string) string {
	var quoted strings.Builder
	for _, unit := range utf16.Encode([]rune(string(rawjson.Quote(text)))) {
		if unit < utf8.RuneSelf {
			quoted.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&quoted, `\u%04X`, unit)
		}
	}
	return quoted.String()
}

func anyJSON(depth int) *rapid.Generator[string] {
	return rapid.Custom(func(t *rapid.T) string {
		space := rapid.SampledFrom([]string{"", " ", "\r\n\t"}).Draw(t, "space")
		switch kind := rapid.IntRange(0, 2+min(depth, 1)*4).Draw(t, "kind"); kind {
		case 0:
			return rapid.SampledFrom([]string{"null", "true", "false", "0", "-1.50", "9007199254740993", "1.0e+3"}).Draw(t, "literal")
		case 1:
			return string(rawjson.Quote(anyText().Draw(t, "text")))
		case 2:
			return quoteASCII(anyText().Draw(t, "text"))
		case 3, 4:
			return "[" + space + strings.Join(rapid.SliceOfN(anyJSON(depth-1), 0, 3).Draw(t, "elements"), space+","+space) + space + "]"
		}
		var members []string
		for _, name := range rapid.SliceOfNDistinct(rapid.OneOf(rapid.SampledFrom([]string{"b", "a"}), anyText()), 0, 3, rapid.ID).Draw(t, "names") {
			members = append(members, string(rawjson.Quote(name))+space+":"+space+anyJSON(depth-1).Draw(t, "member"))
		}
		return "{" + space + strings.Join(members, ","+space) + space + "}"
	})
}

// tokensOf lists a value's tokens as the standard library reads them, which keeps order and digits.
func tokensOf(text string) (all []any) {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	for {
		token, err := decoder.Token()
		if err != nil {
			return append(all, err)
		}
		all = append(all, token)
	}
}

func yamlTokens(node *yaml.Node) (all []any) {
	for _, child := range node.Content {
		all = append(all, yamlTokens(child)...)
	}
	switch node.ShortTag() {
	case "!!map":
		return append(append([]any{json.Delim('{')}, all...), json.Delim('}'))
	case "!!seq":
		return append(append([]any{json.Delim('[')}, all...), json.Delim(']'))
	case "!!str":
		return []any{node.Value}
	}
	return tokensOf(node.Value)[:1]
}

func TestJSONIsTheSameValueOnAPipeAndOnATerminal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := anyJSON(3).Draw(t, "value")
		var want bytes.Buffer
		_ = json.Compact(&want, []byte(value))
		if got, err := printed(Options{}, value, View{}); got != want.String()+"\n" {
			t.Fatalf("on a pipe: %q, %v", got, err)
		}
		got, _ := printed(Options{Terminal: true}, value, View{})
		if !reflect.DeepEqual(tokensOf(got), tokensOf(value)) || strings.ContainsFunc(got, phrase.ControlsTerminal) {
			t.Fatalf("on a terminal: %q", got)
		}
	})
}

func TestYAMLReadsBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		depth := rapid.SampledFrom([]int{0, 0, 1, 20, maxIndentDepth - 1}).Draw(t, "depth")
		value := strings.Repeat(`{"k":`, depth) + anyJSON(3).Draw(t, "value") + strings.Repeat("}", depth)
		got, _ := printed(Options{Format: "yaml"}, value, View{})
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(got), &document); err != nil || strings.ContainsFunc(got, phrase.ControlsTerminal) {
			t.Fatalf("%v in %q", err, got)
		}
		if !reflect.DeepEqual(append(yamlTokens(document.Content[0]), io.EOF), tokensOf(value)) {
			t.Fatalf("differs: %q", got)
		}
	})
}

func TestLongStringsSurviveBeingReadInPieces(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", "\n"}).Draw(t, "start") + strings.Repeat("x", chunkSize-rapid.IntRange(0, 14).Draw(t, "gap")) + anyText().Draw(t, "end")
		for _, quoted := range []string{quoteASCII(text), string(rawjson.Quote(text))} {
			if got, _ := printed(Options{JQ: "."}, quoted, View{}); got != text+"\n" {
				t.Fatalf("on a pipe it ends in %q", got[chunkSize-20:])
			}
			if got, _ := printed(Options{JQ: ".", Terminal: true}, quoted, View{}); got != Neutralize(text)+"\n" {
				t.Fatalf("on a terminal it ends in %q", got[chunkSize-20:])
			}
		}
	})
}

func TestFiltersAgreeWithGojq(t *testing.T) { rapid.Check(t, filterAgreesWithGojq) }

func filterAgreesWithGojq(t *rapid.T) {
	steps := []string{".a", ".b", `."a"`, `.["b"]`, ".[0]", ".[1]", ".[-1]", ".[]", ".[]?", ".a?", ".a.b", ".a.b?", ".a[]?.b", ".a[0]", ".a[][.b]?", ".a[]", ".[][0]", ".[1:]", ".", "length", "(.a, .b)", "[.[]]", ". as $x", "del(.a)", ".a = 1", ".a // 2",
		"map(.)", "map(.a)", "map(length)[0]", "map(map(.b))", "map(select(.))", "[nan]", "map(type)", "{b, a}", "[.[]?]",
		"select(.a)", "select(.a < .b or length >= 2)", `select(.[0] != "a" and (.[1] <= 0))`, "select(. > 00.5)", "select(. == -1.5 or . == 1000)", "select(.a == null)", "select(false)", `select(.a | type == "string") | .b`, "select(.a, .b)", "select(.a == .b)", "select(nan)", "select(.a | not).b", "select(.[]?)", "select([nan][0])", "select(.a as $x | $x)", "select(def f: .a; f)",
		"{a: .b, k: [.a[]?]}", `{"a", (.b | tojson): 1}`, `"\(.a) \(.b.a)"`, `"\(.)"`, ".a + .b", ".a[.b]?", "(.a | keys?), length", ".a and .b", "{a: .}", "(.a, .) | .b", ".a |= .b"}
	value := anyJSON(3).Draw(t, "value")
	expression := strings.Join(rapid.SliceOfN(rapid.SampledFrom(steps), 1, 3).Draw(t, "steps"), " | ") + rapid.SampledFrom([]string{"", " | ."}).Draw(t, "end")
	query, err := gojq.Parse(expression)
	if err != nil {
		return
	}
	var input any
	decoder := json.NewDecoder(strings.NewReader(value))
	decoder.UseNumber()
	_ = decoder.Decode(&input)
	var want, got []string
	for outputs := query.Run(input); ; {
		output, more := outputs.Next()
		if _, failed := output.(error); failed {
			want = append(want, "error")
			break
		} else if !more {
			break
		}
		text, _ := gojq.Marshal(output)
		want = append(want, string(text))
	}
	f, _ := CompileFilter("--jq", expression, nil)
	if f.run(t.Context(), rawjson.Value(value), func(o output) error {
		held, _ := holderFor(nil).hold(o)
		text, _ := gojq.Marshal(rawjson.Decode(held, nil))
		got = append(got, string(text))
		return nil
	}) != nil {
		got = append(got, "error")
	}
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %q, want %q", expression, got, want)
	}
}

func TestFormats(t *testing.T) {
	const rows = `[{"name":"日本","id":9007199254740993,"tags":["a", "b"]},{"name":"two\nlines","price":1.10}]`
	columns := View{Columns: []Column{{Heading: "WHO", Path: []string{"name"}}}}
	for _, c := range []struct {
		options     Options
		view        View
		value, want string
	}{
		{Options{Terminal: true}, View{}, `{"b":[],"a":[1,{}]}`, "{\n  \"b\": [],\n  \"a\": [\n    1,\n    {}\n  ]\n}\n"},
		{Options{Terminal: true, Color: true}, View{}, "\"\u009b\x7f\xff\"", colorString + `"\u009b\u007f` + "\ufffd\"" + colorReset + "\n"},
		{Options{Format: "jsonl"}, View{}, `[1, {"a": 2}]`, "1\n{\"a\":2}\n"},
		{Options{Format: "jsonl"}, View{}, `[]`, ""},
		{Options{Format: "yaml"}, View{}, `{"z":"007","on":"no","u":"http://a/#b","l":[{"t":"a\nb\n","e":{}}]}`, "z: \"007\"\n\"on\": \"no\"\nu: http://a/#b\nl:\n  - t: |\n      a\n      b\n    e: {}\n"},
		{Options{Format: "yaml", JQ: ".[]"}, View{}, `[{"a":1},[2]]`, "a: 1\n---\n- 2\n"},
		{Options{Format: "table"}, View{}, rows, "NAME       ID                TAGS       PRICE\n日本       9007199254740993  [\"a\",\"b\"]\ntwo lines                               1.10\n"},
		{Options{Format: "table", Terminal: true, Width: 16}, View{}, `{"k":"\u001b[2J0123456789"}`, "KEY  VALUE\nk    \\x1b[2J012…\n"},
		{Options{Format: "table", JQ: "map(select(.id))"}, columns, rows, "WHO\n日本\n"},
		{Options{Format: "table", JQ: ".[] | {price}"}, columns, rows, "PRICE\n\n1.10\n"},
		{Options{Format: "text"}, columns, `[]`, "WHO\n"},
		{Options{Format: "text"}, View{}, `"\u001b[2Ja\r\n"`, "\x1b[2Ja\r\n"},
		{Options{Format: "text", Terminal: true}, View{}, `"\u001b[2Ja\rb\r\n"`, "\\x1b[2Ja\\rb\n"},
		{Options{JQ: ".[] | .name, .id, .price"}, View{}, rows, "日本\n9007199254740993\nnull\ntwo\nlines\nnull\n1.10\n"},
		{Options{JQ: "map(select(.id) | {row: ., next: .id + 1})"}, View{}, rows, `[{"row":{"name":"日本","id":9007199254740993,"tags":["a","b"]},"next":9007199254740994}]` + "\n"},
		{Options{JQ: "del(.y) | .b = 2"}, View{}, `{"z":{"d":1,"c":1},"y":1,"a":1}`, `{"z":{"d":1,"c":1},"a":1,"b":2}` + "\n"},
		{Options{JQ: `.[] | select(.id > 0) | {tags, id}`}, View{}, rows, `{"tags":["a","b"],"id":9007199254740993}` + "\n"},
		{Options{Format: "yaml"}, View{}, `[1e-7,2.5E3,1e+21,-1.10,true,false]`, "- 1.0e-7\n- 2.5E+3\n- 1.0e+21\n- -1.10\n- true\n- false\n"},
		{Options{JQ: ".rows | map(del(.y))"}, View{}, `{"rows":[{"z":1,"y":1,"a":1}]}`, `[{"z":1,"a":1}]` + "\n"},
		{Options{JQ: "[.[] | {price, id}] | sort_by(.id)[0]"}, View{}, rows, `{"price":1.10,"id":null}` + "\n"},
		{Options{JQ: ".[] | ., halt"}, View{}, `[1,2]`, "1\n"},
	} {
		if got, err := printed(c.options, c.value, c.view); got != c.want || err != nil {
			t.Errorf("%s %s of %s:\n got %q, %v\nwant %q", c.options.Format, c.options.JQ, c.value, got, err, c.want)
		}
	}
}

func TestDeepValuesStayInProportion(t *testing.T) {
	const depth = 9999
	value := strings.Repeat("[1,", depth) + "0" + strings.Repeat("]", depth)
	for _, options := range []Options{{Terminal: true}, {Format: "yaml"}, {Format: "table"}, {JQ: "[.]"}} {
		if got, err := printed(options, value, View{}); err != nil || len(got) > 2*len(value) || len(got) < len(value)-10 {
			t.Errorf("%+v: %d bytes, %v", options, len(got), err)
		}
	}
}

type countingWriter int

func (c *countingWriter) Write(text []byte) (int, error) {
	*c += countingWriter(len(text))
	return len(text), nil
}

// A string at depth 2,000 is in 2,001 of the outputs of "..", which is 200 MB of text.
func TestRecursionOverADeepValueIsNotHeld(t *testing.T) {
	const depth, size = 2000, 100_000
	value := rawjson.Value(strings.Repeat(`{"a":[`, depth/2) + `"` + strings.Repeat("x", size) + `"` + strings.Repeat("]}", depth/2))
	for expression, least := range map[string]int{"[..] | length": len("2001\n"), "[..] | map(type) | unique": 20, "{all: [..]}": depth * size} {
		var written countingWriter
		var before, after runtime.MemStats
		p, _ := NewPrinter(&written, Options{JQ: expression})
		runtime.ReadMemStats(&before)
		err := p.Print(value, View{})
		runtime.ReadMemStats(&after)
		if allocated := after.TotalAlloc - before.TotalAlloc; err != nil || int(written) < least || allocated > 20<<20 {
			t.Errorf("%s: wrote %d bytes and allocated %d: %v", expression, written, allocated, err)
		}
	}
	if got, err := printed(Options{JQ: "[..]", Format: "yaml"}, string(value), View{}); got != "" || !fault.HasCode(err, CodeFilterFailed) {
		t.Errorf("as YAML: %d bytes, %v", len(got), err)
	}
}

func TestBadOptionsFailBeforeAnyValue(t *testing.T) {
	for _, c := range []struct {
		options Options
		hint    string
	}{
		{Options{Format: "yml"}, `did you mean "yaml"?`},
		{Options{Format: "sarif", Further: []string{"sarif"}, JQ: "."}, "leave out"},
		{Options{JQ: ".a | ]"}, ".a | ]\n           ^"},
		{Options{JQ: ".a | nosuch"}, "manual"},
	} {
		if _, err := NewPrinter(io.Discard, c.options); err == nil || !strings.Contains(fault.From(err).Hint(), c.hint) {
			t.Errorf("%+v: %v", c.options, err)
		}
	}
}

func TestAnEndlessFilterEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := printed(Options{JQ: "last(repeat(1))", Context: ctx}, `1`, View{}); fault.From(err).Kind != fault.Interrupted {
		t.Error(err)
	}
}

func TestItemsTakeALineEach(t *testing.T) {
	for options, want := range map[*Options]string{
		{Terminal: true}: "{\"a\":[1]}\n[2]\n",
		{Format: "yaml"}: "a:\n  - 1\n---\n- 2\n",
		{JQ: "length"}:   "1\n1\n",
	} {
		var out strings.Builder
		p, _ := NewPrinter(&out, *options)
		_ = p.PrintItem(rawjson.Value(`{"a": [1]}`), View{})
		_ = p.PrintItem(rawjson.Value(`[2]`), View{})
		if err := p.Flush(); out.String() != want || err != nil {
			t.Errorf("got %q, %v; want %q", out.String(), err, want)
		}
	}
}

func TestASequenceLooksLikeItsArray(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		array := "[" + strings.Join(rapid.SliceOfN(anyJSON(2), 0, 3).Draw(t, "elements"), ",") + "]"
		options := rapid.SampledFrom([]Options{{}, {Pretty: true}, {Terminal: true, Color: true}, {Format: "jsonl"}, {Format: "yaml"}, {JQ: "length"}}).Draw(t, "options")
		var got strings.Builder
		p, _ := NewPrinter(&got, options)
		err := p.PrintSequence(func(yield func(rawjson.Value, error) bool) {
			rawjson.Elements(rawjson.Value(array))(func(element rawjson.Value) bool { return yield(element, nil) })
		}, View{})
		if want, _ := printed(options, array, View{}); got.String() != want || err != nil {
			t.Fatalf("got %q, %v; want %q", got.String(), err, want)
		}
	})
}
