package secret

import (
	"strings"
	"testing"
)

func FuzzMasking(f *testing.F) {
	f.Add("https://u:p@h/?token=abc&x=1 Authorization: Bearer abcdefghijklmnop1234", `"password": "x" --api-key y`)
	f.Add("ghp_"+strings.Repeat("a1", 18), "-----BEGIN PRIVATE KEY-----\nx --token=z PASSWORD=q")
	f.Fuzz(func(t *testing.T, before, after string) {
		const known = "Zq8vK2mW9xLp4Tn7"
		text := before + known + after
		if got := NewRedactor(known).Redact(text); strings.Contains(got, known) {
			t.Fatalf("%q became %q", text, got)
		}
		check := func(text string, spans []Span) {
			end := 0
			for _, span := range spans {
				if span.Start < end || span.End < span.Start || span.End > len(text) {
					t.Fatalf("%q has the spans %v", text, spans)
				}
				end = span.End
			}
		}
		check(before, Find(before))
		check(before, Tokens(before))
		args := strings.Split(after, " ")
		for i, spans := range FindInArgs(args) {
			Hide(args[i], spans)
		}
	})
}
