package doctor

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve/entry"
)

const (
	foreignOrigin = "http://example.invalid"
	fixSharing    = "make a new server object and transport for each session, or for each request if it keeps no sessions"
	// crossingRounds is how often two clients send a request with the same id at once.
	crossingRounds = 5
	// fewestRandomCharacters is in how many characters two session ids differ at least, if they are hard to guess.
	fewestRandomCharacters = 8
)

// probeSessions connects two clients side by side, in the legacy era if the server has it, since only that has sessions.
func (e *exam) probeSessions(ctx context.Context) {
	version := cmp.Or(e.legacyVersion, e.info.ProtocolVersion)
	first, second := e.newClient(version), e.newClient(version)
	defer first.close()
	defer second.close()
	when, err := "after the first has left", first.open(ctx)
	if err == nil {
		when, err = "while another is connected", second.open(ctx)
	}
	switch {
	case rateLimited(err):
		for _, name := range [...]string{probeClients, probeIsolation, probeSession} {
			e.add(name, Skip, reasonRateLimited)
		}
		return
	case err != nil:
		e.fail(probeClients, "a second client is not served %s", when).detail(e.failure(err).Message).fix(fixSharing)
		return
	}
	e.pass(probeClients, "a second client is served while the first is connected")

	problem, err := e.interference(ctx, first, second)
	servesAnyID := e.probeUnknownSession(ctx, second)
	e.checkSessionIDs(first, second)
	second.close()
	if problem == "" {
		if e.failed(probeSession) {
			return // that may have ended the server
		}
		problem, err = "when one client leaves, the other is no longer served", first.stillServed(ctx)
		if err == nil {
			e.pass(probeIsolation, "two clients neither evict each other nor get each other's replies")
			if !servesAnyID {
				e.probeEndedSession(ctx, version, first)
			}
			return
		}
	}
	if rateLimited(err) {
		e.add(probeIsolation, Skip, reasonRateLimited)
		return
	}
	check := e.fail(probeIsolation, "%s", problem).fix(fixSharing)
	if err != nil {
		check.detail(e.failure(err).Message)
	}
}

// interference says how two open clients disturb each other, or returns "". The error is what one of them met.
func (e *exam) interference(ctx context.Context, first, second *client) (string, error) {
	if one, other := first.sessionID.Load(), second.sessionID.Load(); one != nil && other != nil && *one == *other {
		return "it gives two clients the same session id", nil
	}
	if err := cmp.Or(first.stillServed(ctx), second.stillServed(ctx)); err != nil {
		return "once a second client has connected, only one of them is served", err
	}
	const crossed = "one client gets the replies to another's requests"
	if first.unasked.Load() > 0 && e.heard.example(violationTwice) == "" {
		return crossed, nil
	}
	if !e.info.Declares(conn.Tools.Capability...) || second.ping.Method == conn.Tools.Method {
		return "", nil
	}
	// Both have sent the same number of requests, so their next ids are equal.
	for range crossingRounds {
		var listing sync.WaitGroup
		var listErr error
		listing.Go(func() { _, listErr = first.do(ctx, conn.Request{Method: conn.Tools.Method}) })
		result, err := second.do(ctx, second.ping)
		listing.Wait()
		if rawjson.Get(result, conn.Tools.Member) != nil {
			return crossed, nil
		}
		err = cmp.Or(err, listErr)
		if timedOut(err) {
			return "when two clients use the same request id at once, a reply is lost", err
		}
	}
	return "", nil
}

// checkSessionIDs looks for ids that come from a counter or a clock.
func (e *exam) checkSessionIDs(first, second *client) {
	one, other := first.sessionID.Load(), second.sessionID.Load()
	if one == nil || other == nil || *one == *other {
		return
	}
	shorter := min(len(*one), len(*other))
	differing := max(len(*one), len(*other)) - shorter
	for i := range shorter {
		if (*one)[i] != (*other)[i] {
			differing++
		}
	}
	if differing < fewestRandomCharacters {
		e.warn(probeSession, "its session ids can be guessed: two in a row differ in only %s", phrase.Count(differing, "character")).
			fix("make each from a secure random source, as a random UUID is; whoever guesses one can act in that session")
	}
}

// askInSession sends a request that names another session than the client's own. The client is of no use afterwards.
func (c *client) askInSession(ctx context.Context, id string) error {
	header := http.Header{}
	header.Set(mcp.HeaderSessionID, id)
	c.header.Store(&header)
	_, err := c.do(ctx, c.ping)
	return err
}

// probeEndedSession closes a client, and sees whether its session is gone as the server said.
func (e *exam) probeEndedSession(ctx context.Context, version string, leaving *client) {
	leaving.close()
	id := leaving.sessionID.Load()
	if id == nil || !leaving.ended.Load() {
		return
	}
	c := e.newClient(version)
	defer c.close()
	if c.open(ctx) == nil && c.askInSession(ctx, *id) == nil {
		e.warn(probeSession, "it still serves a session after it accepted the DELETE that ends it").
			fix("close the session and answer 404 from then on, or answer DELETE with 405")
	}
}

// probeUnknownSession names a session that the server never gave, and reports whether that is served.
func (e *exam) probeUnknownSession(ctx context.Context, c *client) bool {
	if c.sessionID.Load() == nil || e.info.Transport != entry.HTTP {
		e.omit(probeSession)
		return false
	}
	const fix = "answer 404, on which a client starts a new session; otherwise its clients are stuck after each restart"
	err := c.askInSession(ctx, rand.Text())
	switch failure := e.failure(err); {
	case err == nil:
		e.warn(probeSession, "it serves a session id that it never gave").fix("answer 404 to such an id, or give no session ids")
	case failure.HTTPStatus == http.StatusNotFound:
		e.pass(probeSession, "an unknown session gets HTTP 404")
	case rateLimited(err):
		e.add(probeSession, Skip, reasonRateLimited)
	case failure.HTTPStatus != 0:
		e.warn(probeSession, "an unknown session gets HTTP %d, not 404", failure.HTTPStatus).fix(fix)
	default:
		e.fail(probeSession, "an unknown session gets no answer").detail(failure.Message).fix(fix)
	}
	return err == nil
}

// probeOrigin connects as a script on another site's page would.
func (e *exam) probeOrigin(ctx context.Context) {
	if e.Target.Socket().Path != "" { // which no page can reach
		e.omit(probeOrigin)
		return
	}
	c := e.newClient(e.info.ProtocolVersion)
	defer c.close()
	c.header.Store(&http.Header{"Origin": {foreignOrigin}})
	const fix = "answer 403 to an Origin that it doesn't expect; most SDKs call that DNS rebinding protection"
	err := c.open(ctx)
	switch failure := e.failure(err); {
	case err == nil:
		e.warn(probeOrigin, "it serves a request from the Origin %s, so it doesn't keep other sites' pages out", foreignOrigin).fix(fix)
	case c.forbidden.Load():
		e.pass(probeOrigin, "a foreign Origin gets HTTP 403")
	case rateLimited(err):
		e.add(probeOrigin, Skip, reasonRateLimited)
	case e.failed(probeClients), e.failed(probeIsolation), e.failed(probeSession): // it may refuse everyone by now
	case failure.Kind == fault.Timeout, !e.servesNewClient(ctx):
		e.fail(probeOrigin, "a foreign Origin gets no answer").detail(failure.Message).fix(fix)
	default:
		e.pass(probeOrigin, "a foreign Origin is refused, though not with HTTP 403").detail(failure.Message)
	}
}
