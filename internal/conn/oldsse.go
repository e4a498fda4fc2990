package conn

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"mcpbus/internal/fault"
	"mcpbus/internal/web"
)

// oldSSE is the carrier for HTTP+SSE (2024-11-05): everything from the server comes on one event stream,
// whose first event names the URL to post to.
type oldSSE struct {
	link     *link
	client   *http.Client
	endpoint *url.URL
}

func (l *link) openOldSSE(ctx context.Context) (err error) {
	s, c := l.session, &oldSSE{link: l}
	if c.client, err = s.httpClient(ctx); err != nil {
		return err
	}
	// The stream outlives ctx, which only bounds the wait for its first event.
	defer context.AfterFunc(ctx, func() { l.lose(context.Cause(ctx)) })()
	response, err := s.openEvents(l.alive, c.client, http.Header{}) //nolint:bodyclose // the goroutine that reads it closes it
	if err != nil {
		if failure := fault.From(err); mayBeOtherEra(failure) {
			return failure.WithHint(`check the URL's path; if it is a Streamable HTTP server, set "type": "http"`)
		}
		return err
	}
	events := s.newEventReader(response.Body)
	if c.endpoint, err = c.awaitEndpoint(events, response.Request.URL); err != nil {
		_ = response.Body.Close()
		return err
	}
	l.carry(c)
	go func() {
		l.lose(s.streamFailure(events.deliver(l, nil)))
		_ = response.Body.Close()
	}()
	return nil
}

func (c *oldSSE) awaitEndpoint(events *eventReader, base *url.URL) (*url.URL, error) {
	for {
		kind, data, err := events.next()
		if err != nil {
			if c.link.alive.Err() != nil {
				return nil, context.Cause(c.link.alive)
			}
			return nil, fault.New(fault.Unreachable, codeBadReply, "its event stream ended before naming an endpoint").
				WithHint(`if it is a Streamable HTTP server, set "type": "http"`)
		}
		if kind != "endpoint" {
			continue
		}
		endpoint, err := base.Parse(strings.TrimSpace(string(data)))
		if err != nil || !web.SameOrigin(endpoint, base) {
			return nil, fault.New(fault.Unreachable, "redirected", "it wants messages posted to %s, which is another origin", c.link.session.quote(data)).
				WithHint("if you trust that address, configure the server's URL with its host and port")
		}
		return endpoint, nil
	}
}

func (c *oldSSE) send(ctx context.Context, message outgoing) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	defer context.AfterFunc(c.link.alive, func() { stop(context.Cause(c.link.alive)) })()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint.String(), bytes.NewReader(message.text))
	if err != nil {
		return badURL(err)
	}
	request.Header.Set("Content-Type", "application/json")
	response, err := c.link.session.roundTrip(c.client, request)
	if err != nil {
		if failure := fault.From(err); failure.HTTPStatus == http.StatusNotFound && failure.Kind != fault.RPC {
			// The endpoint's URL is the session.
			failure.Code, failure.Outcome = codeSessionExpired, fault.NotSent
			c.link.retire(failure)
			return failure
		}
		return err
	}
	_, _ = io.CopyN(io.Discard, response.Body, maxErrorBody)
	return response.Body.Close()
}

func (c *oldSSE) settle(Info) {}

// close has nothing to add: the stream ends with the link.
func (c *oldSSE) close() {}
