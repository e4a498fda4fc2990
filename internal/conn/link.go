package conn

import (
	"cmp"
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// transport moves messages. It hands what arrives to link.receive, and tells link.lose when it breaks.
type transport interface {
	// send may return before the message is written, or only after its reply has been received.
	send(ctx context.Context, message outgoing) error
	// settle is told the version once the handshake is over.
	settle(info Info)
	traits() traits
	close()
}

// traits are where transports differ. The zero value fits a plain stream of messages.
type traits struct {
	// requestEach means that each message is an HTTP request: it has headers, closing it cancels it,
	// and a modern server needs no handshake before it.
	requestEach bool
	legacyOnly  bool                      // it has no modern era
	listen      func()                    // opens a stream for the server's own messages; nil if they come anyway
	park        func() (sessionID string) // leaves the session open for a later command; nil if it can't be
}

type outgoing struct {
	text   []byte
	call   *call // nil for a notification or a reply
	header http.Header
}

// link is one connection and the requests in flight on it.
type link struct {
	session       *Session
	transport     transport
	child         *proc.Child
	framing       *framing                                            // of the child's stdout
	stderrTail    func() string                                       // the end of the server's stderr, not yet masked; nil if it has none
	decodeFailure func(reply wire.Message, phase string) *fault.Error // may be nil
	info          Info                                                // fixed once the link is current
	assumed       atomic.Bool                                         // the era is remembered, and no reply has confirmed it
	writers       sync.Map                                            // the names that noteWriter has recorded

	alive        context.Context // ends the requests in flight
	fail         context.CancelCauseFunc
	usable       context.Context // ends when no further request may start
	stopRequests context.CancelCauseFunc

	closeOnce sync.Once
	answering chan struct{} // one place for each of the server's questions being answered

	mu        sync.Mutex
	calls     map[int64]*call
	abandoned map[int64]string // the Owner of each cancelled call that has no reply yet
	questions map[string]context.CancelCauseFunc
	notified  bool // a notification went out after the last reply came in
}

// call is a request in flight.
type call struct {
	id      int64
	request *Request
	clock   *clock
	ctx     context.Context
	fail    context.CancelCauseFunc
	reply   chan reply
	replied bool // guarded by the link's mu
}

type reply struct {
	result rawjson.Value
	err    error
}

const (
	maxOpenQuestions = 64
	closingTime      = time.Second // for a cancellation, or the end of an HTTP session
)

func (s *Session) newLink(transport string) (*link, error) {
	l := &link{
		session: s, decodeFailure: s.options.DecodeFailure, info: Info{Transport: transport}, answering: make(chan struct{}, maxOpenQuestions),
		calls: map[int64]*call{}, abandoned: map[int64]string{}, questions: map[string]context.CancelCauseFunc{},
	}
	l.alive, l.fail = context.WithCancelCause(context.Background())
	l.usable, l.stopRequests = context.WithCancelCause(l.alive)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, errClosed()
	}
	return l, nil
}

// setTransport sets the link's transport, and registers the link for Session.Close.
func (l *link) setTransport(c transport) {
	s := l.session
	s.mu.Lock()
	l.transport, s.links[l] = c, true
	closed := s.closed
	s.mu.Unlock()
	if closed {
		l.close()
	}
}

// exchange sends a request once and waits for its reply. Every error it returns has an outcome.
func (l *link) exchange(ctx context.Context, request *Request, modernVersion string, limit *clock) (_ rawjson.Value, err error) {
	c := &call{id: l.session.lastID.Add(1), request: request, clock: limit, reply: make(chan reply, 1)}
	c.ctx, c.fail = context.WithCancelCause(ctx)
	defer c.fail(nil)
	l.mu.Lock()
	l.calls[c.id] = c
	l.mu.Unlock()
	defer func() {
		l.forget(c)
		if err != nil {
			l.session.observeFailure(c.ctx, wire.Number(c.id), err)
		}
	}()
	for _, precondition := range []context.Context{ctx, l.alive} {
		if precondition.Err() != nil {
			return nil, withDefaultOutcome(context.Cause(precondition), fault.NotSent)
		}
	}

	err = l.send(c.ctx, l.encode(c, modernVersion))
	sent := err == nil
	if sent {
		select {
		case r := <-c.reply:
			return r.result, r.err
		case <-c.ctx.Done():
		case <-l.alive.Done():
			err = context.Cause(l.alive)
		}
	}
	select {
	case r := <-c.reply:
		return r.result, r.err
	default:
	}
	if c.ctx.Err() != nil {
		if !sent && fault.From(err).Outcome == fault.NotSent {
			return nil, withDefaultOutcome(context.Cause(c.ctx), fault.NotSent)
		}
		err = context.Cause(c.ctx)
		l.cancel(c, err, modernVersion != "")
	}
	if sent { // what ended the link may be the fault of another request, with that one's outcome
		return nil, fault.From(err).WithOutcome(fault.Unknown)
	}
	return nil, withDefaultOutcome(err, fault.Unknown)
}

// cancel tells the server that nobody waits for c. Over modern HTTP, closing the stream has said so.
func (l *link) cancel(c *call, cause error, modern bool) {
	if modern && l.transport.traits().requestEach || isHandshake(c.request.Method) {
		return
	}
	l.mu.Lock()
	if c.request.Owner != "" && !c.replied {
		l.abandoned[c.id] = c.request.Owner
	}
	l.mu.Unlock()
	ctx, stop := context.WithTimeout(l.alive, closingTime)
	defer stop()
	_ = l.notify(ctx, wire.MethodCancelled, rawjson.Object(
		rawjson.Field{Name: "requestId", Value: wire.Number(c.id)},
		rawjson.Field{Name: "reason", Value: rawjson.Quote(fault.From(cause).Code)}))
}

// HasAbandoned reports whether the server may still be at work on a cancelled request of any other Owner,
// and so may ask about it.
func (s *Session) HasAbandoned(except string) bool {
	l := s.currentLink()
	if l == nil {
		return false
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, owner := range l.abandoned {
		if owner != except {
			return true
		}
	}
	return false
}

func (l *link) notify(ctx context.Context, method string, params rawjson.Value) error {
	l.mu.Lock()
	l.notified = true
	l.mu.Unlock()
	return l.send(ctx, outgoing{text: wire.Notification(method, params)})
}

func (l *link) send(ctx context.Context, message outgoing) error {
	l.session.observe(Event{Kind: Sent, Text: message.text})
	return l.transport.send(ctx, message)
}

func (l *link) forget(c *call) {
	l.mu.Lock()
	delete(l.calls, c.id)
	l.mu.Unlock()
	l.closeIfSpent()
}

// retire lets the requests in flight finish, and then closes the link.
func (l *link) retire(cause error) {
	l.stopRequests(cause)
	l.closeIfSpent()
}

func (l *link) closeIfSpent() {
	if l.usable.Err() == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if len(l.calls) == 0 {
		go l.close() // Session.Close waits for it
	}
}

func (l *link) close() {
	l.closeOnce.Do(func() {
		l.fail(errClosed())
		l.transport.close()
		l.session.mu.Lock()
		delete(l.session.links, l)
		l.session.mu.Unlock()
	})
}

// withDefaultOutcome keeps the outcome of an error that knows its own.
func withDefaultOutcome(err error, outcome fault.Outcome) *fault.Error {
	failure := fault.From(err)
	return failure.WithOutcome(cmp.Or(failure.Outcome, outcome))
}
