// Package keepalive keeps one server connected in a background process, for the commands that attach to it.
//
// A command sees the server as it would over a connection of its own: the same era, replies and errors. It keeps
// its own clock, and answers its own questions.
package keepalive

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net"
	"sync"
	"time"

	"mcpbus/internal/background"
	"mcpbus/internal/conn"
	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/relay"
	"mcpbus/internal/resolve"
	"mcpbus/internal/wire"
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
}

// keeper is the service of one background process.
type keeper struct {
	Config
	upstream *relay.Upstream
	lists    listCache
	done     chan struct{}

	connecting chan struct{} // held by whoever may connect; guards the three below
	connection context.Context
	login      string
	lost       string // why that connection ended, until there is another

	mu       sync.Mutex
	callers  map[*relay.Peer]conn.Greeting
	greeting int  // callers that wait for a connection
	settled  bool // it has connected once, or never will
}

// never stands for no limit: each caller has its own.
const never = 100 * 365 * 24 * time.Hour

// Open returns the service for a server, which connects when the first caller comes and is done if that fails.
func Open(config Config) background.Service {
	k := &keeper{Config: config, done: make(chan struct{}), connecting: make(chan struct{}, 1), callers: map[*relay.Peer]conn.Greeting{}}
	options := config.Options
	options.Timeout, options.ConnectTimeout, options.Retries, options.Attach = never, never, 0, nil
	options.Warn, options.Observe, options.OnNotification = k.warn, k.observe, nil
	setup := relay.Setup{Changed: k.changed}
	if config.Identity.Roots != "" {
		setup.Own = []string{"roots"}
	}
	k.upstream = relay.NewUpstream(config.Target, options, setup)
	return background.Service{Info: describe(config.Target, config.Directory), Serve: k.serve, Done: k.done, Close: k.upstream.Session.Close}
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
	var asides sync.WaitGroup
	_ = c.peer.Serve(ctx, wire.NewLineReader(socket, k.Options.MaxMessageBytes), relay.Handler{
		Call: c.call, Failure: conn.CarryFailure, Notification: c.notify,
		Herald: func(size int) []byte { return conn.Aside{Large: size}.Line() },
		Line: func(line []byte) bool {
			aside, isAside := conn.ParseAside(line)
			switch {
			case !isAside:
			case aside.Greeting != nil:
				asides.Go(func() { c.welcome(ctx, *aside.Greeting) }) // the reading goes on, to see the caller leave
			case aside.WantTail:
				asides.Go(c.sendTail)
			}
			return isAside
		},
	})
	end(fault.New(fault.Interrupted, "interrupted", "the command has ended"))
	asides.Wait()
	c.peer.Finish()
}

func errStopped() error {
	return fault.New(fault.Unreachable, "connection_lost", "the process that kept it alive was stopped").WithHint("start it again with 'mcpbus server start'")
}

func (c *caller) welcome(ctx context.Context, greeting conn.Greeting) {
	welcome, connection, err := c.admit(ctx, c.peer, greeting)
	if err != nil {
		c.peer.Send(conn.Aside{Lost: fault.Encode(err)}.Line())
		return
	}
	if greeting.LogLevel != "" && c.peer.SetLogLevel(greeting.LogLevel) == nil {
		c.upstream.WantLogs(ctx, greeting.LogLevel)
	}
	tellLost := sync.OnceFunc(func() {
		c.peer.Send(conn.Aside{Lost: fault.Encode(c.upstream.Session.Explain(context.Cause(connection)))}.Line())
	})
	c.mu.Lock()
	c.connection, c.tellLost, c.freshLists = connection, tellLost, greeting.FreshLists
	c.mu.Unlock()
	if started := c.Identity.Encode(); !bytes.Equal(started, greeting.Identity) {
		welcome.Inherited = started
	}
	c.peer.Send(conn.Aside{Welcome: welcome}.Line())
	forget := context.AfterFunc(connection, tellLost)
	context.AfterFunc(ctx, func() { forget() })
}

// admit checks who a caller is, and connects if there is no connection.
func (k *keeper) admit(ctx context.Context, peer *relay.Peer, greeting conn.Greeting) (_ *conn.Welcome, _ context.Context, err error) {
	if err := k.Identity.admit(k.Target.Name(), greeting.Identity); err != nil {
		return nil, nil, err
	}
	k.mu.Lock()
	k.callers[peer] = greeting
	k.greeting++
	k.mu.Unlock()
	defer func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		if k.greeting--; err == nil {
			k.settled = true
		} else if !k.settled && k.greeting == 0 {
			k.settled = true
			close(k.done)
		}
	}()
	select {
	case k.connecting <- struct{}{}:
		defer func() { <-k.connecting }()
	case <-ctx.Done():
		return nil, nil, context.Cause(ctx)
	}

	session, login := k.upstream.Session, k.Login()
	switch {
	case k.connection == nil || k.lost != "":
	case k.connection.Err() != nil:
		k.lost = context.Cause(k.connection).Error()
	case login != k.login:
		k.lost = "its login has changed"
		session.Disconnect()
	}
	welcome, connection, err := session.Welcome(ctx, greeting)
	if err != nil || connection == k.connection {
		return welcome, connection, err
	}
	k.connection, k.login = connection, login
	k.lists.clear()
	if k.lost != "" {
		k.warn("restarted", k.restartNote(k.lost))
		k.lost = ""
	}
	k.listen(connection)
	return welcome, connection, nil
}

func (k *keeper) restartNote(why string) string {
	again := "started again"
	if k.Target.Entry().Remote() {
		again = "connected to again"
	}
	return fmt.Sprintf("server %q was %s, and its state is gone: %s", k.Target.Name(), again, k.upstream.Session.Redact(why))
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
	// A caller's requests never reach a server that it wasn't welcomed to: it attaches again, and hears why.
	if connection == nil || connection.Err() != nil {
		if tellLost != nil {
			tellLost()
		}
		return nil, fault.New(fault.Unreachable, "connection_lost", "the connection was closed").WithOutcome(fault.NotSent)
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
	c.peer.Send(conn.Aside{Tail: &tail}.Line())
}

// changed forgets the lists. A modern caller hears of it on a stream of its own.
func (k *keeper) changed(m wire.Message) {
	k.lists.clear()
	if !relay.OnSubscription(m) {
		k.each(func(p *relay.Peer, _ conn.Greeting) { p.Announce(wire.Notification(m.Method, m.Params)) })
	}
}

func (k *keeper) each(tell func(*relay.Peer, conn.Greeting)) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for p, greeting := range k.callers {
		tell(p, greeting)
	}
}

func (k *keeper) warn(code, message string) {
	_, _ = fmt.Fprintf(k.Log, "mcpbus: %s\n", message)
	k.each(func(p *relay.Peer, _ conn.Greeting) { p.Offer(conn.Aside{Warning: []string{code, message}}.Line()) })
}

func (k *keeper) observe(event conn.Event) {
	switch event.Kind {
	case conn.Stderr:
		_, _ = io.WriteString(k.Log, k.upstream.Session.Redact(string(event.Text)))
		k.each(func(p *relay.Peer, greeting conn.Greeting) {
			if greeting.Stderr {
				p.Offer(conn.Aside{Stderr: event.Text}.Line())
			}
		})
	case conn.Exited:
		_, _ = fmt.Fprintf(k.Log, "mcpbus: the server exited with status %d\n", event.ExitStatus)
	}
}
