package watch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/resolve"
)

const (
	rereadEvery = time.Second
	// settleTime lets an editor finish writing a file before servers leave on account of it.
	settleTime = 200 * time.Millisecond
)

// ErrEdited is the cause with which a server's context ends, if it is about to join again with another entry.
var ErrEdited = errors.New("its entry has changed")

// Server is a configured server as the gate sees it now.
type Server struct {
	Name           string
	Target         *resolve.Target // nil if the gate refuses it
	Status, Reason string          // of one that it refuses
}

// ServerOf returns the server that the gate admitted as target, or refused.
func ServerOf(record resolve.Record, target *resolve.Target, refusal error) Server {
	if refused := StatusAtGate(record, refusal); refused.Status != "" {
		return Server{Name: refused.Name, Status: refused.Status, Reason: refused.Reason}
	}
	return Server{Name: target.Name(), Target: target}
}

func (s Server) same(other Server) bool {
	if s.Name != other.Name {
		return false
	}
	if s.Target == nil || other.Target == nil {
		return s.Target == other.Target && s.Status == other.Status
	}
	return s.Target.Key() == other.Target.Key()
}

// Roster follows the configuration. Its functions are called one at a time.
type Roster struct {
	// Reread returns the servers that the configuration gives now.
	Reread func() ([]Server, error)
	// Join takes a server on. What it returns, unless that is nil, runs until ctx ends and the server with it.
	Join func(ctx context.Context, server Server) (run func())
	// Stayed gets the new reading of a server whose entry is as it was. Its rules may not be.
	Stayed func(Server)
	// Left is told of a server that has ended, and of what is about to join under its name, if anything is.
	Left func(server Server, successor *Server)
	// Failed is told once of each way in which Reread fails. The servers stay as they were.
	Failed func(error)
	// Mended is told when the servers follow the configuration again after that.
	Mended func()

	members map[string]*member
}

// member is a server that has joined.
type member struct {
	Server
	stop    context.CancelCauseFunc
	leaving bool
	done    chan struct{} // closed once its processes have ended
}

// Start has the servers join, and then follows the configuration until ctx ends. No server outlives wait.
func (r *Roster) Start(ctx context.Context, servers []Server) (wait func()) {
	r.members = map[string]*member{}
	r.reconcile(ctx, servers)
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		r.follow(ctx, servers)
	}()
	return func() {
		<-followed
		for _, m := range r.members {
			<-m.done
		}
	}
}

// follow goes on reading while a server ends. That can take long, and a new rule must not wait for it.
func (r *Roster) follow(ctx context.Context, wanted []Server) {
	var ending <-chan struct{}
	for lastFailure := ""; ; {
		select {
		case <-time.After(rereadEvery):
		case <-ending:
		case <-ctx.Done():
		}
		if ctx.Err() != nil {
			return
		}
		servers, err := r.Reread()
		if (err != nil && lastFailure == "" || err == nil && !slices.EqualFunc(wanted, servers, Server.same)) && backoff.Sleep(ctx, settleTime) {
			servers, err = r.Reread()
		}
		if err == nil {
			wanted = servers
		} else if err.Error() != lastFailure {
			lastFailure = err.Error()
			r.Failed(err)
		}
		ending = r.reconcile(ctx, wanted)
		if err == nil && lastFailure != "" {
			lastFailure = ""
			r.Mended()
		}
	}
}

// reconcile starts and stops members until they are the servers. None starts before those that leave have ended, so that
// it finds its port or lock free. Until then, reconcile returns what to wait for before it is called again.
func (r *Roster) reconcile(ctx context.Context, servers []Server) (ending <-chan struct{}) {
	configured := map[string]*Server{}
	for _, server := range servers {
		configured[server.Name] = &server
	}
	for name, m := range r.members {
		switch server := configured[name]; {
		case m.leaving:
		case server != nil && m.same(*server):
			r.Stayed(*server)
		case server != nil && server.Target != nil:
			m.leave(ErrEdited)
		default:
			m.leave(nil)
		}
		if m.leaving && !m.ended() {
			ending = m.done
		}
	}
	if ending != nil {
		return ending
	}
	for _, name := range slices.Sorted(maps.Keys(r.members)) {
		if m := r.members[name]; m.leaving {
			delete(r.members, name)
			r.Left(m.Server, configured[name])
		}
	}
	for _, server := range servers {
		if r.members[server.Name] == nil {
			r.members[server.Name] = r.join(ctx, server)
		}
	}
	return nil
}

func (r *Roster) join(ctx context.Context, server Server) *member {
	ctx, stop := context.WithCancelCause(ctx)
	m, run := &member{Server: server, stop: stop, done: make(chan struct{})}, r.Join(ctx, server)
	go func() {
		defer close(m.done)
		if run != nil {
			run()
		}
	}()
	return m
}

func (m *member) leave(cause error) {
	m.leaving = true
	m.stop(cause)
}

func (m *member) ended() bool {
	select {
	case <-m.done:
		return true
	default:
		return false
	}
}
