package conn

import (
	"context"
	"os"

	"mcpbus/internal/fault"
	"mcpbus/internal/proc"
	"mcpbus/internal/rawjson"
)

// ReplayVariable tells a replay that we started under which member of a reply it may give a recorded failure.
// The name is new each time, so neither another server nor a recorded reply can choose our error.
const ReplayVariable = "MCPBUS_REPLAY"

// isReplay reports whether a child is this very program's server replay.
func isReplay(child proc.Spec) bool {
	if len(child.Args) < 2 || child.Args[0] != "server" || child.Args[1] != "replay" {
		return false
	}
	path, _ := proc.Find(child.Command, child.Dir, child.Environ)
	self, _ := os.Executable()
	theirs, _ := os.Stat(path)
	ours, _ := os.Stat(self)
	return os.SameFile(theirs, ours) // false after any error
}

// replayable reports whether a failure is one that a trace must hold for a replay to give it, since no message says it.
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
// Its hint is dropped: users paste hints, and a trace may be a stranger's.
func (l *link) replayed(failure *fault.Error, c *call) *fault.Error {
	s, phase := l.session, phaseHandshake
	if c != nil && !isHandshake(c.request.Method) {
		phase = c.request.Method
	}
	failure = s.describe(nil, failure, phase, fault.Unknown)
	failure.Message, failure.Hint, failure.Stderr = s.Redact(failure.Message), "this is the error that the trace recorded", lastLines(s.Redact(failure.Stderr))
	failure.RPC, failure.Question = s.target.RedactJSON(failure.RPC), nil
	return failure
}
