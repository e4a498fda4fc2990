package conn

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"mcpbus/internal/fault"
	"mcpbus/internal/phrase"
	"mcpbus/internal/proc"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/web"
	"mcpbus/internal/wire"
)

// The phases that come before any request of the user's. After them, the phase is the request's method.
const (
	phaseStart     = "start"
	phaseHandshake = "handshake"
)

// The codes that this package tests for.
const (
	codeBadFraming     = "bad_framing"
	codeBadReply       = "bad_reply"
	codeConnectTimeout = "connect_timeout"
	codeConnectionLost = web.CodeConnectionLost
	codeHTTPError      = "http_error"
	codeRPCError       = "rpc_error"
	codeServerExited   = "server_exited"
	codeSessionExpired = "session_expired"
	codeTooLarge       = "message_too_large"
)

// How much of a server's own text an error shows.
const (
	stderrShown = 4 << 10
	quoteShown  = 200
)

// Refusal is the error with which an Asker turns a question down, as a JSON-RPC error.
func Refusal(code int, message string) error { return RPCFailure(wire.ErrorObject(code, message)) }

// RPCFailure returns the fault for a JSON-RPC error object.
func RPCFailure(errorObject rawjson.Value) *fault.Error {
	failure := fault.New(fault.RPC, codeRPCError, "%s (JSON-RPC error %s)",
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

// describe completes an error for the user, once: the server, the phase, the outcome if err doesn't know it,
// and the child's stderr, all with secrets masked.
func (s *Session) describe(l *link, err error, phase string, outcome fault.Outcome) *fault.Error {
	failure := fault.From(err)
	if failure.Phase != "" {
		return failure
	}
	if failure.Code == "failed" {
		failure.Kind, failure.Code = fault.Unreachable, codeConnectionLost
	}
	if failure.Server == "" {
		during := ""
		if phase != phaseStart {
			during = ", during " + strings.Replace(phase, phaseHandshake, "the handshake", 1)
		}
		failure.Message = fmt.Sprintf("server %q%s: %s", s.target.Name(), during, failure.Message)
	}
	failure.Server, failure.Phase, failure.Outcome = s.target.Name(), phase, cmp.Or(failure.Outcome, outcome)
	broke := failure.Kind == fault.Unreachable || failure.Kind == fault.Timeout
	if l != nil && (broke || phase == phaseHandshake) {
		failure.Stderr = cmp.Or(s.stderrTail(l.stderr()), failure.Stderr)
	}
	if l != nil && l.framing != nil && failure.Kind == fault.Timeout {
		failure.Hint = cmp.Or(l.framing.explain(), failure.Hint)
	}
	if unset := s.target.Unset(); len(unset) > 0 && (broke || failure.Kind == fault.RPC) {
		failure.Hint = joinHints(fmt.Sprintf("the server was given ${%s} as text, because it is not set", strings.Join(unset, "}, ${")), failure.Hint)
	}
	if failure.Outcome == fault.Unknown && broke && !readsOnly(phase) {
		failure.Hint = joinHints("the outcome is unknown: the request may have run, so it was not sent again", failure.Hint)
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

func joinHints(first, second string) string { return strings.TrimSuffix(first+"; "+second, "; ") }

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
