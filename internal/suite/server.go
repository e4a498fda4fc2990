package suite

import (
	"context"
	"strings"
	"sync"
	"time"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/call"
	"mcpbus/internal/conn"
)

const (
	// maxStderr is how much of the end of a step's stderr a failure shows.
	maxStderr = 8 << 10
	// stderrLag is how long a failure waits for stderr, which comes through another pipe than the reply.
	stderrLag = 20 * time.Millisecond
)

// server is one connection to the server under test, and what it wrote beside its replies.
type server struct {
	session *conn.Session
	tools   *call.Caller
	process context.Context // ends when a child does; nil for a remote server

	mu          sync.Mutex
	stderr      []string // whole lines, so that no secret is cut in two
	stderrBytes int
	stray       string // the first output that was no message
}

// adjust makes a session that has a server to itself, and whose events s hears.
func (s *server) adjust(options *conn.Options) {
	options.Attach, options.Listen, options.FreshLists = nil, true, true
	// Python holds back a print to a pipe, which would then be blamed on a later step.
	options.Environ = append(options.Environ, "PYTHONUNBUFFERED=1")
	observe := options.Observe
	options.Observe = func(event conn.Event) {
		if observe != nil {
			observe(event)
		}
		s.observe(event)
	}
}

func (s *server) observe(event conn.Event) {
	s.mu.Lock()
	defer s.mu.Unlock()
	switch {
	case event.Kind == conn.Stray && s.stray == "":
		s.stray = strings.TrimSpace(string(event.Text))
	case event.Kind == conn.Stderr:
		s.stderr, s.stderrBytes = append(s.stderr, string(event.Text)), s.stderrBytes+len(event.Text)
		for s.stderrBytes > maxStderr && len(s.stderr) > 1 {
			s.stderr, s.stderrBytes = s.stderr[1:], s.stderrBytes-len(s.stderr[0])
		}
	}
}

// takeStderr returns what the server has logged since the last time, not yet masked.
func (s *server) takeStderr() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := strings.Join(s.stderr, "")
	s.stderr, s.stderrBytes = nil, 0
	return text
}

// takeStray returns an error if the server has written anything but messages since the last time.
func (s *server) takeStray() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	stray := s.stray
	s.stray = ""
	if stray == "" {
		return nil
	}
	return negative("stray_output", "the server wrote to stdout what is no message: %q; logs belong on stderr", phrase.Clip(s.session.Redact(stray), 200))
}

// outlast waits, and fails if the server's process ends meanwhile.
func (s *server) outlast(ctx context.Context, wait time.Duration) error {
	backoff.Sleep(ctx, wait)
	if err := s.ended(); err != nil {
		return negative(fault.From(err).Code, "after its reply: %v", err)
	}
	return ctx.Err()
}

// ended returns why the server's process is gone, or nil. The session would start another without a word.
func (s *server) ended() error {
	if s.process == nil {
		return nil
	}
	return context.Cause(s.process)
}
