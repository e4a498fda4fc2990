// Package relaytest has clients and servers on in-memory pipes, for tests that choose an interleaving.
// All of it is for use inside a synctest bubble.
package relaytest

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

// End is a test's end of a stream of messages.
type End struct {
	t      *testing.T
	pipe   net.Conn
	outbox *wire.Outbox

	mu       sync.Mutex
	received []rawjson.Value
}

// NewEnd returns an end that reads nothing until Listen, and the other end of its pipe.
func NewEnd(t *testing.T) (*End, net.Conn) {
	ours, theirs := net.Pipe()
	e := &End{t: t, pipe: ours, outbox: wire.NewOutbox(ours)}
	t.Cleanup(e.Close)
	return e, theirs
}

// Close hangs up.
func (e *End) Close() { _ = e.pipe.Close() }

// Listen starts reading. A message that handle, if not nil, doesn't claim is kept for Take.
func (e *End) Listen(handle func(message rawjson.Value) (claimed bool)) *End {
	go func() {
		for lines := bufio.NewReader(e.pipe); ; {
			line, err := lines.ReadBytes('\n')
			if err != nil {
				return
			}
			line = line[:len(line)-1]
			if handle == nil || !handle(line) {
				e.mu.Lock()
				e.received = append(e.received, line)
				e.mu.Unlock()
			}
		}
	}()
	return e
}

func (e *End) send(line []byte) { _ = e.outbox.Send(context.Background(), line) } // the other end may have left

// Request sends a request.
func (e *End) Request(id int, method, params string) {
	e.send(wire.Request(wire.Number(int64(id)), method, rawjson.Value(params)))
}

// Notify sends a notification.
func (e *End) Notify(method, params string) { e.send(wire.Notification(method, rawjson.Value(params))) }

// Cancel withdraws a request.
func (e *End) Cancel(id int) {
	e.Notify("notifications/cancelled", fmt.Sprintf(`{"requestId":%d}`, id))
}

// Reply answers a request.
func (e *End) Reply(request rawjson.Value, result string) {
	e.send(wire.Result(rawjson.Get(request, "id"), rawjson.Value(result)))
}

// TakeAll waits until all goroutines are at rest, and removes and returns the messages that hold every one of the parts.
func (e *End) TakeAll(parts ...string) (taken []rawjson.Value) {
	synctest.Wait()
	e.mu.Lock()
	defer e.mu.Unlock()
	var rest []rawjson.Value
	for _, message := range e.received {
		into := &taken
		for _, part := range parts {
			if !strings.Contains(string(message), part) {
				into = &rest
			}
		}
		*into = append(*into, message)
	}
	e.received = rest
	return taken
}

// Take is TakeAll where there must be exactly one.
func (e *End) Take(parts ...string) rawjson.Value {
	e.t.Helper()
	taken := e.TakeAll(parts...)
	if len(taken) != 1 {
		e.t.Fatalf("%d messages hold %q, want 1: %.500s; the others: %.500s", len(taken), parts, taken, e.TakeAll())
	}
	return taken[0]
}

// None is TakeAll where there must be none.
func (e *End) None(parts ...string) {
	e.t.Helper()
	if taken := e.TakeAll(parts...); taken != nil {
		e.t.Fatalf("want no message that holds %q, got %.500s", parts, taken)
	}
}

// Ask sends a request, and returns the reply that must come without any time passing.
func (e *End) Ask(id int, method, params string) string {
	e.t.Helper()
	e.Request(id, method, params)
	return string(e.Take(ID(id)))
}

// ID is the part by which a message with that id is taken.
func ID(id int) string { return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,`, id) }

// Modern returns params of the 2026-07-28 era, from a client with those capabilities.
func Modern(params, capabilities string) string {
	meta := `{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":` + capabilities + "}"
	return string(rawjson.With(rawjson.Value(params), rawjson.Field{Name: "_meta", Value: rawjson.Value(meta)}))
}

