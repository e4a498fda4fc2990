package lsp

import (
	"strings"
	"testing"

	"mcpbus/internal/base/rawjson"
)

func FuzzPositionsGoThereAndBack(f *testing.F) {
	f.Add("\ufeffa😀\r\n\té\rb", 0, 3, 1, 1)
	f.Fuzz(func(t *testing.T, content string, line1, character1, line2, character2 int) {
		for _, e := range []encoding{utf8Bytes, utf16Units, codePoints} {
			text := newText("a.txt", []byte(strings.ToValidUTF8(content, "?")))
			for _, at := range []position{{line1, character1}, {line2, character2}} {
				line, column := text.point(at, e)
				place := Place{Span: Span{Line: line, Column: column}}
				if err := text.check(place); err != nil {
					t.Fatalf("%v in %s: %v", at, e, err)
				}
				if l, c := text.point(text.position(place, e), e); l != line || c != column {
					t.Fatalf("%d:%d in %s came back as %d:%d", line, column, e, l, c)
				}
			}
		}
	})
}

func FuzzStreamGivesOnlyValidJSON(f *testing.F) {
	f.Add("content-length: 2\r\nContent-Type: x\r\n\r\n{}\nContent-Length: 3\r\n\r\n[1]x")
	f.Fuzz(func(t *testing.T, input string) {
		for s := newStream(strings.NewReader(input), nil); ; {
			message, err := s.read()
			if err != nil {
				return
			}
			if rawjson.Validate(message) != nil || !strings.Contains(input, string(message)) {
				t.Fatalf("got %q", message)
			}
		}
	})
}

func FuzzPlacesThatAreReadCanBeChecked(f *testing.F) {
	f.Add([]byte("a:b.go:2:3: function f\r\n"))
	f.Add([]byte(`[{"file":"a","line":1,"column":2}]`))
	f.Fuzz(func(t *testing.T, input []byte) {
		places, _ := ReadPlaces(input)
		for _, p := range places {
			if p.File == "" || p.Line < 1 || p.Column < 1 {
				t.Fatalf("got %+v", p)
			}
			_ = newText(p.File, input).check(p)
		}
	})
}
