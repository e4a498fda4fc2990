package conn

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/delay"
	"mcpbus/internal/fault"
)

// listenHeadStart is how long a call waits for the GET stream, on which some servers put their questions.
const listenHeadStart = 50 * time.Millisecond

// startListening opens the legacy era's optional GET stream in the background, if it is wanted.
func (l *link) startListening() {
	c, overHTTP := l.carrier.(*streamable)
	if !overHTTP || !l.session.options.Listen {
		return
	}
	c.listening = make(chan struct{})
	answered := sync.OnceFunc(func() { close(c.listening) })
	time.AfterFunc(listenHeadStart, answered)
	go c.listen(c.header(), answered)
}

func (c *streamable) awaitListening(ctx context.Context) {
	if c.listening != nil {
		select {
		case <-c.listening:
		case <-ctx.Done():
		}
	}
}

// listen reads the stream and opens it again when it ends. A server that refuses it at first has none;
// one that can't be reached later, or has forgotten the session, has gone. After any other refusal it is asked again.
func (c *streamable) listen(header http.Header, answered func()) {
	l, s := c.link, c.link.session
	events := s.newEventReader(nil)
	longer := func(pause time.Duration) time.Duration { return min(max(2*pause, time.Second), time.Minute) }
	for opened, pause := false, time.Duration(0); delay.Sleep(l.usable, pause); opened = true {
		began := time.Now()
		content, err := s.openEvents(l.alive, c.client, header.Clone())
		answered()
		if err != nil {
			if !opened {
				return
			}
			if failure := fault.From(err); failure.HTTPStatus == 0 || failure.Code == codeSessionExpired {
				l.retire(s.describe(l, err, phaseStart, fault.NotSent))
				return
			}
			if fault.From(err).HTTPStatus == http.StatusBadRequest {
				header.Del(mcp.HeaderLastEventID) // it may no longer have that event
				events.lastID = ""
			}
			pause = longer(pause)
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
		if pause = longer(pause); time.Since(began) > heldFor {
			pause = 100 * time.Millisecond
		}
		pause = max(events.retryOr(pause), 100*time.Millisecond)
	}
}
