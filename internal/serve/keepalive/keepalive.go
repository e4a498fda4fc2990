// Package keepalive keeps one server connected in a background process, for the commands that attach to it.
//
// A command sees the server as it would over a connection of its own: the same era, replies and errors. It keeps
// its own clock, and answers its own questions.
package keepalive

import (
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"sync/atomic"
	"time"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/serve/relay"
)

// Config is what a keeper keeps, and for whom.
type Config struct {
	Target    *resolve.Target
	Directory string // the working folder
	Options   conn.Options
	Identity  Identity
	// Login returns a value that changes with each login and logout.
	Login func() string
	Log   io.Writer
	// GuardState refuses callers once the server's state is lost, until one of them orders a restart.
	GuardState bool
}

// keeper is the service of one background process.
type keeper struct {
	Config
	upstream *relay.Upstream
	lists    listCache
	done     chan struct{}

	life     context.Context // ends when the service is closed
	watching sync.WaitGroup
	inFlight atomic.Int64                    // requests that will end by themselves
	stateful atomic.Pointer[context.Context] // the connection that no other may replace, if there is one

	connecting chan struct{} // held by whoever may connect; guards the four below
	sources    *sources      // nil without --watch
	connection context.Context
	login      string
	lost       string // why that connection ended, until a caller has been told

	mu       sync.Mutex
	callers  map[*relay.Peer]hello
	greeting int  // callers that wait for a connection
	settled  bool // it has connected once, or never will
}

// never stands for no limit: each caller has its own.
const never = 100 * 365 * 24 * time.Hour

// Open returns the service for a server, which connects when the first caller comes and is done if that fails.
func Open(config Config) daemon.Service {
	k := &keeper{Config: config, done: make(chan struct{}), connecting: make(chan struct{}, 1), callers: map[*relay.Peer]hello{}}
	options := config.Options
	options.Timeout, options.ConnectTimeout, options.Retries = never, never, 0
	options.Warn, options.Observe, options.OnNotification = k.warn, k.observe, nil
	options.Attach = k.guardState(options.Attach)
	setup := relay.Setup{Changed: k.changed}
	if config.Identity.Roots != "" {
		setup.Own = []string{"roots"}
	}
	k.upstream = relay.NewUpstream(config.Target, options, setup)
	life, end := context.WithCancel(context.Background())
	k.life = life
	info := describe(config.Target, config.Identity, config.Directory)
	return daemon.Service{Info: info, Serve: k.serve, Done: k.done, Close: func() {
		end()
		k.watching.Wait()
		k.upstream.Session.Close()
	}}
}

// caller is one attached command.
type caller struct {
	*keeper
	peer       *relay.Peer
	connection context.Context // the one that it was welcomed to
	tellLost   func()
	freshLists bool
}

func (k *keeper) serve(life context.Context, socket net.Conn) {
	ctx, end := context.WithCancelCause(context.WithoutCancel(life))
	defer end(nil)
	c := &caller{keeper: k, peer: relay.NewPeer(socket)}
	defer context.AfterFunc(life, func() {
		end(errStopped())
		_ = socket.SetReadDeadline(time.Now())
	})()
	defer k.upstream.Join(c.peer)()
	defer func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		delete(k.callers, c.peer)
	}()
	var answers sync.WaitGroup
	_ = c.peer.Serve(ctx, wire.NewLineReader(socket, k.Options.MaxMessageBytes), relay.Handler{
		Call:        c.call,
		Failure:     func(id rawjson.Value, err error) []byte { return conn.EncodeFailure(failureMember, id, err) },
		BeforeLarge: func(size int) []byte { return controlLine(methodLarge, size) },
		Notification: func(ctx context.Context, m wire.Message) {
			var greeting hello
			switch method, _ := parseControl(m.Text); {
			case method == methodHello && rawjson.Unmarshal(m.Params, &greeting) == nil:
				answers.Go(func() { c.welcome(ctx, greeting) }) // the reading goes on, to see the caller leave
			case method == methodWantTail:
				answers.Go(c.sendTail)
			default:
				c.notify(ctx, m)
			}
		},
	})
	end(fault.New(fault.Interrupted, "interrupted", "the command has ended"))
	answers.Wait()
	c.peer.Finish()
}

func errStopped() error {
	return fault.New(fault.Unreachable, fault.CodeConnectionLost, "the process that kept it alive was stopped").WithHint(startAgainHint)
}

func (c *caller) welcome(ctx context.Context, greeting hello) {
	info, connection, err := c.admit(ctx, c.peer, greeting)
	if err != nil {
		c.peer.Send(controlLine(methodLost, fault.Encode(err)))
		return
	}
	if greeting.LogLevel != "" && c.peer.SetLogLevel(greeting.LogLevel) == nil {
		c.upstream.WantLogs(ctx, greeting.LogLevel)
	}
	tellLost := sync.OnceFunc(func() {
		c.peer.Send(controlLine(methodLost, fault.Encode(c.upstream.Session.Explain(context.Cause(connection)))))
	})
	c.mu.Lock()
	c.connection, c.tellLost, c.freshLists = connection, tellLost, greeting.FreshLists
	c.mu.Unlock()
	c.peer.Send(controlLine(methodWelcome,
		welcome{info.Transport, info.ProtocolVersion, info.Modern, info.Result, info.ServerInfo, c.Target.Secrets(), c.Identity}))
	forget := context.AfterFunc(connection, tellLost)
	context.AfterFunc(ctx, func() { forget() })
}

