package conn

import (
	"context"

	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
)

// replayable reports whether a failure is one that a trace must hold for a replay to give it: no message says it,
// and any server could bring it about, so a child gains nothing by claiming it.
func replayable(failure *fault.Error) bool {
	return failure.Kind == fault.NeedsLogin || failure.Kind == fault.Unreachable && failure.Code != codeBadReply
}

// observeFailure passes on why the request with an id, or with none the connection, failed, unless we gave it up.
func (s *Session) observeFailure(ctx context.Context, id rawjson.Value, err error) {
	if s.options.Observe == nil || ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if failure := fault.From(err); replayable(failure) && !closed {
		s.observe(Event{Kind: Failed, Text: id, Failure: failure})
	}
}

// replayed completes a failure that a replay gives for c. Its stderr is the recorded server's, and not the replay's.
func (l *link) replayed(failure *fault.Error, c *call) *fault.Error {
	s, phase := l.session, phaseHandshake
	if c != nil && !isHandshake(c.request.Method) {
		phase = c.request.Method
	}
	failure = s.describe(nil, failure, phase, fault.Unknown)
	failure.Message, failure.Hint, failure.Stderr = s.Redact(failure.Message), s.Redact(failure.Hint), lastLines(s.Redact(failure.Stderr))
	failure.RPC, failure.Question = s.target.RedactJSON(failure.RPC), nil
	return failure
}
