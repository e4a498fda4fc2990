package conn

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

// These tests run on synctest's clock, and take no real time.
func TestClock(t *testing.T) {
	tick := func(c *clock, times int) {
		for range times {
			time.Sleep(4 * time.Minute)
			c.progressed()
		}
	}
	for _, test := range []struct {
		name    string
		timeout time.Duration
		during  func(*clock)
		fires   time.Duration
		message string
	}{
		{"silence", 0, func(*clock) {}, 5 * time.Minute, "no reply or progress for 5m"},
		{"progress extends the default", 0, func(c *clock) { tick(c, 3) }, 17 * time.Minute, "no reply or progress"},
		{"up to a cap", 0, func(c *clock) { tick(c, 359) }, 24 * time.Hour, "still not finished after 24h"},
		{"but not a given limit", 10 * time.Minute, func(c *clock) { tick(c, 2) }, 10 * time.Minute, "--timeout"},
		{"a person's time is free", time.Minute, func(c *clock) {
			defer c.pauseForQuestion()()
			time.Sleep(time.Hour)
		}, 61 * time.Minute, "--timeout"},
		{"but not for endless questions", time.Minute, func(c *clock) {
			for range MaxQuestions + 1 {
				resume := c.pauseForQuestion()
				time.Sleep(time.Minute)
				resume()
			}
		}, (MaxQuestions + 1) * time.Minute, "--timeout"},
	} {
		t.Run(test.name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, fail := context.WithCancelCause(t.Context())
				began := time.Now()
				test.during((&Session{options: Options{Timeout: test.timeout}}).startClockFor("ping", 0, fail))
				<-ctx.Done()
				if took, cause := time.Since(began), context.Cause(ctx); took != test.fires || !strings.Contains(cause.Error(), test.message) {
					t.Errorf("fired after %s with %q, want %s and %q", took, cause, test.fires, test.message)
				}
			})
		})
	}
}
