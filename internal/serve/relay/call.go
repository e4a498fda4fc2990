package relay

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
)

// Call is a peer's request. A handler may change Params and ReadOnly before it forwards the call.
type Call struct {
	Peer     *Peer
	ID       rawjson.Value
	Method   string
	Params   rawjson.Value
	ReadOnly bool

	Modern       bool
	Version      string        // of a modern call
	Capabilities rawjson.Value // the client's, in either era; absent if it has declared none

	batch         *batch // nil if it came alone
	read, sent    place  // in its peer's windows
	logLevel      string
	greeted       chan struct{} // of initialize; closed once it has its reply
	progressToken atomic.Pointer[rawjson.Value]
	unanswered    atomic.Int32 // questions that are open, or were refused
	ctx           context.Context
	cancel        context.CancelCauseFunc
	// open holds the id that awaits a reply. It is empty between input_required and the peer's repeated request.
	open chan rawjson.Value
}

func newCall(p *Peer, m wire.Message) *Call {
	c := &Call{Peer: p, ID: m.ID, Method: m.Method, Params: m.Params, open: make(chan rawjson.Value, 1)}
	c.open <- m.ID
	for name, value := range rawjson.Members(rawjson.Get(m.Params, "_meta")) {
		switch string(rawjson.Text(name)) {
		case mcp.MetaKeyProtocolVersion:
			c.Version = rawjson.String(value)
			c.Modern = c.Version > mcp.LATEST_LEGACY_PROTOCOL_VERSION
		case mcp.MetaKeyClientCapabilities:
			c.Capabilities = value
		case mcp.MetaKeyLogLevel:
			c.logLevel = rawjson.String(value)
		case "progressToken":
			token := value
			c.progressToken.Store(&token)
		}
	}
	return c
}

// take returns the id that is due a reply, which the caller now owes it, or nil if ctx ends before there is one.
func (c *Call) take(ctx context.Context) (id rawjson.Value) {
	select {
	case id = <-c.open:
	default:
		select {
		case id = <-c.open:
		case <-ctx.Done():
			return nil
		}
	}
	c.Peer.mu.Lock()
	defer c.Peer.mu.Unlock()
	if c.Peer.calls[string(id)] == c {
		delete(c.Peer.calls, string(id))
	}
	return id
}

func (c *Call) finish(result rawjson.Value, err error) {
	defer c.cancel(nil)
	if c.greeted != nil {
		defer close(c.greeted)
	}
	id := c.take(c.ctx)
	size := len(result)
	c.Peer.replying.Add(1)
	switch {
	case id == nil || c.ctx.Err() != nil && errors.Is(context.Cause(c.ctx), errWithdrawn):
		c.Peer.settle(c.batch, nil)
	case err != nil:
		failure := c.Peer.handler.Failure(id, err)
		size = len(failure)
		c.Peer.settle(c.batch, failure)
	case c.batch != nil:
		c.Peer.settle(c.batch, wire.Result(id, result))
	default:
		_ = c.Peer.outbox.SendResult(context.Background(), id, result, c.Peer.handler.BeforeLarge) // as in Send
	}
	c.Peer.replying.Add(-1)
	c.sent.leave(size)
	c.read.leave(size)
}

// Complete returns a result with the fields that the modern era requires, if the call is of that era and the
// result lacks them. Nothing may be cached on the strength of them.
func (c *Call) Complete(result rawjson.Value) rawjson.Value {
	if !c.Modern || result.Kind() != '{' {
		return result
	}
	var fields []rawjson.Field
	kind := conn.ResultType(result)
	if kind == "" {
		fields = append(fields, rawjson.Field{Name: "resultType", Value: rawjson.Quote("complete")})
	}
	if c.cacheable() && (kind == "" || kind == "complete" && slices.ContainsFunc(rawjson.Pick(result, "ttlMs", "cacheScope"), isAbsent)) {
		fields = append(fields, rawjson.Field{Name: "ttlMs", Value: wire.Number(0)}, rawjson.Field{Name: "cacheScope", Value: rawjson.Quote("private")})
	}
	if fields == nil {
		return result
	}
	return rawjson.With(result, fields...)
}

func isAbsent(value rawjson.Value) bool { return value == nil }

// cacheable reports whether a modern result of the call's method must say how it may be cached.
func (c *Call) cacheable() bool {
	return strings.HasSuffix(c.Method, "/list") || strings.HasSuffix(c.Method, "/read") || c.Method == "skills/get" || c.Method == wire.MethodDiscover
}

// legacyParams returns the params without the _meta that only the modern era has.
func (c *Call) legacyParams() rawjson.Value {
	return withMeta(c.Params, rawjson.Field{Name: mcp.MetaKeyProtocolVersion}, rawjson.Field{Name: mcp.MetaKeyClientInfo},
		rawjson.Field{Name: mcp.MetaKeyClientCapabilities}, rawjson.Field{Name: mcp.MetaKeyLogLevel})
}

// withMeta changes fields of an object's _meta, which is left out if it ends up empty.
func withMeta(object rawjson.Value, fields ...rawjson.Field) rawjson.Value {
	meta := rawjson.With(rawjson.Get(object, "_meta"), fields...)
	if len(meta) == len("{}") {
		meta = nil
	}
	return rawjson.With(object, rawjson.Field{Name: "_meta", Value: meta})
}

// MarkAsOwn returns params or a result marked as belonging to c, which is a subscriptions/listen.
func (c *Call) MarkAsOwn(object rawjson.Value) rawjson.Value {
	return withMeta(object, rawjson.Field{Name: mcp.MetaKeySubscriptionID, Value: c.ID})
}

func (c *Call) progress(params rawjson.Value) {
	if len(c.open) == 0 || c.ctx.Err() != nil {
		return // its request has had its reply, or wants none
	}
	// A task's state is shown through the same callback.
	if token := c.progressToken.Load(); token != nil && rawjson.Get(params, "progressToken") != nil {
		c.Peer.Offer(wire.Notification(wire.MethodProgress, rawjson.With(params, rawjson.Field{Name: "progressToken", Value: *token})))
	}
}
