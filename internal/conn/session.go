package conn

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/web"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

// Session is a connection to one server that opens anew when it is lost. It is safe for concurrent use.
type Session struct {
	target  *resolve.Target
	entry   entry.Entry
	options Options

	lastID     atomic.Int64
	warned     sync.Map
	connecting chan struct{} // held by whoever opens a link
	network    func() *web.Transport

	mu            sync.Mutex
	current       *link
	links         map[*link]bool // all that are not yet closed
	closed        bool
	headerSchemas map[string]rawjson.Value // of the tools with x-mcp-header; nil until tools are listed
}

// New returns a session that connects when it is first used. The caller must Close it.
func New(target *resolve.Target, options Options) *Session {
	options.ConnectTimeout = cmp.Or(options.ConnectTimeout, target.StartupTimeout())
	options.MaxMessageBytes = cmp.Or(options.MaxMessageBytes, wire.DefaultMaxMessageBytes)
	if len(options.Capabilities) == 0 {
		options.Capabilities = rawjson.Value("{}")
	}
	if options.ProtocolVersion != "" {
		options.Cache = ""
	}
	return &Session{
		target: target, entry: target.Entry(), options: options,
		connecting: make(chan struct{}, 1), links: map[*link]bool{},
		network: sync.OnceValue(func() *web.Transport { return web.NewTransport(options.TLS).Via(target.Socket()) }),
	}
}

// Connect opens the connection now. For a known modern HTTP server there is nothing to send.
func (s *Session) Connect(ctx context.Context) error {
	_, err := s.link(ctx, true)
	return err
}

// Target returns the server that the session is for.
func (s *Session) Target() *resolve.Target { return s.target }

// Command is Options.Command.
func (s *Session) Command(command string, words ...string) string {
	return s.options.Command(command, words...)
}

// Redact masks the server's secrets in text.
func (s *Session) Redact(text string) string { return s.target.Redact(text) }

// Secrets returns the values that Redact hides.
func (s *Session) Secrets() []string { return s.target.Secrets() }

// Info returns what the server says of itself, connecting if need be.
func (s *Session) Info(ctx context.Context) (Info, error) {
	l, err := s.link(ctx, false)
	if err == nil && l.info.Result == nil { // its era was known, so it had no handshake
		l.retire(errClosed())
		l, err = s.link(ctx, false)
	}
	if err != nil {
		return Info{}, err
	}
	return l.info, nil
}

// Connection returns a context that ends, with the cause, when the present connection does.
// The next request then connects afresh.
func (s *Session) Connection(ctx context.Context) (context.Context, error) {
	l, err := s.link(ctx, false)
	if err != nil {
		return nil, err
	}
	return l.usable, nil
}

// Explain completes the cause with which a Connection ended, as the error of a request would be.
func (s *Session) Explain(cause error) *fault.Error {
	return s.completeError(s.currentLink(), cause, fault.PhaseStart, "")
}

// Disconnect ends the present connection once its requests have finished. The next request connects afresh.
func (s *Session) Disconnect() {
	if l := s.currentLink(); l != nil {
		l.retire(errClosed())
	}
}

// Child returns the server's process, or nil if there is none.
func (s *Session) Child() *proc.Child {
	if l := s.currentLink(); l != nil {
		return l.child
	}
	return nil
}

func (s *Session) currentLink() *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.current
}

// Close ends the connection and the server's processes.
func (s *Session) Close() {
	s.mu.Lock()
	s.closed = true
	links := slices.Collect(maps.Keys(s.links))
	s.mu.Unlock()
	for _, l := range links {
		if l.info.Attached && s.options.Observe != nil {
			l.stderr() // whose last lines are observed on the way
		}
		l.close()
	}
	if s.entry.Remote() {
		s.network().CloseIdleConnections()
	}
}

// link returns a usable link. With mayAssume, its protocol version may come from the cache, unconfirmed.
func (s *Session) link(ctx context.Context, mayAssume bool) (*link, error) {
	if l := s.usableLink(mayAssume); l != nil {
		return l, nil
	}
	select {
	case s.connecting <- struct{}{}:
		defer func() { <-s.connecting }()
	case <-ctx.Done():
		return nil, s.completeError(nil, context.Cause(ctx), fault.PhaseStart, fault.NotSent)
	}
	if l := s.usableLink(mayAssume); l != nil {
		return l, nil
	}
	s.Disconnect()
	for attempt := 0; ; attempt++ {
		l, err := s.connect(ctx, mayAssume && attempt == 0)
		if err == nil {
			s.mu.Lock()
			s.current, s.headerSchemas = l, nil
			s.mu.Unlock()
			return l, nil
		}
		failure := fault.From(err).WithOutcome(fault.NotSent)
		if !transient(failure) || !s.backOff(ctx, attempt, s.options.Retries, failure) {
			s.observeFailure(ctx, nil, failure)
			return nil, failure
		}
	}
}

func (s *Session) usableLink(mayAssume bool) *link {
	s.mu.Lock()
	defer s.mu.Unlock()
	if l := s.current; l != nil && l.usable.Err() == nil && (mayAssume || !l.assumed.Load()) {
		return l
	}
	return nil
}

// transient reports whether trying again could go better.
func transient(failure *fault.Error) bool {
	switch failure.Code {
	case web.CodeConnectFailed, web.CodeDNSFailed, web.CodeProxyFailed, fault.CodeConnectionLost, fault.CodeServerExited, fault.CodeConnectTimeout:
		return true
	}
	return failure.HTTPStatus == http.StatusTooManyRequests || failure.HTTPStatus >= http.StatusInternalServerError
}

// longestBackOff bounds a pause between tries. A server that asks for more is not waited for.
const longestBackOff = 2 * time.Minute

// backOff waits before another try, and reports whether there is to be one.
func (s *Session) backOff(ctx context.Context, attempt, retries int, failure *fault.Error) bool {
	pause := backoff.Doubled(250*time.Millisecond, attempt, 10*time.Second)
	if failure.RetryAfter != nil {
		pause = time.Duration(*failure.RetryAfter) * time.Second
	}
	if attempt >= retries || pause > longestBackOff || pause < 0 {
		return false
	}
	if s.options.Warn != nil {
		s.options.Warn(fault.New(fault.Negative, "retry", "%s; trying again in %s", failure, pause))
	}
	return backoff.Sleep(ctx, pause)
}

func (s *Session) warnf(code, format string, args ...any) {
	s.warnOnce(fault.New(fault.Negative, code, "%s", s.Redact(fmt.Sprintf(format, args...))).About(s.target.Name()))
}

func (s *Session) observe(event Event) {
	if s.options.Observe != nil {
		s.options.Observe(event)
	}
}

func errClosed() error {
	return fault.New(fault.Unreachable, fault.CodeConnectionLost, "the connection was closed")
}

func (s *Session) warnOnce(warning *fault.Error) {
	_, repeated := s.warned.LoadOrStore(warning.Code, true)
	if !repeated && s.options.Warn != nil {
		s.options.Warn(warning)
	}
}
