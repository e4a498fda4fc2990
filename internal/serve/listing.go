package serve

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/conn"
	"mcpbus/internal/lock"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/relay"
)

// How old a listing may be, if no change has been announced since.
const (
	recent = 200 * time.Millisecond
	anyAge = 1<<63 - 1
)

// item is a tool, prompt, resource, template or skill.
type item struct {
	definition rawjson.Value
	own        string // the name or URI that its server knows it by
	offered    string // the one that the host does, unless another server has that too

	tool    *call.Tool
	hidden  error // why a tool is not for models
	refusal error // of the lock

	pattern func() *regexp.Regexp // of a template; nil if it is malformed
}

// listing is what a server listed of one kind.
type listing struct {
	items      []*item
	byOffered  map[string]*item
	fetched    time.Time
	connection context.Context
	changes    int  // of its shelf, when it was asked for
	announced  bool // the server says when it changes
}

// listCache holds the last listing of one kind. The member's mu guards it.
type listCache struct {
	last     *listing
	changes  int
	fetching chan struct{}
}

func newListCaches() map[string]*listCache {
	shelves := map[string]*listCache{}
	for _, kind := range conn.ListKinds() {
		shelves[kind.Method] = &listCache{last: &listing{}, fetching: make(chan struct{}, 1)}
	}
	return shelves
}

func (m *member) markStale(lists ...string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for method, shelf := range m.lists {
		if slices.Contains(lists, relay.ListOf(method)) {
			shelf.changes++
		}
	}
}

// checks reports whether items of a kind must pass the lock.
func (m *member) checks(kind conn.ListKind) bool {
	return m.gateway.Lock != nil && lock.KindOf(kind) != ""
}

// last returns the latest listing, and whether it is still valid and no older than maxAge.
func (m *member) last(kind conn.ListKind, maxAge time.Duration) (_ *listing, changes int, good bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	shelf := m.lists[kind.Method]
	l := shelf.last
	if m.checks(kind) && !l.announced {
		maxAge = min(maxAge, recent) // or an item could change under its lock
	}
	return l, shelf.changes, l.connection != nil && l.connection.Err() == nil && l.changes == shelf.changes && (maxAge == anyAge || time.Since(l.fetched) < maxAge)
}

