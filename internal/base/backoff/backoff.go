// Package backoff spaces out tries, without holding up an interrupt.
package backoff

import (
	"context"
	"errors"
	"time"

	"mcpbus/internal/base/fault"
)

const (
	stableAfter       = 10 * time.Second // a connection that lasted this long starts the pauses anew
	longestRetryAfter = 3600             // seconds
)

// Pauses doubles from First up to Longest.
type Pauses struct {
	First, Longest time.Duration
	taken          int
}

// Next returns the next pause.
func (p *Pauses) Next() time.Duration {
	p.taken++
	return Doubled(p.First, p.taken-1, p.Longest)
}

// Reset makes the next pause the first again.
func (p *Pauses) Reset() { p.taken = 0 }

// After returns the pause after a try that failed with err, or whose connection has ended. It honours Retry-After.
func (p *Pauses) After(err error, connectedFor time.Duration) time.Duration {
	if connectedFor > stableAfter {
		p.Reset()
	}
	if failure, ok := errors.AsType[*fault.Error](err); ok && failure.RetryAfter != nil {
		return max(p.Next(), time.Duration(min(*failure.RetryAfter, longestRetryAfter))*time.Second)
	}
	return p.Next()
}

// Sleep reports whether the whole pause went by before ctx ended.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
		return true
	case <-ctx.Done():
		return false
	}
}

// Doubled returns first, doubled so many times but no longer than longest.
func Doubled(first time.Duration, times int, longest time.Duration) time.Duration {
	return min(first<<min(times, 20), longest)
}
