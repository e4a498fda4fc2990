package document

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"
	"gopkg.in/yaml.v3"

	"mcpbus/internal/base/rawjson"
)

// visitAll asks each value for all that a reader may ask, and checks it against the standard library.
func visitAll(t *testing.T, n Node) {
	if !n.Exists() {
		return
	}
	if at := n.Position(); at.Line < 1 || at.Column < 1 || !json.Valid(n.Raw()) {
		t.Fatalf("%q at %v", n.Raw(), at)
	}
	for _, member := range n.AllMembers() {
		visitAll(t, member.Value)
	}
	for _, element := range n.Elements() {
		visitAll(t, element)
	}
}

// resembles reports whether n is what a library decoded. Numbers and dates may have been kept as text.
func resembles(n Node, decoded any) bool {
	switch want := decoded.(type) {
	case map[string]any:
		for name, member := range want {
			if got := n.Get(name); !got.Exists() || !resembles(got, member) {
				return false
			}
		}
		return n.Raw().Kind() == '{' && len(n.Members()) == len(want)
	case []any:
		got := n.Elements()
		for i := range min(len(got), len(want)) {
			if !resembles(got[i], want[i]) {
				return false
			}
		}
		return n.Raw().Kind() == '[' && len(got) == len(want)
	case string:
		return n.Text() == want || n.Raw().Kind() == '0'
	case bool:
		return n.IsTrue() == want
	case int, int64, float64:
		var number float64
		_, _ = fmt.Sscan(fmt.Sprint(want), &number)
		got, isNumber := n.Float()
		return !isNumber || math.Abs(got-number) <= math.Abs(number)/1e12
	}
	return true
}

func FuzzJSON(f *testing.F) {
	for _, seed := range []string{`{"a":{"b":[1,"\"",{}],"b":2}}`, "\ufeff{/*c*/\"a\":[1,],//d\r\n}", `{'a':01,}`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		text := bytes.TrimPrefix(source, []byte(byteOrderMark))
		valid := json.Valid(text)
		for _, syntax := range []Syntax{Strict, Comments} {
			d, err := Parse("f", source, syntax)
			if err != nil {
				if valid {
					t.Fatalf("refused %q: %v", source, err)
				}
				continue
			}
			root := d.Root()
			if (valid || syntax == Strict) && !bytes.Equal(root.Raw(), bytes.Trim(text, " \t\r\n")) {
				t.Fatalf("%q reads as %q", source, root.Raw())
			}
			visitAll(t, root)
			root.Repeats(3)
		}
	})
}

func FuzzYAML(f *testing.F) {
	for _, seed := range []string{"a: &x {b: [1, 0x1F, ~], c: |\n}\n", "a: &x\n  b: 'c'\n  e: |\n    t\nd:\n  <<: [*x]\n  b: true\n", "- !!str 1\n- ? a\n  : 1.5e3\n---\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		d, err := ParseYAML("f", source, nil)
		if err != nil {
			return
		}
		visitAll(t, d.Root())
		var want any
		// The library reads keys as values before it merges them; we keep them as written.
		if yaml.Unmarshal(source, &want) == nil && !bytes.Contains(source, []byte("<<")) && !resembles(d.Root(), want) {
			t.Fatalf("%q reads as %s, want %#v", source, d.Root().Raw(), want)
		}
	})
}

func FuzzTOML(f *testing.F) {
	for _, seed := range []string{"a.b = 0x1F\n[t.\"u\"]\nv = [1_0, {w = 'x'}, inf]\n[[l]]\nd = 2024-01-01\n[[l]]\n[l.m]\ns = \"\"\"\nx\\u00e9\"\"\"\n", "a = -0.5e3 # c\n[t]\nb = true"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, source []byte) {
		d, err := ParseTOML("f", source)
		var want map[string]any
		valid := toml.Unmarshal(source, &want) == nil && utf8.Valid(source)
		if err != nil {
			if valid && !strings.Contains(err.Error(), "limit") {
				t.Fatalf("refused %q: %v", source, err)
			}
			return
		}
		visitAll(t, d.Root())
		if err := rawjson.Validate(d.Root().Raw()); err != nil || valid && !resembles(d.Root(), want) {
			t.Fatalf("%q reads as %s, want %#v", source, d.Root().Raw(), want)
		}
	})
}
