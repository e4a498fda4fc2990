package conn

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/wire"
)

// clock times out a request. It is paused while a person is asked. A nil clock never fires.
type clock struct {
	mu       sync.Mutex
	timer    *time.Timer
	silence  time.Duration // if not zero, progress puts the deadline this far ahead, up to latest
	deadline time.Time
	latest   time.Time
	pauses   int
	pausedAt time.Time
	asked    atomic.Int32
}

// requestLimit returns the time that the user has set for a request, or zero, and the name of the setting.
func (s *Session) requestLimit(method string) (limit time.Duration, name string) {
	switch {
	case s.options.Timeout > 0:
		return s.options.Timeout, "--timeout"
	case s.entry.RequestTimeout() > 0:
		return s.entry.RequestTimeout(), `the entry's "timeout"`
	case method == wire.MethodCallTool:
		return s.target.ToolTimeout(), "MCP_TOOL_TIMEOUT"
	}
	return 0, ""
}

// startClockFor starts the limit that holds for a request with that method, and with that Timeout of its own.
func (s *Session) startClockFor(method string, own time.Duration, fail context.CancelCauseFunc) *clock {
	limit, name := s.requestLimit(method)
	if own > 0 {
		limit, name = own, "its own timeout"
	}
	c := &clock{}
	now := time.Now()
	if limit == 0 {
		limit, c.silence, c.latest = defaultSilence, defaultSilence, now.Add(defaultLongest)
	}
	c.deadline = now.Add(limit)
	c.timer = time.AfterFunc(limit, func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		failure := fault.New(fault.Timeout, fault.CodeTimeout, "no reply within %s (%s)", limit, name)
		if c.deadline.Equal(c.latest) {
			failure = fault.New(fault.Timeout, fault.CodeTimeout, "still not finished after %s (the default limit)", defaultLongest)
		} else if c.silence > 0 {
			failure = fault.New(fault.Timeout, fault.CodeTimeout, "no reply or progress for %s (the default limit)", limit)
		}
		fail(failure.WithHint("allow more time with --timeout"))
	})
	return c
}

func (c *clock) stop() {
	if c != nil {
		c.timer.Stop()
	}
}

func (c *clock) progressed() {
	if c == nil || c.silence == 0 {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pauses == 0 {
		c.deadline = time.Now().Add(c.silence)
		if c.deadline.After(c.latest) {
			c.deadline = c.latest
		}
		c.timer.Reset(time.Until(c.deadline))
	}
}

// MaxQuestions is how many questions may pause a request's timeout. Without a limit, a server could keep a request open
// for ever by asking.
const MaxQuestions = 100

func (c *clock) pauseForQuestion() (resume func()) {
	if c == nil || c.asked.Add(1) > MaxQuestions {
		return func() {}
	}
	return c.pause()
}

// pause stops the clock until resume is called.
func (c *clock) pause() (resume func()) {
	if c == nil {
		return func() {}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.pauses++
	if c.pauses == 1 {
		c.pausedAt = time.Now()
		c.timer.Stop()
	}
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.pauses--
		if c.pauses == 0 {
			waited := time.Since(c.pausedAt)
			c.deadline, c.latest = c.deadline.Add(waited), c.latest.Add(waited)
			c.timer.Reset(time.Until(c.deadline))
		}
	}
}

func (s *Session) connectLimit(ctx context.Context) (context.Context, context.CancelFunc) {
	return s.limitConnecting(ctx, s.options.ConnectTimeout)
}

func (s *Session) limitConnecting(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	setting := "--connect-timeout"
	if limit != DefaultConnectTimeout && limit == s.target.StartupTimeout() {
		setting = "MCP_TIMEOUT"
	}
	return context.WithTimeoutCause(ctx, limit, errConnectTimeout(limit, setting))
}

func errConnectTimeout(limit time.Duration, setting string) error {
	return fault.New(fault.Timeout, fault.CodeConnectTimeout, "no answer within %s (%s)", limit, setting).
		WithHint("if it is only slow to start, allow more time with --connect-timeout").
		WithDoctorHint("otherwise 'mcpbus server doctor' looks for the cause")
}
