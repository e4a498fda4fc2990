package relay

import (
	"context"
	"crypto/rand"
	"slices"
	"strings"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

// Setup says what an Upstream does with server messages that belong to no call.
type Setup struct {
	// Own names the client capabilities that the session's options declare and answer for, in place of any peer.
	Own []string
	// Host, if not nil, is a legacy peer that gets the questions asked while no call is in flight.
	Host *Peer
	// Changed is told of each notifications/*/list_changed, before any later reply is passed on.
	Changed func(wire.Message)
	// Updated, if not nil, gets the params of each update of a resource, in place of the peers.
	Updated func(params rawjson.Value)
	// OnlyLogs is for modern peers, to which nothing else may come outside a subscription.
	OnlyLogs bool
}

// Upstream is a server that peers share.
type Upstream struct {
	Session *conn.Session
	setup   Setup
	ownAsk  conn.RequestHandler
	own     []rawjson.Field // the capabilities that Setup.Own names
	warn    func(*fault.Error)

	mu          sync.Mutex
	peers       map[*Peer][]string      // with the resources that each has subscribed to
	inFlight    map[*Call]chan struct{} // each closed when its call has landed, if anyone waits for that
	logLevel    string                  // that a legacy server was last told
	logLevelFor context.Context         // the connection on which it was
}

// NewUpstream returns a server that is not yet connected. The caller must close its Session.
func NewUpstream(target *resolve.Target, options conn.Options, setup Setup) *Upstream {
	u := &Upstream{setup: setup, ownAsk: options.Ask, warn: options.Warn, peers: map[*Peer][]string{}, inFlight: map[*Call]chan struct{}{}}
	for _, name := range setup.Own {
		u.own = append(u.own, rawjson.Field{Name: name, Value: rawjson.Get(options.Capabilities, name)})
	}
	passOn := options.OnNotification
	options.Listen, options.Ask = true, u.askAnyone
	options.OnNotification = func(m wire.Message) {
		if passOn != nil {
			passOn(m)
		}
		u.notified(m)
	}
	u.Session = conn.New(target, options)
	return u
}

// Join has a peer told what the server announces, until leave is called.
func (u *Upstream) Join(p *Peer) (leave func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.peers[p] = nil
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		delete(u.peers, p)
	}
}

// Forward sends a call to the server, and returns the result for the call's peer.
func (u *Upstream) Forward(ctx context.Context, call *Call) (rawjson.Value, error) {
	return u.ForwardBy(ctx, call, func(ctx context.Context, request conn.Request, usual conn.Sender) (rawjson.Value, error) {
		return usual(ctx, request)
	})
}

// ForwardBy is Forward for a caller that has more to do than to send the request in the usual way.
func (u *Upstream) ForwardBy(ctx context.Context, call *Call, send func(ctx context.Context, request conn.Request, usual conn.Sender) (rawjson.Value, error)) (rawjson.Value, error) {
	info, err := u.Session.Info(ctx)
	if err != nil {
		return nil, err
	}
	if err := u.awaitTurn(ctx, call); err != nil {
		return nil, err
	}
	if !info.Modern && u.keepsSubscription(call) {
		return call.Complete(rawjson.Value("{}")), nil
	}
	if !info.Modern && call.logLevel != "" {
		u.WantLogs(ctx, call.logLevel)
	}
	// A modern peer can take the server's questions as they come, unless some may be ours to answer.
	usual := u.Session.Do
	if call.Modern && len(u.own) == 0 {
		usual = u.Session.DoOnce
	}
	if call.mayAsk() {
		defer u.track(call)()
	}
	request := u.request(call, info.Modern)
	if request.Owner != "" && ctx.Err() == nil {
		var stop func() bool
		ctx, stop = call.lingering()
		defer stop()
	}
	result, err := send(ctx, request, usual)
	for try := 0; call.Modern && !info.Modern && try < maxPageTries && call.visitedPages(ctx, err); try++ {
		result, err = send(ctx, request, usual)
	}
	switch {
	case err != nil && call.Modern:
		return nil, withModernCode(err)
	case err != nil:
		return nil, err
	case !info.Modern:
		return call.Complete(result), nil
	case call.Method == wire.MethodListen:
		return call.MarkAsOwn(result), nil
	}
	return result, nil
}

// awaitTurn holds a call back while its peer is behind. If the connection ends meanwhile, the call is not sent on
// another, whose server would lack the state that the peer counts on.
func (u *Upstream) awaitTurn(ctx context.Context, call *Call) error {
	connection, err := u.Session.Connection(ctx)
	if err != nil || call.sent.window != nil {
		return err
	}
	call.sent = call.Peer.forwarding.enter(ctx)
	if connection.Err() != nil {
		return fault.New(fault.Unreachable, fault.CodeConnectionLost, "the connection ended while the request waited for its turn").WithOutcome(fault.NotSent)
	}
	return nil
}

