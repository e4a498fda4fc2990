package main

import (
	"fmt"
	"time"
)

// megabyte is the unit of every size here.
const megabyte = 1_000_000

// linear is the most that ten times the work may cost.
const linear = 12

// goal is a figure that we hold ourselves to. Missing it doesn't fail the run, since timings are noisy.
type goal struct {
	wanted, measured string
	met              bool
}

// goal records any goal, in words. The methods below cover the common ones; each says nothing of a
// contender that wasn't measured.
func (c *contender) goal(wanted, measured string, met bool) {
	c.goals = append(c.goals, goal{wanted, measured, met})
}

func ratio(a, b *contender) float64 { return float64(a.time) / float64(b.time) }

func timed(a, b *contender) bool { return a.time > 0 && b.time > 0 }

func (c *contender) faster(times float64, than *contender) {
	if timed(c, than) {
		c.goal(fmt.Sprintf("at least %g× as fast as %s", times, than.label), showRatio(ratio(than, c)), ratio(than, c) >= times)
	}
}

func (c *contender) atMostTimes(times float64, other *contender) {
	if timed(c, other) {
		c.goal(fmt.Sprintf("at most %g× as long as %s", times, other.label), showRatio(ratio(c, other)), ratio(c, other) <= times)
	}
}

func (c *contender) atMostOver(extra time.Duration, other *contender) {
	if timed(c, other) {
		c.goal(fmt.Sprintf("at most %s more than %s", showTime(extra), other.label), showTime(c.time-other.time), c.time-other.time <= extra)
	}
}

func (c *contender) within(limit time.Duration) {
	if c.time > 0 {
		c.goal(fmt.Sprintf("under %s", showTime(limit)), showTime(c.time), c.time < limit)
	}
}

func (c *contender) peakUnder(limit int64) { c.memoryUnder("peaks", c.peak, limit) }

// memoryUnder judges a size from memoryOf, or a peak.
func (c *contender) memoryUnder(what string, size, limit int64) {
	if size > 0 {
		c.goal(fmt.Sprintf("%s under %s", what, showSize(limit)), showSize(size), size < limit)
	}
}

func (c *contender) peakAtMostTimes(times float64, other *contender) {
	if c.peak > 0 && other.peak > 0 {
		share := float64(c.peak) / float64(other.peak)
		c.goal(fmt.Sprintf("at most %g× the memory of %s", times, other.label), showRatio(share), share <= times)
	}
}
