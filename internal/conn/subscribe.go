package conn

import (
	"context"
	"sync"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// Subscriptions is the filter of subscriptions/listen, and the part of it that a server agrees to.
type Subscriptions struct {
	Tools     bool     `json:"toolsListChanged,omitzero"`
	Prompts   bool     `json:"promptsListChanged,omitzero"`
	Resources bool     `json:"resourcesListChanged,omitzero"`
	URIs      []string `json:"resourceSubscriptions,omitempty"`
}

// Any reports whether there is something to listen for.
func (s Subscriptions) Any() bool { return s.Tools || s.Prompts || s.Resources || len(s.URIs) > 0 }

// EveryChange returns the filter for each list that the server has. Some announce changes without declaring so.
func (i Info) EveryChange() Subscriptions {
	return Subscriptions{Tools: i.Declares("tools"), Prompts: i.Declares("prompts"), Resources: i.Declares("resources")}
}

// Listen opens the modern era's stream of notifications, which go to Options.OnNotification. It returns what the
// server agrees to, once that is known. When the stream ends, ended gets why: a JSON-RPC error if it was
// refused. It is not called for a stream that ends because nothing was agreed.
func (s *Session) Listen(ctx context.Context, wanted Subscriptions, ended func(error)) (agreed Subscriptions) {
	const patience = 5 * time.Second
	if !wanted.Any() {
		return wanted
	}
	var once sync.Once
	var part Subscriptions
	settled := make(chan struct{})
	settle := func(to Subscriptions) { once.Do(func() { part = to; close(settled) }) }
	go func() {
		_, err := s.Do(ctx, Request{
			Method: wire.MethodListen, Unlimited: true,
			Params: rawjson.Object(rawjson.Field{Name: "notifications", Value: rawjson.MustMarshal(wanted)}),
			OnNotification: func(m wire.Message) {
				if m.Method != "notifications/subscriptions/acknowledged" {
					s.options.OnNotification(m)
					return
				}
				var acknowledged Subscriptions
				_ = rawjson.Unmarshal(rawjson.Get(m.Params, "notifications"), &acknowledged) // what can't be read isn't agreed
				settle(acknowledged)
			},
		})
		if err != nil {
			ended(err)
		}
		settle(Subscriptions{})
		if err == nil && part.Any() {
			ended(fault.New(fault.Unreachable, fault.CodeConnectionLost, "it ended the subscription"))
		}
	}()
	select {
	case <-settled:
	case <-time.After(patience):
		settle(wanted)
	}
	return part
}

// Ping finds a server that has gone without closing anything. Any answer within the time for connecting will do.
func (s *Session) Ping(ctx context.Context) error {
	info, err := s.Info(ctx)
	if err != nil {
		return err
	}
	ctx, stop := s.connectLimit(ctx)
	defer stop()
	request := Request{Method: "ping"}
	if info.Modern {
		request.Method = wire.MethodDiscover
	}
	if _, err := s.Do(ctx, request); RPCCode(err) == 0 {
		return err
	}
	return nil
}

// LogLevels are those of the protocol, least severe first.
const LogLevels = "debug info notice warning error critical alert emergency"

// AskForLogs tells a legacy server from which level on to log. It returns the Connection that this holds for.
func (s *Session) AskForLogs(ctx context.Context, level string) context.Context {
	l := s.usableLink(false)
	if l == nil {
		return nil
	}
	l.askForLogs(ctx, level)
	return l.usable
}

func (l *link) askForLogs(ctx context.Context, level string) {
	if level == "" || l.info.Modern || !l.info.Declares("logging") {
		return
	}
	ctx, stop := context.WithTimeout(ctx, closingTime)
	defer stop()
	request := &Request{Method: "logging/setLevel", Params: rawjson.Object(rawjson.Field{Name: "level", Value: rawjson.Quote(level)})}
	_, _ = l.exchange(ctx, request, "", nil) // logs are a courtesy
}
