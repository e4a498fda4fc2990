package conn

import (
	"context"
	"errors"
	"net/http"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/entry"
)

// connect opens a link and negotiates on it, starting from what is remembered of the server.
func (s *Session) connect(ctx context.Context, mayAssume bool) (*link, error) {
	if s.options.Resume == nil {
		if l, err := s.attach(ctx); l != nil || err != nil {
			return l, err
		}
	}
	ctx, stop := s.connectLimit(ctx)
	defer stop()
	if s.options.Resume != nil {
		return s.resume(ctx)
	}
	known := s.loadCached()
	l, learned, err := s.try(ctx, s.entry.Type, known, mayAssume)
	if err != nil && known.Legacy && mayBeOtherEra(err) && (known.SSE || s.entry.Type != entry.SSE) {
		l, learned, err = s.try(ctx, s.entry.Type, protocolCache{}, false)
	} else if err != nil && learned.Legacy && !known.Legacy && endedLink(err) {
		// Some older servers exit on a request that comes before initialize.
		l, learned, err = s.try(ctx, s.entry.Type, learned, false)
	}
	if err != nil && s.entry.Type == entry.HTTP && mayBeOldSSE(err) {
		failure := fault.From(err)
		if !s.target.BareURL() {
			return nil, failure.WithHint(`check the URL's path; if it is an older HTTP+SSE server, set "type": "sse"`)
		}
		l, learned, err = s.try(ctx, s.entry.Type, protocolCache{Legacy: true, SSE: true}, false)
		if err != nil && !learned.SSE && !isAuthOrRedirect(err) {
			return nil, failure.WithHint("check the URL's path: it answers neither Streamable HTTP nor the older HTTP+SSE")
		}
	}
	if err != nil {
		return nil, err
	}
	s.storeCached(learned, known)
	return l, nil
}

// try opens one link and shakes hands. What it learned is returned with an error too.
func (s *Session) try(ctx context.Context, transport string, known protocolCache, mayAssume bool) (*link, protocolCache, error) {
	if known.SSE {
		transport = entry.SSE
	}
	l, err := s.newLink(transport)
	if err == nil {
		err = l.open(ctx)
	}
	if err != nil {
		return nil, protocolCache{}, s.completeError(nil, err, fault.PhaseStart, fault.NotSent)
	}
	if l.transport.traits().requestEach && mayAssume && known.Modern != "" {
		l.info.Modern, l.info.ProtocolVersion = true, known.Modern
		l.assumed.Store(true)
		return l, known, nil
	}
	learned, err := l.handshake(ctx, known)
	learned.SSE = known.SSE
	if err != nil {
		failure := s.completeError(l, err, fault.PhaseHandshake, fault.NotSent)
		l.close()
		return nil, learned, failure
	}
	return l, learned, nil
}

// open gives the link the transport for its transport.
func (l *link) open(ctx context.Context) error {
	switch l.info.Transport {
	case entry.Stdio:
		return l.openStdio()
	case entry.HTTP, entry.ClaudeAIProxy:
		return l.openStreamable(ctx)
	case entry.SSE, entry.SSEIDE:
		return l.openOldSSE(ctx)
	case entry.WS, entry.WSIDE:
		return l.openWebSocket(ctx)
	case entry.SDK:
		return l.openHosted()
	}
	return fault.New(fault.BadFile, "unknown_transport", "there is no transport %q", l.info.Transport)
}

// confirm checks the first reply on a link whose protocol version came from the cache. If the reply suggests another
// era, it retires the link and reports false. The request only lists, so it is safe to send again.
func (l *link) confirm(result rawjson.Value, err error) bool {
	if err == nil && ResultType(result) != "" || err != nil && !mayBeOtherEra(err) {
		l.assumed.Store(err != nil)
		return true
	}
	l.retire(errClosed())
	return false
}

// mayBeOtherEra reports whether err could be a server's reaction to a message of an era that it doesn't speak.
func mayBeOtherEra(err error) bool {
	failure := fault.From(err)
	switch status := failure.HTTPStatus; {
	case failure.Kind == fault.RPC, failure.Code == fault.CodeBadReply:
		return true
	case failure.Code != fault.CodeHTTPError, status == http.StatusForbidden, status == http.StatusTooManyRequests:
		return false
	default:
		return status <= http.StatusNotImplemented
	}
}

func endedLink(err error) bool {
	return fault.HasCode(err, fault.CodeServerExited) || fault.HasCode(err, fault.CodeConnectionLost)
}

// isAuthOrRedirect reports whether the server answered, but wants a login or redirects to a URL that we refuse.
func isAuthOrRedirect(err error) bool {
	return fault.HasCode(err, fault.CodeRedirected) || fault.From(err).Kind == fault.NeedsLogin
}

// mayBeOldSSE reports whether err is how an HTTP+SSE server answers a POST to its stream's URL.
func mayBeOldSSE(err error) bool {
	failure := fault.From(err)
	status := failure.HTTPStatus
	return errors.Is(err, errOldSSE) ||
		failure.Code == fault.CodeHTTPError && (status == http.StatusBadRequest || status == http.StatusNotFound || status == http.StatusMethodNotAllowed)
}

// TryLegacy shakes hands as a client that knows only initialize would, on a connection that it then closes.
func (s *Session) TryLegacy(ctx context.Context) (Info, error) {
	ctx, stop := s.connectLimit(ctx)
	defer stop()
	l, _, err := s.try(ctx, s.entry.Type, protocolCache{Legacy: true}, false)
	if err != nil {
		return Info{}, err
	}
	defer l.close()
	return l.info, nil
}
