package batch

import (
	"context"
	"errors"
	"math"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcpbus/internal/base/backoff"
)

// Rate is the least time between the starts of two calls. As a flag it is written 20/s, 100/m or 1/5s.
type Rate time.Duration

// Type names the kind of flag.
func (r *Rate) Type() string { return "rate" }

func (r *Rate) String() string {
	if *r == 0 {
		return "0"
	}
	return "1/" + time.Duration(*r).String()
}

// Set reads a rate. A bare number is calls a second.
func (r *Rate) Set(text string) error {
	number, per, hasPeriod := strings.Cut(text, "/")
	switch {
	case !hasPeriod, per == "sec":
		per = "1s"
	case per == "min":
		per = "1m"
	case strings.IndexAny(per, "0123456789.") != 0:
		per = "1" + per
	}
	count, badCount := strconv.ParseFloat(number, 64)
	period, badPeriod := time.ParseDuration(per)
	interval := float64(period) / count
	if inRange := interval > 0 && interval < math.MaxInt64; badCount != nil || badPeriod != nil || !inRange {
		return errors.New("give a rate above zero, such as 20/s, 100/m, 5000/h or 1/5s")
	}
	*r = Rate(math.Ceil(interval))
	return nil
}

// pacer gives calls their turns. Time that went unused is not saved up, so a pause is never followed by a burst.
type pacer struct {
	mu   sync.Mutex // held while waiting, which makes the others queue
	next time.Time
}

// wait reports false if ctx has ended by the time of the turn.
func (p *pacer) wait(ctx context.Context, rate Rate) bool {
	if rate > 0 {
		p.mu.Lock()
		defer p.mu.Unlock()
		backoff.Sleep(ctx, time.Until(p.next))
		// A timer that fires a little late must not slow the rate.
		const slack = 2 * time.Millisecond
		if now := time.Now(); now.Sub(p.next) > slack {
			p.next = now
		}
		p.next = p.next.Add(time.Duration(rate))
	}
	return ctx.Err() == nil
}
