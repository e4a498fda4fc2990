package serve

import (
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/serve/relay"
)

const (
	// renewEvery is how often a subscription is tried again, once its server has lost it.
	renewEvery = time.Second
)

// subscription is a resource that the host has subscribed to. It outlives the server's connections.
type subscription struct {
	stream     *relay.Call // a modern host's subscriptions/listen, or nil
	server     string
	alias, own string // the host knows the resource as alias+own
	end        context.CancelFunc
}

func (g *gateway) subscribeLegacy(ctx context.Context, call *relay.Call) error {
	uri := rawjson.GetString(call.Params, "uri")
	g.unsubscribe(func(s *subscription) bool { return s.stream == nil && s.alias+s.own == uri })
	if call.Method == "resources/unsubscribe" {
		return nil
	}
	return g.subscribe(ctx, call, nil, uri)
}

// subscribeAll returns the URIs for which a server has agreed to send updates.
func (g *gateway) subscribeAll(ctx context.Context, stream *relay.Call, uris []string) (agreed []string) {
	uris = slices.Compact(slices.Sorted(slices.Values(uris)))
	failures := make([]error, len(uris))
	var asking sync.WaitGroup
	for i, uri := range uris {
		asking.Go(func() {
			_, failures[i] = acrossRestarts(ctx, func() (struct{}, error) { return struct{}{}, g.subscribe(ctx, stream, stream, uri) })
		})
	}
	asking.Wait()
	for i, uri := range uris {
		if failures[i] == nil {
			agreed = append(agreed, uri)
		} else if ctx.Err() == nil {
			g.Note("updates of %s will not be passed on: %v", uri, failures[i])
		}
	}
	return agreed
}

func (g *gateway) subscribe(ctx context.Context, call, stream *relay.Call, uri string) error {
	m, own, err := g.route(ctx, call, uri)
	if err != nil {
		return err
	}
	release, err := m.hold()
	if err != nil {
		return err
	}
	defer release()
	life, end := context.WithCancel(g.life)
	s := &subscription{stream: stream, server: m.name, alias: strings.TrimSuffix(uri, own), own: own, end: end}
	g.mu.Lock()
	g.subscriptions = append(g.subscriptions, s)
	g.mu.Unlock()
	defer context.AfterFunc(ctx, end)()
	held, err := m.subscribe(life, own)
	if err != nil {
		g.unsubscribe(func(other *subscription) bool { return other == s })
		return err
	}
	go g.renew(life, held, s)
	return nil
}

// renew subscribes again whenever the server has lost a subscription, and ends it there when the host has.
func (g *gateway) renew(life, held context.Context, s *subscription) {
	for {
		select {
		case <-held.Done():
		case <-life.Done():
			if m := g.member(s.server); m != nil && held.Err() == nil {
				m.unsubscribe(s.own)
			}
		}
		if !backoff.Sleep(life, renewEvery) {
			return
		}
		if m := g.member(s.server); m != nil && m.down(life) == nil {
			if again, err := m.subscribe(life, s.own); err == nil {
				held = again
				// What changed in between went unheard.
				g.updated(s.server, rawjson.Object(rawjson.Field{Name: "uri", Value: rawjson.Quote(s.own)}))
			}
		}
	}
}

func (g *gateway) unsubscribe(ended func(*subscription) bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.subscriptions = slices.DeleteFunc(g.subscriptions, func(s *subscription) bool {
		if !ended(s) {
			return false
		}
		s.end()
		return true
	})
}

// updated passes on a server's update, which may be of a part of what the host subscribed to.
func (g *gateway) updated(server string, params rawjson.Value) {
	uri := rawjson.GetString(params, "uri")
	params = relay.WithoutSubscription(params)
	told := map[string]bool{}
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, s := range g.subscriptions {
		if _, acknowledged := g.listeners[s.stream]; s.server != server || !strings.HasPrefix(uri, s.own) || s.stream != nil && !acknowledged {
			continue
		}
		news := rawjson.With(params, rawjson.Field{Name: "uri", Value: rawjson.Quote(s.alias + uri)})
		if s.stream != nil {
			news = s.stream.MarkAsOwn(news)
		}
		if !told[string(news)] {
			told[string(news)] = true
			g.host.Announce(wire.Notification(wire.MethodUpdated, news))
		}
	}
}

// subscribe has the server send updates of a resource. What it returns ends when the server no longer will.
func (m *member) subscribe(life context.Context, uri string) (held context.Context, err error) {
	session := m.upstream.Session
	info, err := session.Info(life)
	if err != nil {
		return nil, err
	}
	if info.Modern {
		held, lost := context.WithCancel(life)
		if agreed := session.Listen(held, conn.Subscriptions{URIs: []string{uri}}, func(error) { lost() }); len(agreed.URIs) == 0 {
			lost()
			return nil, conn.RPCError(mcp.INVALID_PARAMS, "the server did not agree to send updates of "+uri)
		}
		return held, nil
	}
	m.subscribing.Lock()
	defer m.subscribing.Unlock()
	if held, err = session.Connection(life); err == nil {
		err = m.tellOfResource(life, "resources/subscribe", uri)
	}
	return held, err
}

// unsubscribe ends the one subscription that a legacy server has to a resource, unless the host still needs it.
func (m *member) unsubscribe(uri string) {
	if info, err := m.upstream.Session.Info(m.life); err != nil || info.Modern {
		return
	}
	m.subscribing.Lock()
	defer m.subscribing.Unlock()
	m.gateway.mu.Lock()
	needed := slices.ContainsFunc(m.gateway.subscriptions, func(s *subscription) bool { return s.server == m.name && s.own == uri })
	m.gateway.mu.Unlock()
	if !needed {
		_ = m.tellOfResource(m.life, "resources/unsubscribe", uri) // updates that nobody wants are dropped
	}
}

func (m *member) tellOfResource(ctx context.Context, method, uri string) error {
	ctx, stop := m.withinConnectTime(ctx, "no answer")
	defer stop()
	_, err := m.upstream.Session.Do(ctx, conn.Request{Method: method, ReadOnly: true, Params: rawjson.Object(rawjson.Field{Name: "uri", Value: rawjson.Quote(uri)})})
	return err
}
