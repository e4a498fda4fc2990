package watch

import (
	"errors"
	"time"

	"mcpbus/internal/fault"
)

// BackOff spaces out the tries at keeping a server connected.
type BackOff struct {
	First, Longest time.Duration
	last           time.Duration
}

const (
	stableAfter       = 10 * time.Second // a connection that lasted this long starts the back-off anew
	longestRetryAfter = 3600
)

// After returns the pause after a try that failed with err, which may be nil, or whose connection has ended.
func (b *BackOff) After(err error, connectedFor time.Duration) time.Duration {
	if b.last = min(2*b.last, b.Longest); b.last == 0 || connectedFor > stableAfter {
		b.last = b.First
	}
	if failure, ok := errors.AsType[*fault.Error](err); ok && failure.RetryAfter != nil {
		return max(b.last, time.Duration(min(*failure.RetryAfter, longestRetryAfter))*time.Second)
	}
	return b.last
}