// request returns a call as the server's era has it.
func (u *Upstream) request(call *Call, modern bool) conn.Request {
	request := conn.Request{
		Method: call.Method, Params: call.Params, ReadOnly: call.ReadOnly,
		// Being unlimited, a poll is never taken for the request that a question belongs to.
		Unlimited:      call.Method == wire.MethodListen || call.Method == "tasks/get",
		OnNotification: func(m wire.Message) { u.notifiedOf(call, m) },
	}
	if call.mayAsk() {
		if !modern && !call.Modern && u.setup.Host == nil { // only then are there other peers, and questions in doubt
			request.Owner = call.Peer.id
		}
		request.Ask = func(ctx context.Context, question conn.ServerRequest) (rawjson.Value, error) {
			if question.Unnamed || slices.Contains(u.setup.Own, capabilityFor(question)) {
				return u.askAnyone(ctx, question)
			}
			if modern && !call.Modern && rawjson.GetString(question.Params, "mode") == "url" {
				question.Params = rawjson.With(question.Params, rawjson.Field{Name: "elicitationId", Value: rawjson.Quote(rand.Text())})
			}
			return call.ask(ctx, question)
		}
	}
	if call.progressToken.Load() != nil {
		request.OnProgress = call.progress
	}
	switch {
	case call.Modern && !modern:
		request.Params = call.legacyParams()
	case call.Modern && len(u.own) > 0:
		request.Capabilities = rawjson.With(call.Capabilities, u.own...)
	case call.Modern:
		request.Capabilities = call.Capabilities
	case modern && call.logLevel != "":
		request.Params = withMeta(call.Params, rawjson.Field{Name: mcp.MetaKeyLogLevel, Value: rawjson.Quote(call.logLevel)})
	}
	return request
}

// notifiedOf passes on a notification that came with a call.
func (u *Upstream) notifiedOf(call *Call, m wire.Message) {
	switch {
	case call.Method == wire.MethodListen:
		u.noteChange(m)
		call.Peer.Announce(wire.Notification(m.Method, call.MarkAsOwn(m.Params)))
	case m.Method == wire.MethodLog:
		if wantsLog(call.logLevel, m) {
			call.Peer.Offer(wire.Notification(m.Method, m.Params))
		}
	default:
		u.notified(m)
	}
}

// notified passes a notification that belongs to no call to the peers that it concerns.
func (u *Upstream) notified(m wire.Message) {
	if m.Method == wire.MethodUpdated && u.setup.Updated != nil {
		u.setup.Updated(m.Params)
		return
	}
	if u.noteChange(m) || u.setup.OnlyLogs && m.Method != wire.MethodLog {
		return
	}
	if m.Method == wire.MethodProgress || m.Method == wire.MethodCancelled || OnSubscription(m) {
		return // their ids are those of requests that have ended, and would mean others to a peer
	}
	line := wire.Notification(m.Method, m.Params)
	u.mu.Lock()
	defer u.mu.Unlock()
	for p, resources := range u.peers {
		switch m.Method {
		case wire.MethodLog:
			if wantsLog(u.logLevelOf(p), m) {
				p.Offer(line)
			}
		case wire.MethodUpdated:
			uri := rawjson.GetString(m.Params, "uri")
			if slices.ContainsFunc(resources, func(subscribed string) bool { return strings.HasPrefix(uri, subscribed) }) {
				p.Announce(line)
			}
		default:
			p.Announce(line)
		}
	}
}

// OnSubscription reports whether a notification came on a modern stream.
func OnSubscription(m wire.Message) bool {
	return rawjson.Get(m.Params, "_meta", mcp.MetaKeySubscriptionID) != nil
}

// WithoutSubscription returns a notification's params without the mark of the stream that it came on.
func WithoutSubscription(params rawjson.Value) rawjson.Value {
	return withMeta(params, rawjson.Field{Name: mcp.MetaKeySubscriptionID})
}

// ListOf returns "tools", "prompts" or "resources": the list whose list_changed covers a list method, or that such
// a notification is about. Templates and skills go with resources.
func ListOf(method string) string {
	if list, _, _ := strings.Cut(strings.TrimPrefix(method, "notifications/"), "/"); list == "tools" || list == "prompts" {
		return list
	}
	return "resources"
}

func (u *Upstream) noteChange(m wire.Message) (isChange bool) {
	isChange = strings.HasSuffix(m.Method, "/list_changed")
	if isChange {
		u.setup.Changed(m)
	}
	return isChange
}

// keepsSubscription notes who subscribes to what, and reports whether call would end a subscription that another peer needs.
func (u *Upstream) keepsSubscription(call *Call) bool {
	if call.Method != "resources/subscribe" && call.Method != "resources/unsubscribe" {
		return false
	}
	uri := rawjson.GetString(call.Params, "uri")
	u.mu.Lock()
	defer u.mu.Unlock()
	u.peers[call.Peer] = slices.DeleteFunc(u.peers[call.Peer], func(subscribed string) bool { return subscribed == uri })
	if call.Method == "resources/subscribe" {
		u.peers[call.Peer] = append(u.peers[call.Peer], uri)
		return false
	}
	for _, resources := range u.peers {
		if slices.Contains(resources, uri) {
			return true
		}
	}
	return false
}
