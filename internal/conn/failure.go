package conn

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// The codes that only this package tests for.
const (
	codeBadFraming         = "bad_framing"
	codeUnsupportedVersion = "unsupported_version"
	codeTooLarge           = "message_too_large"
)

// How much of a server's own text an error shows.
const (
	stderrShown = 4 << 10
	quoteShown  = 200
)

// RPCError returns an error that a request handler can use to answer the server with a JSON-RPC error.
func RPCError(code int, message string) error { return RPCFailure(wire.ErrorObject(code, message)) }

// RPCFailure returns the fault for a JSON-RPC error object.
func RPCFailure(errorObject rawjson.Value) *fault.Error {
	failure := fault.New(fault.RPC, fault.CodeRPCError, "%s (JSON-RPC error %s)",
		cmp.Or(rawjson.GetString(errorObject, "message"), excerpt(string(errorObject))),
		cmp.Or(string(rawjson.Get(errorObject, "code")), "without a code"))
	failure.RPC, failure.Outcome = errorObject, fault.Failed
	return failure
}

// RPCCode returns the code of the JSON-RPC error that err stands for, or 0.
func RPCCode(err error) int {
	if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Kind == fault.RPC {
		return wire.ErrorCode(failure.RPC)
	}
	return 0
}

func (s *Session) tooLarge() *fault.Error {
	return fault.New(fault.Unreachable, codeTooLarge, "sent a message over mcpbus's limit of %s", byteSize(s.options.MaxMessageBytes)).
		WithHint("raise the limit with --max-message-size")
}

func byteSize(n int) string {
	if n%(1<<20) == 0 {
		return fmt.Sprintf("%d MiB", n>>20)
	}
	return fmt.Sprintf("%d bytes", n)
}

// completeError completes an error for the user, once: the server, the phase, the outcome if err doesn't know it,
// and the child's stderr, all with secrets masked.
func (s *Session) completeError(l *link, err error, phase string, outcome fault.Outcome) *fault.Error {
	failure := fault.From(err)
	if failure.Phase != "" {
		return failure
	}
	if failure.Code == fault.CodeFailed {
		failure.Kind, failure.Code = fault.Unreachable, fault.CodeConnectionLost
	}
	if failure.Server == "" {
		failure.Message, failure.Form = failure.Error(), fault.InPhase
	}
	failure.Server, failure.Phase, failure.Outcome = s.target.Name(), phase, cmp.Or(failure.Outcome, outcome)
	broke := failure.Kind == fault.Unreachable || failure.Kind == fault.Timeout
	if l != nil && (broke || phase == fault.PhaseHandshake) {
		failure.Stderr = cmp.Or(s.stderrTail(l.stderr()), failure.Stderr)
	}
	if l != nil && l.framing != nil && failure.Kind == fault.Timeout {
		if cause := l.framing.explain(); cause != "" {
			failure.WithHint("%s", cause)
		}
	}
	if unset := s.target.Unset(); len(unset) > 0 && (broke || failure.Kind == fault.RPC) {
		failure.PrependHint(fmt.Sprintf("the server was given ${%s} as text, because it is not set", strings.Join(unset, "}, ${")))
	}
	if failure.Outcome == fault.Unknown && broke && !readsOnly(phase) {
		failure.PrependHint("the outcome is unknown: the request may have run, so it was not sent again")
	}
	// A batch, a status record and the gateway put the error on stdout.
	return s.target.RedactError(failure)
}

// stderrTail returns the masked end of a child's stderr. What was kept of it may start in the middle of a secret.
func (s *Session) stderrTail(text string) string {
	if len(text) >= proc.TailBytes {
		text = text[s.target.Redactor().Boundary(text, stderrShown):]
	}
	return lastLines(WithoutProbeNoise(s.Redact(text)))
}

// lastLines returns the end of text, from the start of a line if there is one.
func lastLines(text string) string {
	if len(text) > stderrShown {
		text = text[len(text)-stderrShown:]
		if _, whole, _ := strings.Cut(text, "\n"); strings.TrimSpace(whole) != "" {
			text = whole
		}
	}
	return strings.ToValidUTF8(text, "\uFFFD")
}

// quote returns the start of a server's text for a message. It masks before it cuts, so no half of a secret shows.
func (s *Session) quote(text []byte) string {
	const read = 8 << 10
	start := string(text[:min(len(text), 2*read)])
	if len(start) > read {
		start = start[:s.target.Redactor().Boundary(start, read)]
	}
	return fmt.Sprintf("%q", excerpt(s.Redact(start)))
}

func excerpt(text string) string { return phrase.Clip(strings.TrimSpace(text), quoteShown) }

// ErrorObject returns the server's JSON-RPC error, or for any other failure one whose data is that failure.
func ErrorObject(err error) rawjson.Value {
	failure := fault.From(err)
	if failure.Kind == fault.RPC && failure.RPC.Kind() == '{' {
		return failure.RPC
	}
	code := mcp.INTERNAL_ERROR
	if failure.Kind == fault.Usage || failure.Kind == fault.Blocked {
		code = mcp.INVALID_PARAMS
	}
	return rawjson.With(wire.ErrorObject(code, failure.WithHints()), rawjson.Field{Name: "data", Value: rawjson.MustMarshal(failure)})
}

// EncodeFailure returns an error reply that also holds the whole failure, under a member that DecodeFailure is given too.
func EncodeFailure(member string, id rawjson.Value, err error) []byte {
	return rawjson.With(wire.Failure(id, ErrorObject(err)), rawjson.Field{Name: member, Value: rawjson.Quote(string(fault.Encode(err)))})
}

// DecodeFailure returns the failure that EncodeFailure put in a reply, or nil.
func DecodeFailure(member string, reply wire.Message) *fault.Error {
	return fault.Decode(rawjson.Text(rawjson.Get(reply.Text, member)))
}

// failureIn returns the error of the reply to a call.
func (l *link) failureIn(reply wire.Message, c *call) *fault.Error {
	if l.decodeFailure != nil {
		phase := c.request.Method
		if isHandshake(phase) {
			phase = fault.PhaseHandshake
		}
		if failure := l.decodeFailure(reply, phase); failure != nil {
			return failure
		}
	}
	return RPCFailure(reply.Error)
}

// IsTransportFailure reports whether a failure happened outside JSON-RPC, as a lost connection does. An observer hears of those
// as Failed.
func IsTransportFailure(failure *fault.Error) bool {
	return failure.Kind == fault.NeedsLogin || failure.Kind == fault.Unreachable && failure.Code != fault.CodeBadReply
}

// observeFailure passes on why the request with an id, or with none the connection, failed, unless we gave it up.
func (s *Session) observeFailure(ctx context.Context, id rawjson.Value, err error) {
	if s.options.Observe == nil || ctx.Err() != nil {
		return
	}
	s.mu.Lock()
	closed := s.closed
	s.mu.Unlock()
	if failure := fault.From(err); IsTransportFailure(failure) && !closed {
		s.observe(Event{Kind: Failed, Text: id, Failure: failure})
	}
}

// stderr returns the end of what the server has written there, not yet masked.
func (l *link) stderr() string {
	if l.stderrTail == nil {
		return ""
	}
	return l.stderrTail()
}
