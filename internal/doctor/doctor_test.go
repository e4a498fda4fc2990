package doctor

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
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
