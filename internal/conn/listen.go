package conn

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/fault"
)

// listenHeadStart is how long a call waits for the GET stream, on which some servers put their questions.
const listenHeadStart = 50 * time.Millisecond

// startListening opens the legacy era's optional stream for the server's own messages, if it is wanted.
func (l *link) startListening() {
	if listen := l.transport.traits().listen; listen != nil && l.session.options.Listen {
		listen()
	}
}

func (c *streamable) awaitListening(ctx context.Context) {
	if c.listening != nil {
		select {
		case <-c.listening:
		case <-ctx.Done():
		}
	}
}

// listen reads the GET stream, and opens it again when it ends. If the first GET is refused, the server has no such
// stream. If a later one can't connect or finds the session expired, the link is retired. Other refusals are retried.
func (c *streamable) listen(header http.Header, answered func()) {
	l, s := c.link, c.link.session
	events := s.newEventReader(nil)
	pauses := backoff.Pauses{First: time.Second, Longest: time.Minute}
	for opened, pause := false, time.Duration(0); backoff.Sleep(l.usable, pause); opened = true {
		began := time.Now()
		content, err := s.openEvents(l.alive, c.client, header.Clone())
		answered()
		if err != nil {
			if !opened {
				return
			}
			if failure := fault.From(err); failure.HTTPStatus == 0 || failure.Code == fault.CodeSessionExpired {
				l.retire(s.completeError(l, err, fault.PhaseStart, fault.NotSent))
				return
			}
			if fault.From(err).HTTPStatus == http.StatusBadRequest {
				header.Del(mcp.HeaderLastEventID) // it may no longer have that event
				events.lastID = ""
			}
			pause = pauses.Next()
			continue
		}
		if s.options.OnListening != nil {
			s.options.OnListening()
		}
		events.continueWith(content)
		_ = events.deliver(l, nil) // however it ended, the next GET tells whether the server is there
		_ = content.response.Body.Close()
		if events.lastID != "" {
			header.Set(mcp.HeaderLastEventID, events.lastID)
		}
		pause = pauses.Next()
		if time.Since(began) > heldFor {
			pauses.Reset()
			pause = 100 * time.Millisecond
		}
		pause = max(events.retryOr(pause), 100*time.Millisecond)
	}
}

func (c *streamable) startListening() {
	c.listening = make(chan struct{})
	answered := sync.OnceFunc(func() { close(c.listening) })
	time.AfterFunc(listenHeadStart, answered)
	go c.listen(c.header(), answered)
}
