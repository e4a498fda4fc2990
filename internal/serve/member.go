package serve

import (
	"bytes"
	"cmp"
	"context"
	"sync"
	"time"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/call"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/relay"
)

// member is one of the gateway's servers.
type member struct {
	gateway      *gateway
	service      *service
	life         context.Context
	name, prefix string
	late         bool // it was added to the configuration after the host came
	restarted    bool // it took the place of another, after an edit
	upstream     *relay.Upstream
	caller       *call.Caller
	connectTime  time.Duration
	own          []rawjson.Field // the capabilities that Config.Own names
	extensions   rawjson.Value   // those that its session declares for itself
	capabilities rawjson.Value   // what it is told, while the host's are those of its first request

	met   chan struct{} // closed once its first handshake is over
	tried chan struct{} // closed once it has connected or failed
	wake  chan struct{} // asks for another try, now

	replaced chan struct{} // closed once it is no longer among the gateway's members
	holding  sync.Mutex    // orders each addition to calls before the wait for them
	calls    sync.WaitGroup

	subscribing sync.Mutex // keeps resources/subscribe and unsubscribe in order

	mu           sync.Mutex
	instructions string
	failure      error // why it is down
	lists        map[string]*listCache
}

func newMember(life context.Context, g *gateway, s *service, target *resolve.Target) (*member, error) {
	m := &member{
		gateway: g, service: s, life: life, late: g.service.Load() == s, name: target.Name(), prefix: resolve.QualifiedName(target.Name(), ""),
		met: make(chan struct{}), tried: make(chan struct{}), wake: make(chan struct{}, 1), replaced: make(chan struct{}), lists: newListCaches(),
	}
	options, err := g.Options(target)
	if err != nil {
		return nil, err
	}
	for _, name := range g.Own {
		m.own = append(m.own, rawjson.Field{Name: name, Value: rawjson.Get(options.Capabilities, name)})
	}
	m.extensions = rawjson.Get(options.Capabilities, "extensions")
	m.capabilities, m.connectTime = m.declare(target, s.capabilities), cmp.Or(options.ConnectTimeout, target.StartupTimeout())
	options.Capabilities = m.capabilities
	setup := relay.Setup{Own: g.Own, Changed: m.changed, OnlyLogs: s.modern, Updated: func(params rawjson.Value) { g.updated(m.name, params) }}
	if !s.modern {
		setup.Host = g.host
	}
	m.upstream = relay.NewUpstream(target, options, setup)
	m.caller = call.New(m.upstream.Session, call.Options{Lock: g.Lock, NoValidate: true})
	if err := m.caller.Admit(); err != nil {
		return nil, err
	}
	m.upstream.Join(g.host)
	return m, nil
}

// withinConnectTime limits a request that the gateway makes for itself.
func (m *member) withinConnectTime(ctx context.Context, missed string) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, m.connectTime,
		fault.New(fault.Timeout, fault.CodeTimeout, "%s within %s (--connect-timeout)", missed, m.connectTime).WithHint("allow more time with --connect-timeout"))
}

func (m *member) close() { m.upstream.Session.Close() }

// keepConnected runs until the member is to leave.
func (m *member) keepConnected() {
	announce := m.late
	settle := sync.OnceFunc(func() { close(m.tried) })
	defer settle()
	meet := sync.OnceFunc(func() { close(m.met) })
	defer meet()
	pauses := backoff.Pauses{First: 250 * time.Millisecond, Longest: 15 * time.Second}
	for m.life.Err() == nil {
		watching, stop := context.WithCancel(m.life)
		connection, err := m.connect(watching, meet, stop)
		meet()
		wasDown := m.setFailure(err)
		// The host's first list waits for the first try of the servers that were there from the start.
		settle()
		if announce && (err == nil || !wasDown) {
			m.gateway.announce(everyList...)
		}
		announce = true
		if isRecursion(err) {
			stop()
			m.close()
			<-m.life.Done()
			return
		}
		var connectedFor time.Duration
		if err == nil {
			connectedFor = m.follow(watching, connection)
		}
		stop()
		select {
		case <-time.After(pauses.After(err, connectedFor)):
		case <-m.wake:
		case <-m.life.Done():
		}
	}
}

