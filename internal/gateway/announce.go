package gateway

import (
	"context"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/conn"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/relay"
	"mcpbus/internal/wire"
)

var everyList = conn.Subscriptions{Tools: true, Prompts: true, Resources: true}

// announce tells the host that lists have changed.
func (g *gateway) announce(changed conn.Subscriptions) {
	g.mu.Lock()
	defer g.mu.Unlock()
	tell := func(wanted conn.Subscriptions, params rawjson.Value) {
		for _, list := range [...]struct {
			name string
			due  bool
		}{{"tools", changed.Tools && wanted.Tools}, {"prompts", changed.Prompts && wanted.Prompts}, {"resources", changed.Resources && wanted.Resources}} {
			if list.due {
				g.host.Announce(wire.Notification("notifications/"+list.name+"/list_changed", params))
			}
		}
	}
	if s := g.service.Load(); s != nil && !s.modern {
		tell(everyList, nil)
	}
	for call, wanted := range g.listeners {
		tell(wanted, call.MarkAsOwn(nil))
	}
}

// listen is a modern host's stream of announcements.
func (g *gateway) listen(ctx context.Context, call *relay.Call) (rawjson.Value, error) {
	var wanted conn.Subscriptions
	if err := rawjson.Unmarshal(rawjson.Get(call.Params, "notifications"), &wanted); err != nil {
		return nil, conn.Refusal(mcp.INVALID_PARAMS, `"notifications" must be an object that says what to listen for`)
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
