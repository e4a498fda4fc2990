package format

import (
	"io"
	"strings"
	"testing"

	"mcpbus/internal/base/rawjson"
)

func BenchmarkPrint(b *testing.B) {
	const size = 20 << 20
	text := func(unit string) string {
		return `{"content":[{"type":"text","text":"` + strings.Repeat(unit, size/len(unit)) + `"}]}`
	}
	list := func(item string) string {
		return `{"content":[` + strings.Repeat(item+",", size/len(item)) + item + `]}`
	}
	for _, input := range [][2]string{
		{"plain", text("the quick brown fox ")},
		{"escapes", text(`{\"a\":\"b\\c\"}\n`)},
		{"unicode", text("日本語のテキスト😀")},
		{"ascii-unicode", text(`\u65e5\ud83d\ude00`)},
		{"items", list(`{"id":12345,"type":"text","text":"name","ok":true,"tags":["a","b"]}`)},
		{"deep", list(strings.Repeat(`{"a":[`, 500) + strings.Repeat(`]}`, 500))},
	} {
		value := rawjson.Value(input[1])
		for _, c := range []struct {
			name    string
			options Options
		}{
			{"json", Options{}},
			{"terminal", Options{Terminal: true, Color: true}},
			{"yaml", Options{Format: "yaml"}},
			{"text", Options{Format: "text"}},
			{"table", Options{Format: "table", JQ: ".content"}},
			{"jq-path", Options{JQ: ".content[0].text"}},
			{"jq-each", Options{JQ: `.content[] | select(.type == "text")`}},
			{"jq-map", Options{JQ: `.content | map(select(.type == "text"))`}},
			{"jq-length", Options{JQ: `.content | length`}},
		} {
			b.Run(input[0]+"/"+c.name, func(b *testing.B) {
				b.ReportAllocs()
				b.SetBytes(size)
				for b.Loop() {
					p, _ := NewPrinter(io.Discard, c.options)
					if err := p.Print(value, ToolResultView(Store{})); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