// connect returns once change notifications are set up and the tools are listed. It calls met after the handshake, and
// ended if the notifications stop.
func (m *member) connect(ctx context.Context, met, ended func()) (context.Context, error) {
	session := m.upstream.Session
	connection, err := session.Connection(ctx)
	if err != nil {
		return nil, err
	}
	info, err := session.Info(ctx)
	m.mu.Lock()
	m.instructions = rawjson.String(info.Instructions)
	m.mu.Unlock()
	met()
	if err == nil && info.Modern {
		session.Listen(ctx, info.EveryChange(), func(err error) {
			if conn.RPCCode(err) == 0 {
				ended()
			}
		})
	}
	if err == nil {
		m.markStale(everyList...) // whatever changed before now went unheard
		_, err = m.listing(ctx, conn.Tools, 0)
	}
	if conn.RPCCode(err) != 0 && !isRecursion(err) {
		return connection, nil // it may have something else, and each list of tools will say why it has none
	}
	return connection, err
}

// follow waits until there is reason to connect again, and returns how long that took.
func (m *member) follow(ctx, connection context.Context) time.Duration {
	began := time.Now()
	select {
	case <-m.wake:
		m.retryNow()
	case <-ctx.Done():
	case <-connection.Done():
	}
	if connection.Err() != nil && m.life.Err() == nil {
		m.gateway.Note("%v; connecting again, without its state", m.upstream.Session.Explain(context.Cause(connection)))
	}
	return time.Since(began)
}

func (m *member) retryNow() { signal(m.wake) }

func signal(pending chan<- struct{}) {
	select {
	case pending <- struct{}{}:
	default:
	}
}

// setFailure notes how the last try went, and tells the user what is new in that.
func (m *member) setFailure(err error) (wasDown bool) {
	m.mu.Lock()
	before := m.failure
	m.failure = err
	m.mu.Unlock()
	switch {
	case m.life.Err() != nil:
	case isRecursion(err):
		m.gateway.Note("server %q is left out: it is this gateway", m.name)
	case err != nil && (before == nil || fault.From(before).Code != fault.From(err).Code):
		m.gateway.Report(err)
	case err == nil && before != nil:
		m.gateway.Note("server %q is back", m.name)
	}
	return before != nil
}

// down waits for the first try, and returns why the last one failed.
func (m *member) down(ctx context.Context) error {
	select {
	case <-m.tried:
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.failure
}

func (m *member) changed(notification wire.Message) {
	list := relay.ListOf(notification.Method)
	m.markStale(list)
	m.gateway.announce(list)
	if list == "resources" {
		signal(m.gateway.resourcesChanged)
	}
}

func (m *member) tellLegacy(ctx context.Context, notification wire.Message) {
	if m.down(ctx) != nil {
		return
	}
	if info, err := m.upstream.Session.Info(ctx); err == nil && !info.Modern {
		_ = m.upstream.Session.Notify(ctx, notification.Method, notification.Params) // a server that connects anew asks anyway
	}
}

// forward sends a host's call to this server, with that field of its params changed.
func (m *member) forward(ctx context.Context, call *relay.Call, field rawjson.Field) (rawjson.Value, error) {
	release, err := m.hold()
	if err != nil {
		return nil, err
	}
	defer release()
	return m.upstream.Forward(ctx, m.prepare(call, field))
}

// prepare makes a host's call fit to be forwarded to this server, with those fields of its params changed.
func (m *member) prepare(call *relay.Call, fields ...rawjson.Field) *relay.Call {
	call.Params = rawjson.With(call.Params, fields...)
	switch {
	case !call.Modern:
	case bytes.Equal(call.Capabilities, m.service.capabilities):
		call.Capabilities = m.capabilities
	default:
		call.Capabilities = m.declare(m.caller.Rules(), call.Capabilities)
	}
	return call
}
