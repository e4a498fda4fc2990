package plugin

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

// Each of npm's shorthands is a span of releases, which its documentation spells out.
func TestARangeIsTheSpanThatNPMDefines(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		release := rapid.SliceOfN(rapid.IntRange(0, 2), 3, 3)
		v, b := release.Draw(t, "version"), release.Draw(t, "bound")
		nextMajor, nextMinor, nextPatch := []int{b[0] + 1, 0, 0}, []int{b[0], b[1] + 1, 0}, []int{b[0], b[1], b[2] + 1}
		caret := nextPatch
		if b[0] > 0 {
			caret = nextMajor
		} else if b[1] > 0 {
			caret = nextMinor
		}
		whole, minor := fmt.Sprintf("%d.%d.%d", b[0], b[1], b[2]), fmt.Sprintf("%d.%d", b[0], b[1])
		for ranges, span := range map[string][2][]int{
			whole: {b, nextPatch}, "^" + whole: {b, caret}, "~" + whole: {b, nextMinor}, minor + ".x": {b[:2], nextMinor}, fmt.Sprint("~", b[0]): {b[:1], nextMajor},
			">" + minor: {nextMinor, {9}}, "<=" + minor: {nil, nextMinor}, "< " + whole: {nil, b}, "0.0.1 - " + minor: {{0, 0, 1}, nextMinor},
		} {
			want := slices.Compare(v, span[0]) >= 0 && slices.Compare(v, span[1]) < 0
			if satisfies(fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]), ranges) != want {
				t.Fatalf("in %s: want %v", ranges, want)
			}
		}
	})
}

func FuzzVersionRanges(f *testing.F) {
	f.Add("1.2.3-rc.1", "^1.2.3-0", ">= 1.x <2 || 3 - 4")
	f.Fuzz(func(t *testing.T, version, a, b string) {
		if a == "" || b == "" || a[len(a)-1] == '|' {
			return
		}
		if either := satisfies(version, a) || satisfies(version, b); satisfies(version, a+"||"+b) != either {
			t.Fatalf("%q in %q or %q: want %v", version, a, b, either)
		}
	})
}
