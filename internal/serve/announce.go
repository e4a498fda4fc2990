package serve

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/serve/relay"
)

var everyList = []string{"tools", "prompts", "resources"}

// announce tells the host that lists have changed.
func (g *gateway) announce(lists ...string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, list := range lists {
		method := "notifications/" + list + "/list_changed"
		if s := g.service.Load(); s != nil && !s.modern {
			g.host.Announce(wire.Notification(method, nil))
		}
		for call, wanted := range g.listeners {
			if list == "tools" && wanted.Tools || list == "prompts" && wanted.Prompts || list == "resources" && wanted.Resources {
				g.host.Announce(wire.Notification(method, call.MarkAsOwn(nil)))
			}
		}
	}
}

// listen is a modern host's stream of announcements.
func (g *gateway) listen(ctx context.Context, call *relay.Call) (rawjson.Value, error) {
	var wanted conn.Subscriptions
	if err := rawjson.Unmarshal(rawjson.Get(call.Params, "notifications"), &wanted); err != nil {
		return nil, conn.RPCError(mcp.INVALID_PARAMS, `"notifications" must be an object that says what to listen for`)
	}
	defer g.unsubscribe(func(s *subscription) bool { return s.stream == call })
	wanted.URIs = g.subscribeAll(ctx, call, wanted.URIs)
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	g.mu.Lock()
	g.host.Announce(wire.Notification("notifications/subscriptions/acknowledged",
		call.MarkAsOwn(rawjson.Object(rawjson.Field{Name: "notifications", Value: rawjson.MustMarshal(wanted)}))))
	g.listeners[call] = wanted
	g.mu.Unlock()
	select {
	case <-ctx.Done():
	case <-g.host.Input().Done():
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.listeners, call)
	return call.Complete(call.MarkAsOwn(nil)), nil
}
