package conn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/fault"
	"mcpbus/internal/wire"
)

// streamable is the carrier for Streamable HTTP. It is also the RoundTripper under mcp-go's transport: it puts
// our bytes in each request, gives the link the bytes of each response, and shows the library stand-ins.
type streamable struct {
	link      *link
	library   *transport.StreamableHTTP
	client    *http.Client
	parked    atomic.Bool   // the session is to outlive the link
	listening chan struct{} // non-nil once the GET stream is asked for; closed when the server has answered
}

// posting is one message's way through the library.
type posting struct {
	outgoing
	lastEventID string
	fruitless   int // resumptions in a row that ended soon and brought no event
}

type postingKey struct{}

const (
	maxFruitlessResumptions = 3
	// heldFor is how long a request must have stood to count as served. What cut it then, a proxy say, is no sign of failing.
	heldFor = 5 * time.Second
	// endOfStreamTime is how long a response may go on after its reply. Reading it to the end saves the connection.
	endOfStreamTime = 100 * time.Millisecond
)

func (l *link) openStreamable(ctx context.Context) (err error) {
	c := &streamable{link: l}
	if c.client, err = l.session.httpClient(ctx); err != nil {
		return err
	}
	sessionID := ""
	if parked := l.session.options.Resume; parked != nil {
		sessionID = parked.SessionID
		c.parked.Store(true)
	}
	c.library, err = transport.NewStreamableHTTP(l.session.entry.URL, transport.WithSession(sessionID),
		transport.WithHTTPBasicClient(&http.Client{Transport: c}), transport.WithHTTPLogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		return badURL(errors.Unwrap(err))
	}
	l.carry(c)
	return nil
}

func (c *streamable) settle(info Info) { c.library.SetProtocolVersion(info.ProtocolVersion) }

func (c *streamable) close() {
	if !c.parked.Load() {
		_ = c.library.Close()
	}
}

func (c *streamable) send(ctx context.Context, message outgoing) (err error) {
	ctx = context.WithValue(ctx, postingKey{}, &posting{outgoing: message})
	if call := message.call; call == nil {
		err = c.library.SendNotification(ctx, mcp.JSONRPCNotification{})
	} else {
		if !readsOnly(call.request.Method) {
			c.awaitListening(ctx)
		}
		_, err = c.library.SendRequest(ctx, transport.JSONRPCRequest{ID: mcp.NewRequestId(call.id), Method: call.request.Method, Header: message.header})
	}
	if fault.HasCode(err, codeSessionExpired) {
		c.link.retire(err)
	}
	return err
}

// RoundTrip runs one of the library's requests: a POST, a GET that resumes its stream, or the closing DELETE.
func (c *streamable) RoundTrip(request *http.Request) (*http.Response, error) {
	post, _ := request.Context().Value(postingKey{}).(*posting)
	// The library ends its context with the reply, which would cost the connection if the stream is still open.
	ctx, hangUp := context.WithCancel(context.WithoutCancel(request.Context()))
	detach := context.AfterFunc(request.Context(), hangUp)
	if post == nil {
		defer time.AfterFunc(farewellTime, hangUp).Stop()
	}
	request = request.WithContext(ctx)
	if request.Method == http.MethodPost {
		request.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(post.text)), nil }
		request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(post.text)), int64(len(post.text))
	}
	response, err := c.link.session.roundTrip(c.client, request)
	if err != nil {
		hangUp()
		if request.Method == http.MethodGet {
			return nil, fault.New(fault.Unreachable, codeConnectionLost, "its event stream closed without a reply, and did not resume: %s", err.Error())
		}
		return nil, err
	}
	standIn := &http.Response{StatusCode: http.StatusAccepted, Header: http.Header{}, Body: http.NoBody}
	if post != nil && post.call != nil {
		standIn, err = c.readReply(response, post)
	}
	detach()
	if mediaType(response) != eventStreamType && response.ContentLength >= 0 && response.ContentLength < 1<<10 {
		discard(response.Body, hangUp)
	} else {
		go discard(response.Body, hangUp)
	}
	return standIn, err
}

func discard(body io.ReadCloser, hangUp func()) {
	defer time.AfterFunc(endOfStreamTime, hangUp).Stop()
	defer hangUp()
	_, _ = io.Copy(io.Discard, body)
	_ = body.Close()
}

// readReply gives the link what a response holds. The library gets an empty result, or the event to resume from.
func (c *streamable) readReply(response *http.Response, post *posting) (*http.Response, error) {
	s, call := c.link.session, post.call
	event := fmt.Sprintf(`data: {"id":%d,"result":{}}`, call.id)
	if mediaType(response) == eventStreamType {
		events, began := s.newEventReader(response.Body), time.Now()
		events.lastID = post.lastEventID
		if err := events.deliver(c.link, call); err != nil {
			if post.fruitless++; events.lastID != post.lastEventID || time.Since(began) > heldFor {
				post.lastEventID, post.fruitless = events.lastID, 0
			}
			modern := post.header != nil
			if modern || post.lastEventID == "" || post.fruitless == maxFruitlessResumptions || errors.Is(err, wire.ErrTooLarge) {
				return nil, s.streamFailure(err)
			}
			event = "id: " + post.lastEventID + "\nretry: " + events.retry
		}
	} else {
		body, err := readBody(response, s.options.MaxMessageBytes)
		if err != nil {
			return nil, s.streamFailure(err)
		}
		if kind := mediaType(response); kind == "application/json" || bytes.HasPrefix(body, []byte("{")) {
			c.link.receive(body, call)
		}
		if !call.finished() {
			failure := fault.New(fault.Unreachable, codeBadReply, "it answered HTTP %d with %q and no reply to the request: %s",
				response.StatusCode, response.Header.Get("Content-Type"), s.quote(s.readable(body))).
				WithHint("check that the URL is the server's MCP endpoint, which often ends in /mcp")
			failure.HTTPStatus = response.StatusCode
			return nil, failure
		}
	}
	header := http.Header{"Content-Type": {eventStreamType}, mcp.HeaderSessionID: response.Header.Values(mcp.HeaderSessionID)}
	return &http.Response{StatusCode: http.StatusOK, Header: header, Body: io.NopCloser(strings.NewReader(event + "\n\n"))}, nil
}

func readBody(response *http.Response, limit int) ([]byte, error) {
	switch size := response.ContentLength; {
	case size > int64(limit):
		return nil, wire.ErrTooLarge
	case size >= 0:
		body := make([]byte, size)
		_, err := io.ReadFull(response.Body, body)
		return body, err
	}
	return wire.ReadAll(response.Body, limit)
}
