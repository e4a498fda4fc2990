package watch

import (
	"context"
	"strings"
	"sync"
	"time"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

const (
	heartbeatEvery = 15 * time.Second
	// listEvery folds a flood of list_changed into few listings.
	listEvery = 100 * time.Millisecond
)

// follower keeps one server connected.
type follower struct {
	*Watcher
	target *resolve.Target
	lists  []*list
	stale  chan struct{} // signalled when some list is

	mu sync.Mutex // guards each list's stale
}

func newFollower(w *Watcher, target *resolve.Target) *follower {
	return &follower{Watcher: w, target: target, lists: newLists(), stale: make(chan struct{}, 1)}
}

func (f *follower) report(ctx context.Context, event Event) {
	event.Server = f.target.Name()
	f.emit(ctx, event)
}

func (f *follower) run(ctx context.Context) {
	pauses := backoff.Pauses{First: 500 * time.Millisecond, Longest: 30 * time.Second}
	for {
		connectedFor, err := f.connectAndFollow(ctx)
		if ctx.Err() != nil {
			return
		}
		failure := fault.From(err)
		wait, status := pauses.After(failure, connectedFor), Pending
		if failure.Kind == fault.NeedsLogin {
			status = NeedsAuth
		}
		f.report(ctx, Event{Kind: "status", Status: status, Reason: failure.Error(), RetryInMs: wait.Milliseconds(), Error: failure})
		if !backoff.Sleep(ctx, wait) {
			return
		}
	}
}

// connectAndFollow returns why the connection failed or ended.
func (f *follower) connectAndFollow(ctx context.Context) (connectedFor time.Duration, err error) {
	watching := ctx // which outlasts the connection
	report := func(events []Event) {
		for _, event := range events {
			f.report(watching, event)
		}
	}
	ctx, fail := context.WithCancelCause(ctx)
	session, err := f.Open(f.target, func(options *conn.Options) {
		passOn := options.OnNotification
		options.Listen, options.LogLevel = true, f.LogLevel
		options.OnListening = f.markAllStale
		options.OnNotification = func(m wire.Message) {
			if passOn != nil {
				passOn(m)
			}
			f.notified(watching, m)
		}
	})
	if err != nil {
		fail(nil)
		return 0, err
	}
	defer session.Close()
	defer fail(nil)
	info, err := session.Info(ctx)
	if err != nil {
		return 0, err
	}
	connection, err := session.Connection(ctx)
	if err != nil {
		return 0, err
	}
	// Left alone, the session would connect anew for the next request, without the subscriptions.
	defer context.AfterFunc(connection, func() { fail(session.Explain(context.Cause(connection))) })()

	// "connected" comes last, so that whoever sees it knows that no later change is missed.
	if err := f.subscribe(ctx, session, info, fail); err != nil {
		return 0, err
	}
	changes, err := f.relist(ctx, session, true)
	if err != nil {
		report(changes)
		return 0, err
	}
	began := time.Now()
	report([]Event{{Kind: "status", Status: Connected, ProtocolVersion: info.ProtocolVersion, ServerInfo: info.ServerInfo}})
	report(changes)
	err = f.follow(ctx, session, report)
	return time.Since(began), err
}

func (f *follower) follow(ctx context.Context, session *conn.Session, report func([]Event)) (err error) {
	heartbeat := time.NewTicker(heartbeatEvery)
	defer heartbeat.Stop()
	for err == nil {
		backoff.Sleep(ctx, listEvery)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-f.stale:
			var changes []Event
			changes, err = f.relist(ctx, session, false)
			report(changes)
		case <-heartbeat.C:
			err = session.Ping(ctx)
		}
	}
	return err
}

func (f *follower) notified(ctx context.Context, m wire.Message) {
	switch topic := strings.TrimPrefix(m.Method, "notifications/"); {
	case topic == "message":
		f.report(ctx, Event{Kind: "log", Level: rawjson.Get(m.Params, "level"), Logger: rawjson.Get(m.Params, "logger"), Data: f.target.RedactJSON(rawjson.Get(m.Params, "data"))})
	case topic == "resources/updated":
		f.report(ctx, Event{Kind: "resource_updated", URI: rawjson.GetString(m.Params, "uri")})
	case !f.markStale(topic):
		f.report(ctx, Event{Kind: "notification", Method: m.Method, Params: m.Params})
	}
}