// listing returns what the server lists, and asks it if need be.
func (m *member) listing(ctx context.Context, kind conn.ListKind, maxAge time.Duration) (*listing, error) {
	if l, _, good := m.last(kind, maxAge); good {
		return l, nil
	}
	session, shelf := m.upstream.Session, m.lists[kind.Method]
	select {
	case shelf.fetching <- struct{}{}:
		defer func() { <-shelf.fetching }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	connection, err := session.Connection(ctx)
	if err != nil {
		return nil, err
	}
	l, changes, good := m.last(kind, maxAge)
	if good {
		return l, nil
	}
	ctx, stop := m.withinConnectTime(ctx, "no list")
	defer stop()
	definitions, err := session.List(ctx, kind)
	if err != nil {
		return nil, err
	}
	info, _ := session.Info(ctx)
	l = &listing{byOffered: make(map[string]*item, len(definitions)), connection: connection, changes: changes, announced: info.Declares(kind.Member, "listChanged")}
	for _, definition := range definitions {
		m.add(l, kind, definition)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	shelf.last, l.fetched = l, time.Now()
	return l, nil
}

func (m *member) add(l *listing, kind conn.ListKind, definition rawjson.Value) {
	own := rawjson.GetString(definition, kind.Key)
	it := &item{definition: definition, own: own, offered: own}
	if kind.Key == "name" {
		it.offered = resolve.QualifiedName(m.name, own)
	}
	switch twin := l.byOffered[it.offered]; {
	case own == "":
		m.gateway.noteOnce(fmt.Sprintf("server %q lists %s without a %s, which are left out", m.name, kind.Member, kind.Key))
		return
	case twin != nil:
		m.gateway.noteOnce(fmt.Sprintf("%q of server %q is left out: %q is offered as %s", own, m.name, twin.own, it.offered))
		return
	}
	if kind.Method == conn.Tools.Method {
		it.tool, it.hidden = call.NewTool(own, definition), checkVisibility(it)
	}
	if m.checks(kind) {
		it.refusal = m.caller.CheckLock(lock.KindOf(kind), own, definition)
	}
	if kind.Method == conn.Templates.Method {
		it.pattern = sync.OnceValue(func() *regexp.Regexp { return patternOf(own) })
	}
	l.items, l.byOffered[it.offered] = append(l.items, it), it
}

// survey is the listings of one kind, with their members, in the order of their names.
type survey []surveyed

type surveyed struct {
	*member
	*listing
	// err is why the listing is only the last one known.
	err error
}

var errJoining = errors.New("it is still connecting")

// survey asks every member at once, after waiting for each of the first ones to connect or fail.
func (g *gateway) survey(ctx context.Context, kind conn.ListKind, maxAge time.Duration) (survey, error) {
	members := g.all()
	all := make(survey, len(members))
	var asking sync.WaitGroup
	for i, m := range members {
		asking.Go(func() {
			err := m.refresh(ctx, kind, maxAge)
			l, _, _ := m.last(kind, 0)
			all[i] = surveyed{m, l, err}
		})
	}
	asking.Wait()
	return all, context.Cause(ctx)
}

// refresh brings the last listing up to date, or says why it can't. It doesn't wait for a server that is still
// connecting, since the host gets list_changed when that is up.
func (m *member) refresh(ctx context.Context, kind conn.ListKind, maxAge time.Duration) error {
	if err := m.restarting(); err != nil {
		return err
	}
	if m.late && !isClosed(m.tried) {
		return errJoining
	}
	if err := m.down(ctx); err != nil {
		return cmp.Or(m.restarting(), err)
	}
	_, err := m.listing(ctx, kind, maxAge)
	if err == nil || ctx.Err() != nil || m.edited() {
		return cmp.Or(m.restarting(), err)
	}
	m.gateway.noteOnce(err.Error())
	if kind.Method == conn.Tools.Method && conn.RPCCode(err) == 0 {
		m.setFailure(err)
		m.retryNow()
	}
	return err
}

// offered returns the items that the host is shown. Those of a server that is restarting stay, since calls wait for it.
func (one surveyed) offered() []*item {
	if one.err != nil && !isRestarting(one.err) {
		return nil
	}
	return one.items
}

// owner returns the first member that offers something under a name or URI, even if that member is down.
func (s survey) owner(offered string) *member {
	if i := slices.IndexFunc(s, func(one surveyed) bool { return one.byOffered[offered] != nil }); i >= 0 {
		return s[i].member
	}
	return nil
}

// list answers with every server's items, on one page.
func (g *gateway) list(ctx context.Context, call *relay.Call, kind conn.ListKind) (rawjson.Value, error) {
	if rawjson.GetString(call.Params, "cursor") != "" {
		return nil, conn.RPCError(mcp.INVALID_PARAMS, "Invalid cursor: the list has one page")
	}
	all, err := g.survey(ctx, kind, recent)
	if err != nil {
		return nil, err
	}
	var offers []rawjson.Value
	for _, one := range all {
		for _, it := range one.offered() {
			if offer := g.offer(kind, one.member, it, all.owner(it.offered)); offer != nil {
				offers = append(offers, offer)
			}
		}
	}
	if kind.Method == conn.Tools.Method {
		offers = append(offers, g.bridgeTools(ctx)...)
		g.noteIdlePatterns(all)
	}
	return call.Complete(rawjson.Object(rawjson.Field{Name: kind.Member, Value: rawjson.Array(offers)})), nil
}

// offer returns an item as the host sees it, or nil if it doesn't.
func (g *gateway) offer(kind conn.ListKind, m *member, it *item, owner *member) rawjson.Value {
	switch {
	case owner != m && (kind.Key == "name" || kind.Method == conn.Skills.Method):
		g.noteOnce(fmt.Sprintf("%q of server %q is left out: server %q offers %s", it.own, m.name, owner.name, it.offered))
		return nil
	case it.refusal != nil && it.tool == nil:
		g.noteOnce("left out: " + it.refusal.Error())
		return nil
	case owner != m:
		return rawjson.With(it.definition, rawjson.Field{Name: kind.Key, Value: rawjson.Quote(m.aliasPrefix() + it.own)})
	case it.tool != nil:
		return g.offerTool(m, it)
	case kind.Key == "name":
		return rawjson.With(it.definition, rawjson.Field{Name: "name", Value: rawjson.Quote(it.offered)})
	}
	return it.definition
}
