package watch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/relay/relaytest"
)

// scene holds the configuration that is read, and a record of what happens.
type scene struct {
	t          *testing.T
	mu         sync.Mutex
	servers    []Server
	unreadable error
	happened   []string
}

func (s *scene) configure(unreadable error, servers ...Server) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.servers, s.unreadable = servers, unreadable
}

func (s *scene) reread() ([]Server, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.servers, s.unreadable
}

func (s *scene) record(words ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.happened = append(s.happened, strings.TrimSpace(fmt.Sprintln(words...)))
}

// after lets time pass, and requires what has happened since the last time to start as want does.
func (s *scene) after(pause time.Duration, want ...string) {
	s.t.Helper()
	time.Sleep(pause)
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.EqualFunc(s.happened, want, strings.HasPrefix) {
		s.t.Fatalf("got %q, want %q", s.happened, want)
	}
	s.happened = nil
}

func (s *scene) server(name string, edition int) Server {
	return Server{Name: name, Target: relaytest.Target(s.t, name, edition)}
}

const (
	exitTime = 5 * time.Second
	// noticeTime is how long after its start a roster has seen an edit.
	noticeTime = rereadEvery + settleTime
)

// withRoster runs a roster of the server a, which is slow to end.
func withRoster(t *testing.T, test func(*scene)) {
	synctest.Test(t, func(t *testing.T) {
		s := &scene{t: t}
		s.configure(nil, s.server("a", 1))
		roster := &Roster{
			Reread: s.reread,
			Join: func(ctx context.Context, server Server) func() {
				s.record("joined", server.Name)
				return func() {
					<-ctx.Done()
					s.record("ending", server.Name, context.Cause(ctx))
					time.Sleep(exitTime)
				}
			},
			Stayed: func(Server) {},
			Left:   func(server Server, successor *Server) { s.record("left", server.Name, successor != nil) },
			Failed: func(err error) { s.record("failed", err) },
			Mended: func() { s.record("mended") },
		}
		t.Cleanup(roster.Start(t.Context(), s.servers))
		s.after(0, "joined a")
		test(s)
	})
}

func TestSuccessorJoinsOnceItsServerHasEnded(t *testing.T) {
	withRoster(t, func(s *scene) {
		s.configure(nil, s.server("a", 2))
		s.after(noticeTime, "ending a its entry has changed")
		s.after(exitTime, "left a true", "joined a")
	})
}

func TestRenamedServerEndsBeforeItStartsAgain(t *testing.T) {
	withRoster(t, func(s *scene) {
		s.configure(nil, s.server("b", 1))
		s.after(noticeTime, "ending a context canceled")
		s.after(exitTime, "left a false", "joined b")
	})
}

func TestLatestReadingJoinsAfterARestart(t *testing.T) {
	withRoster(t, func(s *scene) {
		s.configure(nil, s.server("a", 2))
		s.after(noticeTime, "ending a")
		s.configure(errors.New("broken"))
		s.after(noticeTime, "failed broken")
		s.configure(nil, s.server("b", 1))
		s.after(exitTime, "mended", "left a false", "joined b")
	})
}

func TestRefusedServerIsNotSaidToRestart(t *testing.T) {
	withRoster(t, func(s *scene) {
		s.configure(nil, Server{Name: "a", Status: "blocked"})
		s.after(noticeTime, "ending a context canceled")
	})
}

func TestHalfWrittenFileChangesNothing(t *testing.T) {
	withRoster(t, func(s *scene) {
		s.configure(nil)
		s.after(rereadEvery + settleTime/2)
		s.configure(nil, s.server("a", 1))
		s.after(time.Minute)
	})
}

func TestBrokenFileIsToldOfOnce(t *testing.T) {
	withRoster(t, func(s *scene) {
		s.configure(errors.New("broken"))
		s.after(time.Minute, "failed broken")
		s.configure(nil, s.server("a", 1))
		s.after(time.Minute, "mended")
	})
}

// withWatcher watches a server that has connected.
func withWatcher(t *testing.T, test func(*scene, *relaytest.Server)) {
	synctest.Test(t, func(t *testing.T) {
		s, server := &scene{t: t}, relaytest.NewServer(t).Answer("ping", `{}`).Answer("resources/subscribe", `{}`)
		s.configure(nil, s.server("a", 1))
		watcher := &Watcher{
			Reread: s.reread, Resources: []string{"x://r"}, Flush: func() error { return nil }, Warn: t.Errorf,
			Open: func(target *resolve.Target, adjust ...func(*conn.Options)) (*conn.Session, error) {
				options := server.Options()
				adjust[0](&options)
				return conn.New(target, options), nil
			},
			Print: func(event Event) error {
				event.Time, event.Server = "", ""
				s.record(event)
				return nil
			},
		}
		var running sync.WaitGroup
		running.Go(func() { _ = watcher.Run(t.Context(), s.servers) })
		t.Cleanup(running.Wait)
		s.after(0, "status connected")
		test(s, server)
	})
}

func TestReconnectingSubscribesAgainAndReportsWhatWasMissed(t *testing.T) {
	withWatcher(t, func(s *scene, server *relaytest.Server) {
		server.Answer("tools/list", `{"tools":[{"name":"new"}]}`).Answer("resources/subscribe", "").End().Close()
		s.after(time.Second, "status pending")
		server.End().Reply(server.End().Take("resources/subscribe", "x://r"), `{}`)
		s.after(0, "status connected", "list_changed tools +new")
	})
}

func TestTriesAreSpacedOut(t *testing.T) {
	withWatcher(t, func(s *scene, server *relaytest.Server) {
		server.Refuse(errors.New("no such port"))
		server.End().Close()
		s.after(listEvery, "status pending")
		for _, pause := range []time.Duration{time.Second / 2, time.Second, 2 * time.Second} {
			s.after(pause, "status pending")
		}
		server.Refuse(nil)
		s.after(4*time.Second, "status connected")
	})
}

func TestChangeDuringAListingIsListedAgain(t *testing.T) {
	withWatcher(t, func(s *scene, server *relaytest.Server) {
		end := server.Answer("tools/list", "").End()
		for range 100 {
			end.Notify("notifications/tools/list_changed", `{}`)
		}
		s.after(listEvery)
		first := end.Take("tools/list")
		end.Notify("notifications/tools/list_changed", `{}`)
		end.Reply(first, `{"tools":[{"name":"one"}]}`)
		s.after(listEvery, "list_changed tools +one")
		end.Reply(end.Take("tools/list"), `{"tools":[{"name":"two"}]}`)
		s.after(time.Minute, "list_changed tools +two -one")
		end.None()
	})
}
