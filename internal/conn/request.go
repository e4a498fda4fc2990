package conn

import (
	"context"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/version"
	"mcpbus/internal/base/wire"
)

// Request is one request of any method.
type Request struct {
	Method string
	Params rawjson.Value // an object, or absent; the session adds the era's _meta

	ReadOnly  bool // the server will have nothing to save afterwards
	Unlimited bool // no timeout applies, as for subscriptions/listen
	AnyResult bool // a result of a type that the protocol doesn't give this method is returned too
	// Timeout, if not zero, takes the place of the session's.
	Timeout time.Duration
	// Capabilities replace the session's for this request, in the modern era.
	Capabilities rawjson.Value
	// Ask answers the server's requests that are known to belong to this one.
	Ask RequestHandler
	// Owner tells apart the clients that share a session, for HasAbandoned.
	Owner string
	// OnProgress gets the params of each progress notification. Replies wait while it runs.
	OnProgress func(params rawjson.Value)
	// OnNotification gets the other notifications that are known to belong to this request.
	OnNotification func(wire.Message)
}

// Sender sends one request, as Session.Do does.
type Sender = func(context.Context, Request) (rawjson.Value, error)

// maxRounds bounds how often a server may come back for more input on one request.
const maxRounds = 32

// Do sends a request and returns its result. It answers what the server asks on the way, in either era.
func (s *Session) Do(ctx context.Context, request Request) (rawjson.Value, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	sender := sender{Session: s, fail: fail}
	defer func() { sender.limit.stop() }()
	params := request.Params
	for round := 1; ; round++ {
		result, modern, err := sender.send(ctx, request)
		if err != nil && round > 1 && fault.From(err).Outcome == fault.NotSent {
			return nil, fault.From(err).WithOutcome(fault.Failed) // the earlier rounds were sent
		}
		if err != nil || !modern {
			return result, err
		}
		if kind := ResultType(result); kind != inputRequired {
			return s.finalResult(&request, kind, result)
		}
		if round == maxRounds {
			err = fault.New(fault.NeedsInput, "too_many_rounds", "it still asks for input after %d rounds", maxRounds)
		} else {
			request.Params, err = s.withAnswers(ctx, &request, sender.limit, params, result, round)
		}
		if err != nil {
			return nil, s.completeError(nil, err, request.Method, fault.Failed)
		}
	}
}

// finalResult refuses a result that may not be the answer, since its type is unknown or not for this method.
func (s *Session) finalResult(request *Request, kind string, result rawjson.Value) (rawjson.Value, error) {
	if kind == "" || kind == "complete" || kind == "task" && request.Method == wire.MethodCallTool || request.AnyResult {
		return result, nil
	}
	failure := fault.New(fault.Unreachable, fault.CodeBadReply, "its result is of the type %q, which the protocol does not allow here: %s", excerpt(kind), s.quote(result)).
		WithHint("'mcpbus server request' prints a result of any type")
	return nil, s.completeError(nil, failure, request.Method, fault.Unknown)
}

// DoOnce is Do for a relay: a modern server's input_required result is returned, not answered.
func (s *Session) DoOnce(ctx context.Context, request Request) (rawjson.Value, error) {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	sender := sender{Session: s, fail: fail}
	result, _, err := sender.send(ctx, request)
	sender.limit.stop()
	return result, err
}

// Notify sends a notification.
func (s *Session) Notify(ctx context.Context, method string, params rawjson.Value) error {
	l, err := s.link(ctx, false)
	if err != nil {
		return err
	}
	if err := l.notify(ctx, method, params); err != nil {
		return s.completeError(l, err, method, fault.Unknown)
	}
	return nil
}

const inputRequired = "input_required"

// NeedsInput reports whether a modern result asks for input and for the request to be sent again.
func NeedsInput(result rawjson.Value) bool { return ResultType(result) == inputRequired }

// ResultType returns the resultType of a modern result, or "".
func ResultType(result rawjson.Value) string {
	for name, value := range rawjson.Members(result) {
		if string(name) == `"resultType"` {
			return rawjson.String(value)
		}
	}
	return ""
}

// withAnswers returns params with the answers to an input_required result, and its state.
func (s *Session) withAnswers(ctx context.Context, request *Request, limit *clock, params, result rawjson.Value, round int) (rawjson.Value, error) {
	var answers []rawjson.Field
	for key, question := range rawjson.Members(rawjson.Get(result, "inputRequests")) {
		answer, err := s.ask(ctx, request, limit, ServerRequest{Method: rawjson.GetString(question, "method"), Params: rawjson.Get(question, "params")})
		if err != nil {
			if refusal := fault.From(err); refusal.Kind == fault.RPC {
				unanswered := fault.New(fault.NeedsInput, "needs_input", "it needs an answer that cannot be given: %s", rawjson.GetString(refusal.RPC, "message"))
				unanswered.Question = question
				return nil, unanswered
			}
			return nil, err
		}
		answers = append(answers, rawjson.Field{Name: rawjson.String(key), Value: answer})
	}
	responses := rawjson.Field{Name: "inputResponses"}
	if len(answers) > 0 {
		responses.Value = rawjson.Object(answers...)
	} else if !backoff.Sleep(ctx, backoff.Doubled(10*time.Millisecond, round, 2*time.Second)) { // it only wants time
		return nil, context.Cause(ctx)
	}
	return rawjson.With(params, responses, rawjson.Field{Name: "requestState", Value: rawjson.Get(result, "requestState")}), nil
}

// sender sends the rounds of one request under one clock, which starts once there is a connection.
type sender struct {
	*Session
	fail  context.CancelCauseFunc
	limit *clock
}

