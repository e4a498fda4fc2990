package glob

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func indexOf(patterns []Pattern) *Index {
	var index Index
	for i, pattern := range patterns {
		index.Add(i, pattern.Literals()...)
	}
	return &index
}

func TestAnIndexFindsWhatASearchOfEveryPatternFinds(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		patterns := rapid.SliceOf(rapid.Map(rapid.StringMatching(`[ab*\x00]{0,5}`), New)).Draw(t, "patterns")
		text := rapid.StringMatching(`[ab\x00]{0,6}`).Draw(t, "text")
		want := slices.IndexFunc(patterns, func(p Pattern) bool { return p.Matches(text) })
		if got := indexOf(patterns).First([]string{text}, func(i int) bool { return patterns[i].Matches(text) }); got != want {
			t.Errorf("got pattern %d, want %d", got, want)
		}
	})
}

func TestAnIndexTriesFewOfManyPatterns(t *testing.T) {
	for _, shape := range []string{"mcp__s__t%d", "mcp__s%d__*", "mcp__*__t%d", "*t%d_*", "mcp__s__*t%d*x"} {
		var patterns []Pattern
		for i := range 2000 {
			patterns = append(patterns, New(fmt.Sprintf(shape, i)))
		}
		tries := 0
		indexOf(patterns).First([]string{"mcp__s__t1234_x"}, func(int) bool { tries++; return false })
		if tries > 10 {
			t.Errorf("%s: tried %d patterns", shape, tries)
		}
	}
}
