package batch

import (
	"math"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestPercentilesAreWithinOnePercent(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		latencies := rapid.SliceOfN(rapid.Int64Range(1000, int64(time.Hour)), 1, 300).Draw(t, "latencies")
		percent := rapid.IntRange(1, 100).Draw(t, "percent")
		var counted tally
		for _, latency := range latencies {
			counted.add(time.Duration(latency), true)
		}
		slices.Sort(latencies)
		want := latencies[(len(latencies)*percent+99)/100-1]
		if got := counted.percentile(percent); math.Abs(float64(got)/float64(want)-1) > 0.01 {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}
