// Package relay passes messages between clients and servers as raw JSON. It changes only ids, and the fields
// by which the protocol's eras differ. The keep-alive process and the gateway are both built on it.
//
// A Peer is one client, an Upstream one server that peers share, and a Call a peer's request. No peer can hold
// up an Upstream: whatever waits for a peer to read does so on a goroutine of that peer's. A peer that doesn't
// read its replies is made to wait with further requests.
package relay

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"sync"
	"sync/atomic"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// What one peer may have under way.
const (
	maxCalls   = 4096
	maxDelayed = 1024 // different announcements that wait for it to read
)

// Handler is what a Peer is served by.
type Handler struct {
	// Call answers a request, concurrently with the others. Its context ends if the peer cancels it.
	Call func(context.Context, *Call) (rawjson.Value, error)
	// Failure encodes the reply for an error from Call.
	Failure func(id rawjson.Value, err error) []byte
	// Notification gets all but cancellations. The next message waits while it runs.
	Notification func(context.Context, wire.Message)
	// BeforeLarge, if not nil, makes a line to send before a large result's message of that size.
	BeforeLarge func(size int) []byte
}

// Peer is a client at the other end of a stream of lines.
type Peer struct {
	outbox  *wire.Outbox
	handler Handler
	working sync.WaitGroup

	// Requests are read through one window and sent on through another, since many may gather while a server starts.
	reading, forwarding *window
	replying            atomic.Int32 // calls whose reply is not yet in the outbox

	// id is unique. It starts our requestState, to tell that from the state of a server, which may be another relay.
	id string

	input    context.Context // ends when the peer can say no more
	endInput context.CancelFunc

	mu           sync.Mutex
	capabilities rawjson.Value // from initialize
	greeted      chan struct{} // nil, or closed once initialize has its reply, before which the peer is asked and told nothing
	logLevel     string
	calls        map[string]*Call
	parked       map[string]parked
	questions    map[string]chan wire.Message
	lastID       int64
	delayed      map[string]bool
}

// NewPeer returns a peer that reads from out.
func NewPeer(out io.Writer) *Peer {
	p := &Peer{
		outbox: wire.NewOutbox(out), id: "mcpbus-" + rand.Text(),
		calls: map[string]*Call{}, parked: map[string]parked{}, questions: map[string]chan wire.Message{}, delayed: map[string]bool{},
	}
	p.input, p.endInput = context.WithCancel(context.Background())
	p.reading, p.forwarding = newWindow(p.caughtUp), newWindow(p.caughtUp)
	return p
}

func (p *Peer) caughtUp() bool { return p.replying.Load() == 0 && p.outbox.Idle() }

// Serve handles the peer's messages until they end, and returns why. Calls go on after that, for as long as ctx does.
func (p *Peer) Serve(ctx context.Context, lines *wire.LineReader, handler Handler) error {
	defer p.endInput()
	p.handler = handler
	for {
		line, err := lines.Next()
		if errors.Is(err, wire.ErrTooLarge) {
			p.refuse(nil, nil, mcp.INVALID_REQUEST, "the message is over mcpbus's limit; raise it with --max-message-size")
			err = lines.SkipRest(wire.DefaultMaxMessageBytes)
		}
		if err != nil {
			return err
		}
		p.receive(ctx, line)
	}
}

func (p *Peer) receive(ctx context.Context, line []byte) {
	var b *batch
	if wire.IsBatch(line) {
		b = &batch{open: 1}
		defer p.settle(b, nil)
	}
	for m, err := range wire.Split(line) {
		switch {
		case errors.Is(err, wire.ErrNotMessage) && rawjson.Validate(m.Text) == nil:
			p.refuse(b, rawjson.Get(m.Text, "id"), mcp.INVALID_REQUEST, "not a JSON-RPC message")
		case err != nil:
			p.refuse(b, m.ID, mcp.PARSE_ERROR, "not valid JSON; write one message on each line")
		case m.IsRequest():
			p.receiveRequest(ctx, m, b)
		case m.Method != "" && m.ID != nil:
			p.refuse(b, nil, mcp.INVALID_REQUEST, "a request's id must not be null")
		case m.IsReply():
			p.receiveAnswer(m)
		case m.Method == wire.MethodCancelled:
			p.receiveCancellation(m)
		default:
			p.handler.Notification(ctx, m)
		}
	}
}

