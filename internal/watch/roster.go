package watch

import (
	"context"
	"errors"
	"time"

	"mcpbus/internal/delay"
	"mcpbus/internal/resolve"
	"mcpbus/internal/status"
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
	if refused := status.AtGate(record, refusal); refused.Status != "" {
		return Server{Name: refused.Name, Status: refused.Status, Reason: refused.Reason}
	}
	return Server{Name: target.Name(), Target: target}
}

func (s Server) same(other Server) bool {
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
	// Stayed, if not nil, gets the new reading of a server whose entry is as it was. Its rules may not be.
	Stayed func(Server)
	// Left is told of a server that has ended, and of what is about to join under its name, if anything is.
	Left func(server Server, successor *Server)
	// Failed is told once of each way in which Reread fails. The servers stay as they were.
	Failed func(error)
	// Mended, if not nil, is told when the servers follow the configuration again after that.
	Mended func()

	members map[string]member
}

// member is a server that has joined.
type member struct {
	Server
	stop context.CancelCauseFunc
	done chan struct{}
}

// Start has the servers join, and then follows the configuration until ctx ends. No server outlives wait.
func (r *Roster) Start(ctx context.Context, servers []Server) (wait func()) {
	r.members = map[string]member{}
	r.reconcile(ctx, servers)
	followed := make(chan struct{})
	go func() {
		defer close(followed)
		r.follow(ctx)
	}()
	return func() {
		<-followed
		for _, m := range r.members {
			<-m.done
		}
	}
}

func (r *Roster) follow(ctx context.Context) {
	for lastFailure := ""; delay.Sleep(ctx, rereadEvery); {
		servers, err := r.Reread()
		if (err != nil && lastFailure == "" || err == nil && !r.matches(servers)) && delay.Sleep(ctx, settleTime) {
			servers, err = r.Reread()
		}
		if err == nil {
			r.reconcile(ctx, servers)
			if lastFailure != "" && r.Mended != nil {
				r.Mended()
			}
			lastFailure = ""
		} else if err.Error() != lastFailure {
			lastFailure = err.Error()
			r.Failed(err)
		}
	}
}

func (r *Roster) matches(servers []Server) bool {
	for _, server := range servers {
		if m, known := r.members[server.Name]; !known || !m.same(server) {
			return false
		}
	}
	return len(r.members) == len(servers)
}

// reconcile starts and stops members until they are the servers.
func (r *Roster) reconcile(ctx context.Context, servers []Server) {
	configured := map[string]bool{}
	var changed []Server
	// A server can take long to end. What the new reading forbids is first put into effect for all.
	for _, server := range servers {
		configured[server.Name] = true
		old, known := r.members[server.Name]
		switch {
		case !known:
		case old.same(server):
			if r.Stayed != nil {
				r.Stayed(server)
			}
			continue
		case server.Target != nil:
			old.stop(ErrEdited)
		default:
			old.stop(nil)
		}
		changed = append(changed, server)
	}
	var removed []member
	for name, m := range r.members {
		if !configured[name] {
			m.stop(nil)
			removed = append(removed, m)
		}
	}
	// Their processes end before others start, so that a successor finds its port or lock free.
	for _, m := range removed {
		<-m.done
		delete(r.members, m.Name)
		r.Left(m.Server, nil)
	}
	for _, server := range changed {
		if old, known := r.members[server.Name]; known {
			<-old.done
			r.Left(old.Server, &server)
		}
		r.members[server.Name] = r.join(ctx, server)
	}
}

func (r *Roster) join(ctx context.Context, server Server) member {
	ctx, stop := context.WithCancelCause(ctx)
	m, run := member{server, stop, make(chan struct{})}, r.Join(ctx, server)
	go func() {
		defer close(m.done)
		if run != nil {
			run()
		}
	}()
	return m
}
