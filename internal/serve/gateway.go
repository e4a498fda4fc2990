// Package serve is one MCP server that offers what many do, to a host of either protocol era.
package serve

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"unicode/utf8"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/lock"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/relay"
	"mcpbus/internal/watch"
)

// Config says what a gateway offers.
type Config struct {
	Servers []watch.Server
	// Reread returns the servers that the configuration gives now.
	Reread func() ([]watch.Server, error)
	// CheckRules says why the settings or a policy can't be read now, or returns nil.
	CheckRules func() error
	// Options returns those of a session with a server.
	Options func(*resolve.Target) (conn.Options, error)
	// Own names the client capabilities that those options answer for, in place of the host.
	Own []string

	Filter Filter
	// Lock, if not nil, refuses the servers, tools, prompts and instructions that are not just as it has them.
	Lock *lock.File

	Store           format.Store
	MaxTokens       int // of a tool's result; 0 for no limit
	MaxMessageBytes int
	Note            func(format string, args ...any)
	Report          func(error) // tells of a server that is down
}

type gateway struct {
	Config
	life context.Context // of the servers
	host *relay.Peer

	starting sync.Mutex
	service  atomic.Pointer[service] // nil until the host's first request

	members atomic.Pointer[[]*member] // sorted by name, and replaced whole
	noted   sync.Map

	rulesUnknown atomic.Pointer[fault.Error] // why no tool may be called for now, or nil

	bridged          atomic.Pointer[bool] // whether the host's last list of tools had the bridge; nil before the first
	resourcesChanged chan struct{}

	mu            sync.Mutex
	listeners     map[*relay.Call]conn.Subscriptions
	subscriptions []*subscription
}

// Gateway answers the host until its input has ended and each request has its reply, until a reply cannot be
// written, or until ctx ends. A host that merely leaves is no error, even if it then ends the wait for the servers
// with a signal. No server outlives it.
func Gateway(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	ctx, stop := context.WithCancelCause(ctx) // a read of stdin can't be interrupted, so this doesn't wait for one
	g := &gateway{Config: config, life: life, host: relay.NewPeer(watchedWriter{out, stop}), listeners: map[*relay.Call]conn.Subscriptions{}}
	g.members.Store(new([]*member))
	g.resourcesChanged = make(chan struct{}, 1)
	go g.followResources()
	go func() {
		err := g.host.Serve(ctx, wire.NewLineReader(in, config.MaxMessageBytes), relay.Handler{
			Call: g.answer, Notification: g.notified,
			Failure: func(id rawjson.Value, err error) []byte { return wire.Failure(id, conn.ErrorObject(err)) },
		})
		g.host.Finish()
		stop(fault.New(fault.BadFile, "read_failed", "cannot read the host's messages: %w", err).WithHint("write one JSON-RPC message on each line"))
	}()
	<-ctx.Done()
	end()
	g.stopServers()
	if err := context.Cause(ctx); !errors.Is(err, io.EOF) && !errors.Is(err, syscall.EPIPE) && !errors.Is(err, syscall.ECONNRESET) {
		return err
	}
	return nil
}

// watchedWriter stops the gateway at a write that fails: further calls would run, and their results be lost.
type watchedWriter struct {
	io.Writer
	stop context.CancelCauseFunc
}

// Write replaces what is not UTF-8, for which a strict host would give up the whole stream. No write splits a string.
func (w watchedWriter) Write(lines []byte) (int, error) {
	valid := lines
	if !utf8.Valid(lines) {
		valid = bytes.ToValidUTF8(lines, []byte("\uFFFD"))
	}
	if _, err := w.Writer.Write(valid); err != nil {
		w.stop(format.Unwritten(err))
		return 0, err
	}
	return len(lines), nil
}

func (g *gateway) answer(ctx context.Context, call *relay.Call) (rawjson.Value, error) {
	if err := g.admit(call); err != nil {
		return nil, err
	}
	if call.Method == "ping" { // it may come before initialize, and so doesn't say what the host can do
		return call.Complete(rawjson.Value("{}")), nil
	}
	g.startServers(call)
	return acrossRestarts(ctx, func() (rawjson.Value, error) { return g.dispatch(ctx, call) })
}

func (g *gateway) dispatch(ctx context.Context, call *relay.Call) (rawjson.Value, error) {
	switch call.Method {
	case wire.MethodCallTool:
		return g.callTool(ctx, call)
	case "prompts/get":
		return g.getPrompt(ctx, call)
	case "resources/read", "skills/get", "resources/directory/read":
		return g.read(ctx, call)
	case "completion/complete":
		return g.complete(ctx, call)
	case wire.MethodListen:
		return g.listen(ctx, call)
	case "resources/subscribe", "resources/unsubscribe":
		if !call.Modern {
			return rawjson.Value("{}"), g.subscribeLegacy(ctx, call)
		}
	case wire.MethodDiscover:
		return call.Complete(discovery(g.instructions(ctx))), nil
	case wire.MethodInitialize:
		return initialization(call, g.instructions(ctx)), nil
	case "logging/setLevel":
		if !call.Modern {
			return rawjson.Value("{}"), g.host.SetLogLevel(rawjson.GetString(call.Params, "level"))
		}
	}
	for _, kind := range conn.ListKinds() {
		if call.Method == kind.Method {
			return g.list(ctx, call, kind)
		}
	}
	return nil, conn.RPCError(mcp.METHOD_NOT_FOUND, "mcpbus serve does not offer "+call.Method)
}