// send gets one round to the server. It tries again only where the request provably did not run.
func (s *sender) send(ctx context.Context, request Request) (result rawjson.Value, modern bool, err error) {
	mayAssume, mayRenew, mayRelist := isList(request.Method), true, true
	for attempt := 0; ; {
		resume := s.limit.pause()
		l, err := s.link(ctx, mayAssume)
		resume()
		if err == nil && request.Method == wire.MethodCallTool && l.mirrorsHeaders() {
			err = s.learnHeaderSchemas(ctx)
		}
		if err != nil {
			return nil, false, err
		}
		assumed := l.assumed.Load()
		result, err := s.exchangeOn(ctx, l, &request, assumed)
		if assumed && !l.confirm(result, err) {
			mayAssume = false
			continue
		}
		if err == nil {
			return result, l.info.Modern, nil
		}
		failure := s.completeError(l, err, request.Method, fault.Unknown)
		if s.helperIsStale(failure) {
			l.retire(errClosed())
		}
		switch {
		case ctx.Err() != nil:
		case mayRenew && failure.Outcome == fault.NotSent && l.usable.Err() != nil && failure.Code != fault.CodeServerExited:
			mayRenew = false // an expired session or header, or a link that had already gone
			continue
		case mayRelist && request.Method == wire.MethodCallTool && l.mirrorsHeaders() &&
			failure.HTTPStatus == http.StatusBadRequest && RPCCode(failure) == mcp.HEADER_MISMATCH:
			mayRelist = false // anywhere else, that code may be a tool's own
			s.forgetHeaderSchemas()
			continue
		case failure.Outcome == fault.NotSent && transient(failure) && s.pausedBackOff(ctx, attempt, failure):
			attempt++
			continue
		}
		return nil, false, failure
	}
}

// helperIsStale reports whether the server refused what a headersHelper printed. The next link runs it again.
func (s *Session) helperIsStale(failure *fault.Error) bool {
	if failure.HTTPStatus != http.StatusUnauthorized || failure.Code == fault.CodeLoginRejected {
		return false
	}
	_, runs := s.target.Helper()
	return runs
}

func (s *sender) pausedBackOff(ctx context.Context, attempt int, failure *fault.Error) bool {
	defer s.limit.pause()()
	return s.backOff(ctx, attempt, s.options.Retries, failure)
}

func (s *sender) exchangeOn(ctx context.Context, l *link, request *Request, assumed bool) (rawjson.Value, error) {
	if s.limit == nil && !request.Unlimited {
		s.limit = s.startClockFor(request.Method, request.Timeout, s.fail)
	}
	if assumed {
		// This request stands in for the handshake.
		limited, stop := s.connectLimit(ctx)
		defer stop()
		ctx = limited
	}
	l.noteWriter(request)
	return l.exchange(ctx, request, l.modernVersion(), s.limit)
}

// modernVersion returns the version that each request carries, or "" in the legacy era.
func (l *link) modernVersion() string {
	if l.info.Modern {
		return l.info.ProtocolVersion
	}
	return ""
}

func isList(method string) bool { return strings.HasSuffix(method, "/list") }

func readsOnly(method string) bool {
	switch method {
	case "resources/read", "prompts/get", "skills/get", "tasks/get", "completion/complete", "ping", "logging/setLevel",
		"resources/subscribe", wire.MethodListen, wire.MethodDiscover, fault.PhaseHandshake, fault.PhaseStart:
		return true
	}
	return isList(method)
}

// Implementation is how mcpbus introduces itself, as a client or as a server.
var Implementation = sync.OnceValue(func() rawjson.Value {
	return rawjson.Object(
		rawjson.Field{Name: "name", Value: rawjson.Quote("mcpbus")},
		rawjson.Field{Name: "version", Value: rawjson.Quote(version.Number())})
})

// encode returns a call's message. A modern one carries the version, identity and capabilities in _meta.
func (l *link) encode(c *call, modernVersion string) outgoing {
	s, request := l.session, c.request
	id, params := wire.Number(c.id), request.Params
	meta := make([]rawjson.Field, 0, 5)
	if modernVersion != "" {
		capabilities := request.Capabilities
		if len(capabilities) == 0 {
			capabilities = s.options.Capabilities
		}
		meta = append(meta,
			rawjson.Field{Name: mcp.MetaKeyProtocolVersion, Value: rawjson.Quote(modernVersion)},
			rawjson.Field{Name: mcp.MetaKeyClientInfo, Value: Implementation()},
			rawjson.Field{Name: mcp.MetaKeyClientCapabilities, Value: s.options.declared(capabilities)})
		if s.options.LogLevel != "" {
			meta = append(meta, rawjson.Field{Name: mcp.MetaKeyLogLevel, Value: rawjson.Quote(s.options.LogLevel)})
		}
	}
	if request.OnProgress != nil || mcp.MethodRequiresNameHeader(mcp.MCPMethod(request.Method)) {
		meta = append(meta, rawjson.Field{Name: "progressToken", Value: id})
	}
	var added []rawjson.Field
	if len(meta) > 0 && params.Kind() != '[' {
		added = []rawjson.Field{{Name: "_meta", Value: rawjson.With(rawjson.Get(params, "_meta"), meta...)}}
	}
	message := outgoing{text: wire.Request(id, request.Method, params, added...), call: c}
	if l.transport.traits().requestEach && modernVersion != "" {
		message.header = http.Header{mcp.HeaderProtocolVersion: {modernVersion}}
		s.addMirrorHeaders(message.header, modernVersion, request)
	}
	return message
}