// admit checks who a caller is, and connects if there is no connection.
func (k *keeper) admit(ctx context.Context, peer *relay.Peer, greeting hello) (info conn.Info, _ context.Context, err error) {
	if err := k.Identity.admit(k.Target.Name(), greeting.Identity); err != nil {
		return info, nil, err
	}
	k.mu.Lock()
	k.callers[peer] = greeting
	k.greeting++
	k.mu.Unlock()
	defer func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.greeting--
		if err == nil {
			k.settled = true
		} else if !k.settled && k.greeting == 0 {
			k.settled = true
			close(k.done)
		}
	}()
	if err := k.lockConnecting(ctx); err != nil {
		return info, nil, err
	}
	defer func() { <-k.connecting }()

	if len(greeting.Orders.Watch) > 0 {
		k.watch(greeting.Orders.Watch)
	}
	k.disconnectIfEdited(ctx)
	switch {
	case k.connection == nil:
	case greeting.Orders.Restart:
		patience, stop := context.WithTimeout(ctx, restartTime)
		defer stop()
		k.logf("the server is being restarted")
		k.disconnect(patience)
		k.lost, k.connection = "", nil // the caller needs no warning
	case k.lost != "":
	case k.connection.Err() != nil:
		k.lost = context.Cause(k.connection).Error()
	case k.Login() != k.login:
		k.lost = "its login has changed"
		k.disconnect(ctx)
	}
	info, connection, err := k.connect(ctx, time.Duration(greeting.ConnectNanos))
	if err == nil && k.lost != "" {
		k.warn(k.restarted(k.lost))
		k.lost = ""
	}
	return info, connection, err
}

func (k *keeper) lockConnecting(ctx context.Context) error {
	select {
	case k.connecting <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// connect returns the connection, which it opens if there is none. The caller holds connecting.
func (k *keeper) connect(ctx context.Context, limit time.Duration) (conn.Info, context.Context, error) {
	login := k.login
	if k.connection == nil || k.connection.Err() != nil {
		login = k.Login()
	}
	info, connection, err := k.upstream.Session.Lend(ctx, limit)
	if err != nil || connection == k.connection {
		return info, connection, err
	}
	k.connection, k.login = connection, login
	if stateless := info.Modern && info.Transport == entry.HTTP; k.GuardState && !stateless {
		k.stateful.Store(&connection)
	}
	k.lists.clear()
	k.listen(connection)
	return info, connection, nil
}

func (k *keeper) restarted(why string) *fault.Error {
	again := "started again"
	if k.Target.Entry().Remote() {
		again = "connected to again"
	}
	return fault.New(fault.Negative, "restarted", "was %s, and its state is gone: %s", again, k.upstream.Session.Redact(why)).About(k.Target.Name())
}

// listen asks a modern server to announce changes. Should that stream end, lists are still good for their ttlMs.
func (k *keeper) listen(connection context.Context) {
	if info, err := k.upstream.Session.Info(connection); err == nil && info.Modern {
		k.upstream.Session.Listen(connection, info.EveryChange(), func(error) { k.lists.clear() })
	}
}

func (c *caller) call(ctx context.Context, call *relay.Call) (rawjson.Value, error) {
	c.mu.Lock()
	connection, tellLost, freshLists := c.connection, c.tellLost, c.freshLists
	c.mu.Unlock()
	if call.Method != wire.MethodListen {
		c.inFlight.Add(1)
		defer c.inFlight.Add(-1)
	}
	// If the server has restarted since this caller attached, the request is not sent. The caller attaches again, and
	// is told that the state is gone.
	if connection == nil || connection.Err() != nil {
		if tellLost != nil {
			tellLost()
		}
		return nil, fault.New(fault.Unreachable, fault.CodeConnectionLost, "the connection was closed").WithOutcome(fault.NotSent)
	}
	if isList(call) {
		return c.lists.get(ctx, c.upstream, call, freshLists)
	}
	return c.upstream.Forward(ctx, call)
}

func (c *caller) notify(ctx context.Context, m wire.Message) {
	c.mu.Lock()
	connection := c.connection
	c.mu.Unlock()
	if connection != nil && connection.Err() == nil { // as in call
		_ = c.upstream.Session.Notify(ctx, m.Method, m.Params) // a notification has no reply to fail in
	}
}

// stderrLag is how far stderr, which is read apart from the replies, may be behind them.
const stderrLag = 5 * time.Millisecond

func (c *caller) sendTail() {
	tail := ""
	if child := c.upstream.Session.Child(); child != nil {
		time.Sleep(stderrLag)
		tail = child.Stderr()
	}
	c.peer.Send(controlLine(methodTail, notice{Text: tail}))
}

// changed forgets the lists. A modern caller hears of it on a stream of its own.
func (k *keeper) changed(m wire.Message) {
	k.lists.clear()
	if !relay.OnSubscription(m) {
		k.each(func(p *relay.Peer, _ hello) { p.Announce(wire.Notification(m.Method, m.Params)) })
	}
}

func (k *keeper) each(tell func(*relay.Peer, hello)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for p, greeting := range k.callers {
		tell(p, greeting)
	}
}

func (k *keeper) logf(format string, args ...any) {
	_, _ = fmt.Fprintf(k.Log, "mcpbus: %s\n", k.upstream.Session.Redact(fmt.Sprintf(format, args...)))
}

func (k *keeper) warn(warning *fault.Error) {
	k.logf("%s", warning)
	k.each(func(p *relay.Peer, _ hello) { p.Offer(controlLine(methodWarning, fault.Encode(warning))) })
}

func (k *keeper) observe(event conn.Event) {
	switch event.Kind {
	case conn.Stderr:
		_, _ = io.WriteString(k.Log, k.upstream.Session.Redact(string(event.Text)))
		k.each(func(p *relay.Peer, greeting hello) {
			if greeting.Stderr {
				p.Offer(controlLine(methodStderr, notice{Text: string(event.Text)}))
			}
		})
	case conn.Exited:
		k.logf("the server exited with status %d", event.ExitStatus)
	}
}
