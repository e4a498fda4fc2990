package relay

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/conn"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/wire"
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

	meta          rawjson.Value
	logLevel      string
	progressToken atomic.Pointer[rawjson.Value]
	unanswered    atomic.Int32 // questions that are open, or were refused
	ctx           context.Context
	cancel        context.CancelCauseFunc
	// open holds the id that is due a reply. It is empty while a modern peer is away to get an answer.
	open chan rawjson.Value
}

func newCall(p *Peer, m wire.Message) *Call {
	c := &Call{Peer: p, ID: m.ID, Method: m.Method, Params: m.Params, meta: rawjson.Get(m.Params, "_meta"), open: make(chan rawjson.Value, 1)}
	c.open <- m.ID
	for name, value := range rawjson.Members(c.meta) {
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
	switch id := c.take(c.ctx); {
	case id == nil || c.ctx.Err() != nil && errors.Is(context.Cause(c.ctx), errWithdrawn):
	case err != nil:
		c.Peer.Send(c.Peer.handler.Failure(id, err))
	default:
		c.Peer.Send(wire.Result(id, result))
	}
}

// Complete returns a result with the fields that the modern era requires, if the call is of that era and the
// result lacks them. Nothing may be cached on the strength of them.
func (c *Call) Complete(result rawjson.Value) rawjson.Value {
	if !c.Modern || result.Kind() != '{' || conn.ResultType(result) != "" {
		return result
	}
	fields := []rawjson.Field{{Name: "resultType", Value: rawjson.Quote("complete")}}
	if strings.HasSuffix(c.Method, "/list") || strings.HasSuffix(c.Method, "/read") || c.Method == "server/discover" {
		fields = append(fields, rawjson.Field{Name: "ttlMs", Value: wire.Number(0)}, rawjson.Field{Name: "cacheScope", Value: rawjson.Quote("private")})
	}
	return rawjson.With(result, fields...)
}

// legacyParams returns the params without the _meta that only the modern era has.
func (c *Call) legacyParams() rawjson.Value {
	meta := rawjson.With(c.meta, rawjson.Field{Name: mcp.MetaKeyProtocolVersion}, rawjson.Field{Name: mcp.MetaKeyClientInfo},
		rawjson.Field{Name: mcp.MetaKeyClientCapabilities}, rawjson.Field{Name: mcp.MetaKeyLogLevel})
	if len(meta) == len("{}") {
		meta = nil
	}
	return rawjson.With(c.Params, rawjson.Field{Name: "_meta", Value: meta})
}

func withMeta(object rawjson.Value, name string, value rawjson.Value) rawjson.Value {
	return rawjson.With(object, rawjson.Field{Name: "_meta", Value: rawjson.With(rawjson.Get(object, "_meta"), rawjson.Field{Name: name, Value: value})})
}

// MarkAsOwn returns params or a result marked as belonging to c, which is a subscriptions/listen.
func (c *Call) MarkAsOwn(object rawjson.Value) rawjson.Value {
	return withMeta(object, mcp.MetaKeySubscriptionID, c.ID)
}

func (c *Call) progress(params rawjson.Value) {
	// A task's state is shown through the same callback.
	if token := c.progressToken.Load(); token != nil && rawjson.Get(params, "progressToken") != nil {
		c.Peer.Offer(wire.Notification("notifications/progress", rawjson.With(params, rawjson.Field{Name: "progressToken", Value: *token})))
	}
}
