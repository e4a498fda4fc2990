package conn

import (
	"bytes"
	"context"
	"io"
	"maps"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/wire"
)

// streamable is the transport for Streamable HTTP: each message is a POST, whose response holds the reply.
type streamable struct {
	link      *link
	client    *http.Client
	parked    atomic.Bool   // the session is to outlive the link
	listening chan struct{} // non-nil once the GET stream is asked for; closed when the server has answered

	mu        sync.Mutex
	sessionID string
	version   string // empty until the handshake is over
}

const (
	// maxFruitlessResumptions bounds how many resumptions in a row may end early without an event.
	maxFruitlessResumptions = 3
	// heldFor is how long a stream must stay open to count as working. A cut after that is likely a proxy's idle
	// timeout.
	heldFor = 5 * time.Second
	// endOfStreamTime is how long a response may go on after its reply. Reading it to the end saves the connection.
	endOfStreamTime = 100 * time.Millisecond
)

func (l *link) openStreamable(ctx context.Context) (err error) {
	c := &streamable{link: l}
	if c.client, err = l.session.httpClient(ctx); err != nil {
		return err
	}
	if parked := l.session.options.Resume; parked != nil {
		c.sessionID = parked.SessionID
		c.parked.Store(true)
	}
	l.setTransport(c)
	return nil
}

func (c *streamable) settle(info Info) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.version = info.ProtocolVersion
	if info.Modern {
		c.sessionID = ""
	}
}

func (c *streamable) traits() traits {
	return traits{requestEach: true, listen: c.startListening, park: c.park}
}

// park keeps close from ending the session, and returns its id, or "" if there is none.
func (c *streamable) park() string {
	c.parked.Store(true)
	return c.session()
}

func (c *streamable) beginSession(id string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.sessionID, c.version = id, ""
}

func (c *streamable) session() string { return c.header().Get(mcp.HeaderSessionID) }

// header returns new headers that name the session and the version, as far as they are known.
func (c *streamable) header() http.Header {
	c.mu.Lock()
	defer c.mu.Unlock()
	header := http.Header{}
	if c.sessionID != "" {
		header.Set(mcp.HeaderSessionID, c.sessionID)
	}
	if c.version != "" {
		header.Set(mcp.HeaderProtocolVersion, c.version)
	}
	return header
}

// close ends the session at the server, which is free to refuse.
func (c *streamable) close() {
	if c.parked.Load() || c.session() == "" {
		return
	}
	ctx, stop := context.WithTimeout(context.Background(), closingTime)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodDelete, c.link.session.entry.URL, nil)
	if err != nil {
		return
	}
	request.Header = c.header()
	if response, err := c.client.Do(request); err == nil {
		_ = response.Body.Close()
	}
}

func (c *streamable) send(ctx context.Context, message outgoing) error {
	ctx, stop := c.link.whileAlive(ctx)
	defer stop()
	if message.call != nil && !readsOnly(message.call.request.Method) {
		c.awaitListening(ctx)
	}
	err := c.post(ctx, message)
	if fault.HasCode(err, fault.CodeSessionExpired) {
		c.link.retire(err)
	}
	return err
}

// post sends a message and, if it is a request, gives the link what the response holds, up to the reply.
func (c *streamable) post(ctx context.Context, message outgoing) error {
	s, call := c.link.session, message.call
	initializes := call != nil && call.request.Method == wire.MethodInitialize
	header := http.Header{}
	if !initializes {
		header = c.header()
	}
	maps.Copy(header, message.header)
	header.Set("Content-Type", jsonType)
	header.Set("Accept", jsonType+", "+eventStreamType)
	content, release, err := c.do(ctx, http.MethodPost, header, bytes.NewReader(message.text))
	if err != nil {
		return err
	}
	defer release()
	if call == nil {
		return nil
	}
	if initializes {
		c.beginSession(content.response.Header.Get(mcp.HeaderSessionID))
	}
	events := s.newEventReader(content)
	err = c.link.readReply(content, events, call)
	if modern := message.header != nil; !modern && events.lastID != "" && fault.HasCode(err, fault.CodeConnectionLost) {
		return c.resume(ctx, events, call)
	}
	return err
}

// resume asks for the rest of an event stream that ended before its reply, for as long as that gets anywhere.
func (c *streamable) resume(ctx context.Context, events *eventReader, call *call) error {
	for fruitless := 0; ; {
		if !backoff.Sleep(ctx, max(events.retryOr(time.Second), 10*time.Millisecond)) {
			return context.Cause(ctx)
		}
		from, began := events.lastID, time.Now()
		header := c.header()
		header.Set("Accept", eventStreamType)
		header.Set(mcp.HeaderLastEventID, from)
		content, release, err := c.do(ctx, http.MethodGet, header, nil)
		if err != nil {
			// Whatever refused the GET, the request itself has run.
			return fault.New(fault.Unreachable, fault.CodeConnectionLost, "its event stream closed without a reply, and did not resume: %s", err.Error()).
				WithHint(hintCut)
		}
		events.continueWith(content)
		err = c.link.readReply(content, events, call)
		release()
		fruitless++
		if events.lastID != from || time.Since(began) > heldFor {
			fruitless = 0
		}
		if !fault.HasCode(err, fault.CodeConnectionLost) || events.lastID == "" || fruitless == maxFruitlessResumptions {
			return err
		}
	}
}

// do sends one HTTP request, which ends with ctx until it is released. After that its response may
// still run out, since hanging up on it would cost the connection.
func (c *streamable) do(ctx context.Context, method string, header http.Header, text io.Reader) (_ *body, release func(), _ error) {
	s := c.link.session
	exchange, hangUp := context.WithCancelCause(context.WithoutCancel(ctx))
	request, err := http.NewRequestWithContext(exchange, method, s.entry.URL, text)
	if err != nil {
		hangUp(nil)
		return nil, nil, badURL(err)
	}
	request.Header = header
	detach := context.AfterFunc(ctx, func() { hangUp(context.Cause(ctx)) })
	response, err := s.roundTrip(c.client, request) //nolint:bodyclose // discard closes it
	if err != nil {
		detach()
		hangUp(nil)
		return nil, nil, err
	}
	discard := func() {
		defer hangUp(nil)
		defer time.AfterFunc(endOfStreamTime, func() { hangUp(nil) }).Stop()
		_, _ = io.Copy(io.Discard, response.Body)
		_ = response.Body.Close()
	}
	return newBody(response), func() {
		detach()
		if short := response.ContentLength >= 0 && response.ContentLength < 1<<10; short {
			discard()
		} else {
			go discard()
		}
	}, nil
}