// Server is a server of the legacy era. It answers for itself only the methods that it has a result for.
type Server struct {
	t *testing.T

	mu        sync.Mutex
	results   map[string]string
	end       *End
	dials     int
	refusal   error
	startTime time.Duration
	exitTime  time.Duration
}

// NewServer returns a server that declares tools and resources, and lists none.
func NewServer(t *testing.T) *Server {
	return &Server{t: t, results: map[string]string{
		"tools/list": `{"tools":[]}`, "resources/list": `{"resources":[]}`, "resources/templates/list": `{"resourceTemplates":[]}`,
	}}
}

// Answer sets the result of a method. With an empty one, its requests are left to the test.
func (s *Server) Answer(method, result string) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.results[method] = result
	return s
}

// Slow sets how long later connections take to open and to close.
func (s *Server) Slow(start, exit time.Duration) *Server {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.startTime, s.exitTime = start, exit
	return s
}

// Refuse makes later connections fail with err, unless that is nil.
func (s *Server) Refuse(err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal = err
}

// End waits until all goroutines are at rest, and returns the latest connection.
func (s *Server) End() *End {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.end
}

// Dials waits until all goroutines are at rest, and returns how often the server was dialled.
func (s *Server) Dials() int {
	synctest.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dials
}

// Options returns those of a session that reaches this server, as it would one that is kept alive.
func (s *Server) Options() conn.Options {
	return conn.Options{Attach: s.attach, MaxMessageBytes: wire.DefaultMaxMessageBytes, ConnectTimeout: time.Minute, Warn: func(*fault.Error) {}}
}

func (s *Server) attach(ctx context.Context, _ conn.Receiver) (*conn.Attachment, error) {
	s.mu.Lock()
	s.dials++
	refusal, startTime, exitTime := s.refusal, s.startTime, s.exitTime
	s.mu.Unlock()
	if startTime > 0 {
		select {
		case <-time.After(startTime):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
	if refusal != nil {
		return nil, refusal
	}
	end, theirs := NewEnd(s.t)
	end.Listen(func(message rawjson.Value) bool { return s.answer(end, message) })
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end = end
	const handshake = `{"capabilities":{"tools":{"listChanged":true},"resources":{"listChanged":true,"subscribe":true}}}`
	return &conn.Attachment{
		Info: conn.Info{Transport: "stdio", ProtocolVersion: "2025-11-25", Result: rawjson.Value(handshake)},
		Read: wire.NewLineReader(theirs, wire.DefaultMaxMessageBytes).Next, Conn: slowToClose{theirs, exitTime},
		Broken: fault.New(fault.Unreachable, fault.CodeConnectionLost, "the server has gone"),
	}, nil
}

func (s *Server) answer(end *End, message rawjson.Value) (answered bool) {
	s.mu.Lock()
	result := s.results[rawjson.GetString(message, "method")]
	s.mu.Unlock()
	if result != "" {
		end.Reply(message, result)
	}
	return result != ""
}

type slowToClose struct {
	net.Conn
	takes time.Duration
}

func (c slowToClose) Close() error {
	time.Sleep(c.takes)
	return c.Conn.Close()
}

// Target returns a server that the gate has admitted, on a machine with no files. Its edition tells entries apart.
func Target(t *testing.T, name string, edition int) *resolve.Target {
	t.Helper()
	home := filepath.Dir(t.TempDir()) // the same throughout a test, since it is part of what tells entries apart
	gate, err := resolve.Open(resolve.Input{
		WorkDir: home, ManagedDir: filepath.Join(home, "managed"), Environ: []string{"HOME=" + home, "USERPROFILE=" + home},
		Dirs:    disk.Dirs{Data: disk.Dir(home), Cache: disk.Dir(home)},
		Configs: []resolve.Config{{Path: filepath.Join(home, "servers.json"), Source: fmt.Appendf(nil, `{"mcpServers":{%q:{"command":"never-run","args":["%d"]}}}`, name, edition)}},
	})
	if err != nil {
		t.Fatal(err)
	}
	resolution, err := gate.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	target, err := resolution.Admit(name)
	if err != nil {
		t.Fatal(err)
	}
	return target
}