// Finish waits until each call has been answered, and the answers are written. Serve must have returned.
func (p *Peer) Finish() {
	p.working.Wait()
	_ = p.outbox.Flush(context.Background())
}

// Input returns a context that ends when the peer's input does.
func (p *Peer) Input() context.Context { return p.input }

func (p *Peer) receiveRequest(ctx context.Context, m wire.Message, b *batch) {
	call := newCall(p, m)
	if call.Modern && p.resume(call) {
		return
	}
	if !call.Modern { // that era has no batches, and may owe a call several replies
		call.batch = b.expect()
	}
	call.read = p.reading.enter(ctx)
	p.mu.Lock()
	if m.Method == wire.MethodInitialize {
		p.capabilities = rawjson.With(rawjson.Get(m.Params, "capabilities"))
	}
	if !call.Modern {
		call.Capabilities, call.logLevel = p.capabilities, p.logLevel
	}
	crowded := len(p.calls)+len(p.parked) >= maxCalls
	if !crowded {
		call.ctx, call.cancel = context.WithCancelCause(ctx)
		p.calls[string(m.ID)] = call
		if m.Method == wire.MethodInitialize {
			call.greeted = make(chan struct{})
			p.greeted = call.greeted
		}
	}
	p.mu.Unlock()
	if crowded {
		failure := fault.New(fault.Unreachable, "too_many_calls", "more than %d requests are under way", maxCalls).WithHint("wait for some to finish")
		failure.Outcome = fault.NotSent
		p.settle(call.batch, p.handler.Failure(m.ID, failure))
		call.read.leave(0)
		return
	}
	p.working.Go(func() { call.finish(p.handler.Call(call.ctx, call)) })
}

// errWithdrawn is wrapped by the cause of a call that wants no reply.
var errWithdrawn = errors.New("the client cancelled the request")

func (p *Peer) receiveCancellation(m wire.Message) {
	p.mu.Lock()
	call := p.calls[string(rawjson.Get(m.Params, "requestId"))]
	p.mu.Unlock()
	if call == nil {
		return
	}
	// The code is the reason that the server will be given.
	cause := fault.New(fault.Interrupted, "cancelled", "%w", errWithdrawn)
	if reason := rawjson.GetString(m.Params, "reason"); reason != "" {
		cause.Code = reason
	}
	call.cancel(cause)
}

// Send queues a line, after waiting for a peer that is behind. A write that fails is seen by whoever reads.
func (p *Peer) Send(line []byte) { _ = p.outbox.Send(context.Background(), line) }

func (p *Peer) refuse(b *batch, id rawjson.Value, code int, message string) {
	p.settle(b.expect(), wire.Failure(id, wire.ErrorObject(code, message)))
}

var alreadyEnded = sync.OnceValue(func() context.Context {
	ctx, end := context.WithCancel(context.Background())
	end()
	return ctx
})

// Offer queues a line that may be dropped if the peer is behind, such as progress. It never waits.
func (p *Peer) Offer(line []byte) (queued bool) { return p.outbox.Send(alreadyEnded(), line) == nil }

// Announce queues a line that must arrive. If the peer is behind, it is held back and its repeats are merged. It never
// waits.
func (p *Peer) Announce(line []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.greeted != nil {
		select {
		case <-p.greeted:
		default:
			return
		}
	}
	if p.Offer(line) {
		return
	}
	if text := string(line); !p.delayed[text] && len(p.delayed) < maxDelayed {
		p.delayed[text] = true
		go func() {
			_ = p.outbox.Flush(context.Background())
			p.mu.Lock()
			delete(p.delayed, text)
			p.mu.Unlock()
			p.Send(line)
		}()
	}
}
