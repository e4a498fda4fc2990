package batch

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpbus/internal/base/phrase"
)

const (
	// maxTools bounds the memory of a batch whose lines name ever new tools. Further ones count only in the total.
	maxTools = 1000
	// bucketGrowth is the ratio between neighbouring buckets of latency, and so the precision of a percentile.
	bucketGrowth = 1.01
)

// Stats counts the lines of a batch, in memory that doesn't grow with their number. A nil Stats counts nothing.
type Stats struct {
	mu          sync.Mutex
	first, last time.Time // the start of the first call, and the end of the last
	total       tally
	tools       map[toolName]*tally
}

type toolName struct{ server, tool string }

type tally struct {
	lines, failed, sent int
	latencies           map[int]int // how many calls fell in each bucket
}

// NewStats returns statistics of no lines.
func NewStats() *Stats { return &Stats{tools: map[toolName]*tally{}} }

func (s *Stats) addUnsent(call Call) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.talliesOf(call) {
		t.lines++
		t.failed++
	}
}

func (s *Stats) addSent(call Call, started time.Time, ok bool) {
	if s == nil {
		return
	}
	latency := time.Since(started)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.first.IsZero() || started.Before(s.first) {
		s.first = started
	}
	s.last = time.Now()
	for _, t := range s.talliesOf(call) {
		t.add(latency, ok)
	}
}

func (s *Stats) talliesOf(call Call) []*tally {
	name := toolName{call.Server, call.Tool}
	if s.tools[name] == nil {
		if call.Tool == "" || len(s.tools) == maxTools {
			return []*tally{&s.total}
		}
		s.tools[name] = &tally{}
	}
	return []*tally{&s.total, s.tools[name]}
}

// Summaries returns a line for each tool, and one for the total unless a single tool has it all.
func (s *Stats) Summaries() (lines []string) {
	if s == nil {
		return nil
	}
	names := slices.SortedFunc(maps.Keys(s.tools), func(a, b toolName) int {
		return cmp.Or(strings.Compare(a.server, b.server), strings.Compare(a.tool, b.tool))
	})
	elapsed := s.last.Sub(s.first)
	for _, name := range names {
		lines = append(lines, name.server+" "+name.tool+": "+s.tools[name].summary(elapsed))
	}
	if len(names) != 1 || s.tools[names[0]].lines != s.total.lines {
		lines = append(lines, "total: "+s.total.summary(elapsed))
	}
	return lines
}

func (t *tally) add(latency time.Duration, ok bool) {
	if t.latencies == nil {
		t.latencies = map[int]int{}
	}
	t.latencies[int(math.Round(math.Log(float64(max(latency, 1)))/math.Log(bucketGrowth)))]++
	t.lines++
	t.sent++
	if !ok {
		t.failed++
	}
}

func (t *tally) summary(elapsed time.Duration) string {
	text := fmt.Sprintf("%s, %d failed", phrase.Count(t.lines, "call"), t.failed)
	if t.sent == 0 {
		return text
	}
	text += fmt.Sprintf(", %.2f calls/s", float64(t.sent)/max(elapsed, 1).Seconds())
	for _, percent := range [...]int{50, 95, 99} {
		text += fmt.Sprintf(", p%d %.2fms", percent, t.percentile(percent).Seconds()*1000)
	}
	return text
}

// percentile returns the least latency that so many percent of the calls did not exceed.
func (t *tally) percentile(percent int) time.Duration {
	seen := 0
	for _, bucket := range slices.Sorted(maps.Keys(t.latencies)) {
		seen += t.latencies[bucket]
		if seen*100 >= t.sent*percent {
			return time.Duration(math.Pow(bucketGrowth, float64(bucket)))
		}
	}
	return 0
}
