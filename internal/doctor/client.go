package doctor

import (
	"context"
	"maps"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
)

// probePatience is how long a probe waits for a reply, beyond twice the time that the server has taken so far.
const probePatience = 5 * time.Second

// client is a connection for probes. Nothing that it hears is in the transcript.
type client struct {
	session   *conn.Session
	held      conn.Held
	ping      conn.Request // one that the server is known to answer
	mayRefuse bool         // an error is its usual answer to that
	patience  time.Duration

	header    atomic.Pointer[http.Header] // replaces those of its HTTP requests
	sessionID atomic.Pointer[string]
	forbidden atomic.Bool  // a request got HTTP 403
	ended     atomic.Bool  // the server agreed to end its session
	unasked   atomic.Int64 // the replies that it got, less the requests that it sent
}

// newClient returns a client of one protocol version, which the caller opens and closes.
func (e *exam) newClient(version string, environ ...string) *client {
	c := &client{ping: conn.Request{Method: conn.Tools.Method}, patience: probePatience + 2*e.heard.summary().slowest}
	switch {
	case mcp.IsModernProtocol(version):
		c.ping.Method = wire.MethodDiscover
	case e.answersPing:
		c.ping.Method = "ping"
	default:
		c.mayRefuse = !e.info.Declares(conn.Tools.Capability...)
	}
	if limit := e.options.Timeout; limit > 0 {
		c.patience = min(c.patience, limit)
	}
	options := e.options
	options.ProtocolVersion, options.Retries, options.Environ, options.Observe = version, 0, environ, c.count
	options.ConnectTimeout = min(options.ConnectTimeout, 2*(probePatience+e.connectTime))
	options.WrapHTTP = func(base http.RoundTripper) http.RoundTripper {
		return e.options.WrapHTTP(conn.RoundTripFunc(func(request *http.Request) (*http.Response, error) { return c.roundTrip(request, base) }))
	}
	c.session = conn.New(e.Target, options)
	return c
}

func (c *client) count(event conn.Event) {
	switch m, _, err := wire.Parse(event.Text); {
	case err != nil:
	case event.Kind == conn.Sent && m.IsRequest():
		c.unasked.Add(-1)
	case event.Kind == conn.Received && m.IsReply() && m.HasID():
		c.unasked.Add(1)
	}
}

func (c *client) roundTrip(request *http.Request, base http.RoundTripper) (*http.Response, error) {
	// Ending the session is no part of a probe, and must name the real one.
	if header := c.header.Load(); header != nil && request.Method != http.MethodDelete {
		request = request.Clone(request.Context())
		maps.Copy(request.Header, *header)
	}
	response, err := base.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode == http.StatusForbidden {
		c.forbidden.Store(true)
	}
	if request.Method == http.MethodDelete && response.StatusCode/100 == 2 {
		c.ended.Store(true)
	}
	if id := response.Header.Get(mcp.HeaderSessionID); id != "" {
		c.sessionID.CompareAndSwap(nil, &id)
	}
	return response, nil
}

// open connects, and makes sure that the server answers.
func (c *client) open(ctx context.Context) (err error) {
	c.held, err = c.session.Hold(ctx)
	if err != nil {
		return err
	}
	return c.stillServed(ctx)
}

func (c *client) close() { c.session.Close() }

func (c *client) do(ctx context.Context, request conn.Request) (rawjson.Value, error) {
	ctx, stop := within(ctx, c.patience)
	defer stop()
	return c.held.Do(ctx, request)
}

// stillServed returns an error unless the server answers on this connection. It asks twice, since an error without an
// id, about an earlier message, is taken for the first reply.
func (c *client) stillServed(ctx context.Context) error {
	_, err := c.do(ctx, c.ping)
	if err == nil || fault.From(err).Kind == fault.RPC || fault.HasCode(err, fault.CodeBadReply) {
		_, err = c.do(ctx, c.ping)
	}
	if c.mayRefuse && conn.RPCCode(err) != 0 {
		return nil
	}
	return err
}

// within returns a context that ends as a request does that got no reply in time.
func within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fault.New(fault.Timeout, fault.CodeTimeout, "no reply within %s", span(limit)))
}

func timedOut(err error) bool { return err != nil && fault.From(err).Kind == fault.Timeout }

func rateLimited(err error) bool {
	return err != nil && fault.From(err).HTTPStatus == http.StatusTooManyRequests
}