// service is the set of servers started for a host. The host's first request decides which capabilities they are told
// of.
type service struct {
	modern       bool
	capabilities rawjson.Value // the host's
	stop         func()        // returns when they have ended
}

// startServers acts on the host's first request. A host that gives up on server/discover and sends initialize
// is of the older era after all, and they are started anew for it.
func (g *gateway) startServers(call *relay.Call) {
	initialized := !call.Modern && call.Capabilities != nil
	fits := func(s *service) bool { return s != nil && (!s.modern || !initialized) }
	if fits(g.service.Load()) {
		return
	}
	g.starting.Lock()
	defer g.starting.Unlock()
	before := g.service.Load()
	if fits(before) || g.life.Err() != nil {
		return
	} else if before != nil {
		before.stop()
	}
	s := &service{modern: call.Modern, capabilities: slices.Clone(call.Capabilities)}
	g.rulesUnknown.Store(nil) // the new roster finds that out for itself
	roster := &watch.Roster{
		Reread: g.Reread,
		Join:   func(ctx context.Context, server watch.Server) func() { return g.join(ctx, s, server) },
		Stayed: func(server watch.Server) {
			if m := g.member(server.Name); m != nil && m.takeRules(server.Target) {
				g.announce("tools")
			}
		},
		Left: func(server watch.Server, successor *watch.Server) {
			if successor == nil || successor.Target == nil { // an edit may have been followed by another
				g.replace(g.member(server.Name), nil)
			}
		},
		Failed: g.rereadFailed,
		Mended: func() { g.rulesUnknown.Store(nil) },
	}
	life, end := context.WithCancel(g.life)
	wait := roster.Start(life, g.Servers)
	s.stop = func() { end(); wait() }
	g.service.Store(s)
}

// rereadFailed stops calls to tools if the file that can't be read may hold a new rule against one.
func (g *gateway) rereadFailed(err error) {
	broken := g.CheckRules()
	if broken == nil {
		g.Note("the servers stay as they were: %v", err)
		return
	}
	g.rulesUnknown.Store(fault.From(broken).WithOutcome(fault.NotSent))
	g.Note("no tool is called until this is mended: %v", broken)
}

func (g *gateway) stopServers() {
	g.starting.Lock()
	defer g.starting.Unlock()
	if s := g.service.Load(); s != nil {
		s.stop()
	}
}

func (g *gateway) join(ctx context.Context, s *service, server watch.Server) (run func()) {
	if server.Target == nil {
		if server.Status != "disabled" {
			g.Note("server %q is left out: %s", server.Name, server.Reason)
		}
		return nil
	}
	before := g.member(server.Name) // which stays listed after an edit, for calls to wait at
	m, err := newMember(ctx, g, s, server.Target)
	if err != nil {
		g.Note("server %q is left out: %v", server.Name, err)
		g.replace(before, nil)
		return nil
	}
	if before != nil {
		m.succeed(before)
	}
	g.replace(before, m)
	return func() {
		m.keepConnected()
		if m.edited() {
			m.drain()
		} else {
			g.replace(m, nil)
		}
		m.close()
	}
}

// replace puts one member in the place of another. Either may be nil.
func (g *gateway) replace(before, after *member) {
	g.mu.Lock()
	all := slices.DeleteFunc(slices.Clone(g.all()), func(m *member) bool { return m == before })
	if after != nil {
		all = append(all, after)
	}
	slices.SortFunc(all, func(a, b *member) int { return strings.Compare(a.name, b.name) })
	g.members.Store(&all)
	g.mu.Unlock()
	if before == nil {
		return
	}
	close(before.replaced)
	if after == nil && g.life.Err() == nil {
		g.announce(everyList...)
	}
}

func (g *gateway) all() []*member { return *g.members.Load() }

func (g *gateway) member(name string) *member {
	for _, m := range g.all() {
		if m.name == name {
			return m
		}
	}
	return nil
}

// noteOnce tells of something that each listing would repeat.
func (g *gateway) noteOnce(text string) {
	_, repeated := g.noted.LoadOrStore(text, true)
	if !repeated {
		g.Note("%s", text)
	}
}

func (g *gateway) notified(ctx context.Context, m wire.Message) {
	if m.Method != "notifications/roots/list_changed" {
		return
	}
	for _, member := range g.all() {
		go member.tellLegacy(ctx, m)
	}
}
