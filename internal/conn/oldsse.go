package conn

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync/atomic"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/web"
)

// oldSSE is the transport for HTTP+SSE (2024-11-05): everything from the server comes on one event stream,
// whose first event names the URL to post to.
type oldSSE struct {
	link     *link
	client   *http.Client
	stream   *url.URL
	endpoint *url.URL
	accepted atomic.Bool // the endpoint has taken a message, so it is the right one
}

func (l *link) openOldSSE(ctx context.Context) (err error) {
	s, c := l.session, &oldSSE{link: l}
	if c.client, err = s.httpClient(ctx); err != nil {
		return err
	}
	// The stream outlives ctx, which only bounds the wait for its first event.
	defer context.AfterFunc(ctx, func() { l.fail(context.Cause(ctx)) })()
	content, err := s.openEvents(l.alive, c.client, http.Header{})
	if err != nil {
		if failure := fault.From(err); mayBeOtherEra(failure) {
			return failure.WithHint(`check the URL's path; if it is a Streamable HTTP server, set "type": "http"`)
		}
		return err
	}
	response, events := content.response, s.newEventReader(content)
	c.stream = response.Request.URL
	if c.endpoint, err = c.awaitEndpoint(events); err != nil {
		_ = response.Body.Close()
		return err
	}
	l.setTransport(c)
	go func() {
		l.fail(s.streamFailure(events, events.deliver(l, nil)))
		_ = response.Body.Close()
	}()
	return nil
}

func (c *oldSSE) awaitEndpoint(events *eventReader) (*url.URL, error) {
	for {
		kind, data, err := events.next()
		if err != nil {
			if c.link.alive.Err() != nil {
				return nil, context.Cause(c.link.alive)
			}
			return nil, fault.New(fault.Unreachable, fault.CodeBadReply, "its event stream ended before naming an endpoint").
				WithHint(`if it is a Streamable HTTP server, set "type": "http"`)
		}
		if kind != "endpoint" {
			continue
		}
		endpoint, err := c.stream.Parse(strings.TrimSpace(string(data)))
		if err != nil || !web.SameOrigin(endpoint, c.stream) {
			return nil, fault.New(fault.Unreachable, fault.CodeRedirected, "it wants messages posted to %s, which is another origin", c.link.session.quote(data)).
				WithHint("if you trust that address, configure the server's URL with its host and port")
		}
		return endpoint, nil
	}
}

func (c *oldSSE) send(ctx context.Context, message outgoing) error {
	ctx, stop := c.link.whileAlive(ctx)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), bytes.NewReader(message.text))
	if err != nil {
		return badURL(err)
	}
	request.Header.Set("Content-Type", jsonType)
	response, err := c.link.session.roundTrip(c.client, request)
	if err != nil {
		return c.refused(fault.From(err))
	}
	// The body is no reply, even where it looks like one: some servers acknowledge a request with a result.
	c.accepted.Store(true)
	_, _ = io.CopyN(io.Discard, response.Body, maxErrorBody)
	return response.Body.Close()
}

// refused explains the failure of a POST, which went to another address than the user gave.
func (c *oldSSE) refused(failure *fault.Error) error {
	if failure.Code != fault.CodeHTTPError {
		return failure
	}
	// The query is left out, since it names the session.
	failure.Message = fmt.Sprintf("POST to %s, the endpoint that its event stream names: %s", c.link.session.quote([]byte(c.endpoint.Path)), failure.Message)
	prefix := strings.TrimSuffix(path.Dir(strings.TrimSuffix(c.stream.Path, "/")), "/")
	missing := failure.HTTPStatus == http.StatusNotFound
	switch {
	case (missing || failure.HTTPStatus == http.StatusMethodNotAllowed) && !c.accepted.Load():
		failure.Hints = []string{"a proxy must pass that path on too, and to the same instance as the stream"}
		if prefix != "." && !strings.HasPrefix(c.endpoint.Path, prefix+"/") {
			failure.Hints = []string{fmt.Sprintf("the endpoint lacks the stream's prefix %s: tell the server the path that it is mounted under", prefix)}
		}
	case missing: // the endpoint's URL is the session
		failure.Code, failure.Outcome, failure.Hints = fault.CodeSessionExpired, fault.NotSent, []string{hintSticky}
		c.link.retire(failure)
	}
	return failure
}

func (c *oldSSE) settle(Info) {}

func (c *oldSSE) traits() traits { return traits{legacyOnly: true} }

// close has nothing to add: the stream ends with the link.
func (c *oldSSE) close() {}
