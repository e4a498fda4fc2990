package conn

import (
	"bytes"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestAnAsideComesBackAsItWas(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		some := rapid.SliceOfN(rapid.OneOf(rapid.Byte(), rapid.SampledFrom([]byte("\"\\\n\r"))), 1, 60)
		a, b, c := some.Draw(t, "a"), some.Draw(t, "b"), some.Draw(t, "c")
		yes, text := rapid.Bool().Draw(t, "yes"), rapid.String().Draw(t, "text")
		for _, want := range []Aside{
			{Greeting: &Greeting{a, time.Duration(rapid.Int64().Draw(t, "limit")), text, yes, !yes}},
			{Welcome: &Welcome{text, "v", yes, a, b, []string{text, string(a)}, c}}, {Welcome: &Welcome{Secrets: []string{}}},
			{Lost: a}, {Stderr: b}, {Warning: []string{text, string(c)}}, {WantTail: true}, {Large: len(a)}, {Tail: &text},
		} {
			line := want.Line()
			if got, ok := ParseAside(line); !ok || !reflect.DeepEqual(*got, want) || bytes.ContainsAny(line, "\r\n") {
				t.Fatalf("%s gave %+v", line, got)
			}
		}
	})
}

func FuzzParseAside(f *testing.F) {
	f.Add([]byte(`!g"""30""debug""true""false"`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if first, ok := ParseAside(line); ok {
			if second, _ := ParseAside(first.Line()); !reflect.DeepEqual(first, second) {
				t.Fatalf("%+v became %+v", first, second)
			}
		}
	})
}
