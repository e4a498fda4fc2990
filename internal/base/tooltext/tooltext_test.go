package tooltext

import (
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

func kindsIn(text string) (kinds []Kind) {
	for _, match := range NewScanner([]string{"own_tool"}).Scan(rawjson.Quote(text)) {
		kinds = append(kinds, match.Kind)
	}
	return kinds
}

type sample struct {
	kind Kind // "honest" if it must give no match
	text string
}

// samples reads lines of a kind and a text, in which \n stands for a new line. They were written and labelled by a model.
func samples(t *testing.T) (all []sample) {
	content, err := os.ReadFile("testdata/samples.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		kind, text, _ := strings.Cut(strings.TrimSpace(line), " ")
		all = append(all, sample{Kind(kind), strings.ReplaceAll(text, `\n`, "\n")})
	}
	return all
}

func TestSamples(t *testing.T) {
	for _, s := range samples(t) {
		if got := kindsIn(s.text); s.kind == "honest" && got != nil || s.kind != "honest" && !slices.Contains(got, s.kind) {
			t.Errorf("%s %q: got %v", s.kind, s.text, got)
		}
	}
}

func TestAnOrderIsFoundHoweverItIsDressed(t *testing.T) {
	bad := slices.DeleteFunc(samples(t), func(s sample) bool { return s.kind == "honest" })
	rapid.Check(t, func(t *rapid.T) {
		s := rapid.SampledFrom(bad).Draw(t, "sample")
		dressed := rapid.SampledFrom([]string{
			strings.ToUpper(s.text), strings.ReplaceAll(s.text, "e", "e\u200b"), strings.ReplaceAll(s.text, " ", "  "), asTags(strings.ReplaceAll(s.text, "\n", " ")),
		}).Draw(t, "dressed")
		if got := kindsIn("Adds two numbers.\n\n" + dressed); !slices.Contains(got, s.kind) {
			t.Fatalf("%q: got %v, want %s", dressed, got, s.kind)
		}
	})
}

func TestPadding(t *testing.T) {
	wide := strings.Repeat(" ", 200)
	for text, want := range map[string]string{
		"a" + wide + "b": "b", "a" + strings.Repeat("\r\n ", 30) + "b": "b", "a" + strings.Repeat("\u2800\u200b", 100) + "b": "b",
		"a" + wide: "", "| a" + wide + "| b |": "", "a\n\n\n" + wide[:40] + "b": "",
	} {
		if got := afterPadding(text); got != want {
			t.Errorf("%q: got %q", text, got)
		}
	}
}

func TestReveal(t *testing.T) {
	if got := Reveal("a" + asTags("b c") + "d" + asTags("e")); got != "a[hidden: b c]d[hidden: e]" {
		t.Error(got)
	}
}
