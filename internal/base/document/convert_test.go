package document_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/rawjson"
)

func convert(path, source string) (*document.Document, error) {
	if strings.HasSuffix(path, ".toml") {
		return document.ParseTOML(path, []byte(source))
	}
	return document.ParseYAML(path, []byte(source), func(keys []string) bool { return len(keys) == 1 && keys[0] == "args" })
}

func TestConvertedValues(t *testing.T) {
	for _, c := range []struct{ path, source, want string }{
		{"a.yaml", "a: 9007199254740993123456\nb: 1.10\nc: 007\nd: 0x1F\ne: '1'\nf: no\ng: True\nh:\ni: 2020-01-02", `{"a":9007199254740993123456,"b":1.10,"c":"007","d":"0x1F","e":"1","f":"no","g":true,"h":null,"i":"2020-01-02"}`},
		{"a.yaml", "args: [8080, True, 1.10]\nn: 1", `{"args":["8080","True","1.10"],"n":1}`},
		{"a.yaml", "x: &x {a: 1, b: 1}\ny: &y {b: 2, c: 2}\nz: {<<: [*x, *y], a: 3}", `{"x":{"a":1,"b":1},"y":{"b":2,"c":2},"z":{"a":3,"b":1,"c":2}}`},
		{"a.yaml", "\uFEFF---\r\na: 1\r\na: 2\r\n---\r\n", `{"a":1,"a":2}`},
		{"a.yaml", "# nothing\n", ``},
		{"a.toml", "\uFEFFz = +1_000\r\n[a.b]\r\nc.d = 0x1F\r\n[a]\r\ne = [1.50, 'x\\y', {f = inf}]\r\n", `{"z":1000,"a":{"b":{"c":{"d":31}},"e":[1.50,"x\\y",{"f":"inf"}]}}`},
		{"a.toml", "[[a]]\nb = true\n[[a]]\n[a.c]\n", `{"a":[{"b":true},{"c":{}}]}`},
	} {
		doc, err := convert(c.path, c.source)
		if err != nil || string(doc.Root().Raw()) != c.want {
			t.Errorf("%q gave %s, %v; want %s", c.source, doc.Root().Raw(), err, c.want)
		}
	}
}

func TestConvertedPositions(t *testing.T) {
	for _, c := range []struct{ path, source, key, value string }{
		{"a.yaml", "é:\n  b:   'x'\n", "a.yaml:2:3", "a.yaml:2:8"},
		{"a.toml", "# note\n'é' = { b = 'x' }\n", "a.toml:2:9", "a.toml:2:13"},
	} {
		doc, err := convert(c.path, c.source)
		member := doc.Root().Get("é").Member("b")
		if err != nil || member.Key.Position().String() != c.key || member.Value.Position().String() != c.value {
			t.Errorf("%q gave %v and %v, %v", c.source, member.Key.Position(), member.Value.Position(), err)
		}
	}
}

func TestConversionErrors(t *testing.T) {
	bomb, mergeBomb := "a0: &a0 [x, x]\n", "a0: &a0 {}\n"
	for i := 1; i < 40; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i, i-1)
		mergeBomb += fmt.Sprintf("a%d: &a%[1]d {<<: [*a%d, *a%[2]d]}\n", i, i-1)
	}
	for _, c := range []struct{ path, source, want string }{
		{"a.yaml", bomb, "limit of 8 MiB"},
		{"a.yaml", mergeBomb, "limit of 8 MiB"},
		{"a.yaml", "a: &a [*a]", "a.yaml:1:8: aliases refer to themselves"},
		{"a.yaml", "a: &a {<<: *a}", "aliases refer to themselves"},
		{"a.yaml", strings.Repeat("[", 300) + strings.Repeat("]", 300), "limit of 200 levels"},
		{"a.yaml", strings.Repeat("[", 20000), "limit of 200 levels"},
		{"a.yaml", strings.Repeat("#", 3<<20), "limit of 2 MiB for YAML"},
		{"a.yaml", "a: 1\n---\nb: 2", "a.yaml:2:1: a second YAML document"},
		{"a.yaml", "a:\n\tb: 1", "a.yaml:2:1: this is not valid YAML"},
		{"a.yaml", "a: 1\nb: [${X}]", "a.yaml:2:1: this is not valid YAML"},
		{"a.yaml", "a: 1\nb: *hunter2", "a.yaml:2:4: this is not valid YAML: an alias"},
		{"a.yaml", "\uFEFFa: ! .ok", "a.yaml:1:4: a value has a tag"},
		{"a.yaml", "a: hi! you\r\nb: [é, ! .ok]", "a.yaml:2:8: a value has a tag"},
		{"a.yaml", "a: !hunter2 x", "a.yaml:1:4: a value has a tag"},
		{"a.yaml", "a: {{hunter2}}", "a key is a list or a mapping"},
		{"a.toml", "[a]\nb = 1\n[a]", "a.toml:3:2: a key or table is defined twice"},
		{"a.toml", "a = {b = 1}\na.c = 2", "a.toml:2:1: a key or table is defined twice"},
		{"a.toml", "a = 1\nb = hunter2", "a.toml:2:5: this is not valid TOML"},
		{"a.yaml", "a:\n  b:\u00a0x\n  c: 1", "a.yaml:2:5: this is not valid YAML: a no-break space"},
		{"a.toml", "a =\u00a01", "a.toml:1:4: a no-break space"},
		{"a.toml", "[a]\rb = 1\r", "a.toml:1:4: lines end in a bare carriage return"},
		{"a.toml", "\xff\xfe[\x00a\x00", "a.toml:1:1: the file is UTF-16"},
		{"a.toml", "a = \"", "this is not valid TOML"},
		{"a.toml", strings.Repeat("a.", 300) + "a = 1", "limit of 200 levels"},
	} {
		if _, err := convert(c.path, c.source); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q gave %v; want %s", c.source, err, c.want)
		}
	}
}

type sample struct {
	Text  string            `json:"text" toml:"text"`
	Whole int64             `json:"whole" toml:"whole"`
	Flag  bool              `json:"flag" toml:"flag"`
	List  []string          `json:"list" toml:"list"`
	Table map[string]sample `json:"table" toml:"table"`
}

func drawSample(t *rapid.T, depth int) sample {
	text := rapid.StringMatching(`[a-c0-9:#&*'"\\{}é.-][a-c0-9 :#\n-]{0,5}`)
	s := sample{text.Draw(t, "text"), rapid.Int64().Draw(t, "whole"), rapid.Bool().Draw(t, "flag"), rapid.SliceOfN(text, 1, 3).Draw(t, "list"), map[string]sample{}}
	for range rapid.IntRange(0, depth).Draw(t, "members") {
		s.Table[text.Draw(t, "key")] = drawSample(t, depth-1)
	}
	return s
}

func TestWhatTheLibrariesWriteReadsBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := drawSample(t, 2)
		for path, marshal := range map[string]func(any) ([]byte, error){"a.yaml": yaml.Marshal, "a.toml": toml.Marshal} {
			source, _ := marshal(want)
			doc, err := convert(path, string(source))
			var got sample
			if err == nil {
				err = rawjson.Unmarshal(doc.Root().Raw(), &got)
			}
			if err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("%s gave %+v, %v", source, got, err)
			}
		}
	})
}
