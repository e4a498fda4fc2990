// Package watch follows servers for as long as they are configured, and reports what changes.
package watch

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

// backlog is how many events wait for a slow reader. Past it, the servers wait.
const backlog = 64

// Event is one thing that happened. Which fields it has depends on its kind.
type Event struct {
	Server string `json:"server"`
	Kind   string `json:"event"`
	Time   string `json:"time"`

	Status          string        `json:"status,omitempty"`
	Reason          string        `json:"reason,omitempty"`
	RetryInMs       int64         `json:"retryInMs,omitzero"`
	ProtocolVersion string        `json:"protocolVersion,omitempty"`
	ServerInfo      rawjson.Value `json:"serverInfo,omitzero"`
	Error           *fault.Error  `json:"error,omitzero"`

	List    string   `json:"list,omitempty"`
	Added   []string `json:"added,omitzero"`
	Removed []string `json:"removed,omitzero"`
	Changed []string `json:"changed,omitzero"`

	Level  rawjson.Value `json:"level,omitzero"`
	Logger rawjson.Value `json:"logger,omitzero"`
	Data   rawjson.Value `json:"data,omitzero"`
	URI    string        `json:"uri,omitempty"`
	Method string        `json:"method,omitempty"`
	Params rawjson.Value `json:"params,omitzero"`
}

// String returns the event as one line for people.
func (e Event) String() string {
	words := []string{e.Time, e.Server, e.Kind, e.Status, e.List, e.URI, e.Method, string(e.Params), rawjson.String(e.Level),
		cmp.Or(rawjson.String(e.Data), string(e.Data)), e.Reason}
	for i, keys := range [...][]string{e.Added, e.Removed, e.Changed} {
		for _, key := range keys {
			words = append(words, "+-~"[i:i+1]+key)
		}
	}
	return phrase.OneLine(strings.Join(words, " "))
}

// Watcher follows servers. Its functions but Open are called by one goroutine at a time.
type Watcher struct {
	// Reread returns the servers that the configuration gives now.
	Reread func() ([]Server, error)
	// Open returns a session that is not yet connected, with options as adjust leaves them.
	Open      func(target *resolve.Target, adjust ...func(*conn.Options)) (*conn.Session, error)
	Resources []string // to subscribe to
	LogLevel  string
	Print     func(Event) error
	Flush     func() error
	Warn      func(format string, args ...any)

	events chan Event
}

// Run prints events until ctx ends or printing fails. No server outlives it.
func (w *Watcher) Run(ctx context.Context, servers []Server) error {
	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	w.events = make(chan Event, backlog)
	running.Go(func() { w.roster(ctx).Start(ctx, servers)() })
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case event := <-w.events:
			err := w.Print(event)
			if err == nil && len(w.events) == 0 {
				err = w.Flush()
			}
			if err != nil {
				return err
			}
		}
	}
}

func (w *Watcher) emit(ctx context.Context, event Event) {
	event.Time = time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
	select {
	case w.events <- event:
	case <-ctx.Done():
	}
}

func (w *Watcher) roster(ctx context.Context) *Roster {
	return &Roster{
		Reread: w.Reread,
		Join: func(ctx context.Context, server Server) func() {
			if server.Target != nil {
				return func() { newFollower(w, server.Target).run(ctx) }
			}
			w.emit(ctx, Event{Server: server.Name, Kind: "status", Status: server.Status, Reason: server.Reason})
			return nil
		},
		Left: func(server Server, successor *Server) {
			if successor == nil {
				w.emit(ctx, Event{Server: server.Name, Kind: "left", Reason: "it is no longer configured"})
			} else if server.Target != nil && successor.Target != nil {
				w.emit(ctx, Event{Server: server.Name, Kind: "status", Status: Pending, Reason: ErrEdited.Error()})
			}
		},
		Stayed: func(Server) {},
		Mended: func() {},
		Failed: func(err error) { w.emit(ctx, Event{Kind: "config_error", Reason: err.Error(), Error: fault.From(err)}) },
	}
}
