package spread

import (
	"slices"
	"testing"
)

func TestEachItemKeepsItsPlace(t *testing.T) {
	for _, count := range []int{0, 1, 256, 257, 5001} {
		items := make([]int, count)
		for i := range items {
			items[i] = i + 1
		}
		if !slices.Equal(Map(items, func(n int) int { return n }), items) {
			t.Errorf("%d items came back otherwise", count)
		}
	}
}
