package daemon

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

const hostArgument = "host-a-greeter"

// TestMain doubles as the background process, which logs its spec and tells it to each caller.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != hostArgument {
		os.Exit(m.Run())
	}
	_ = Run(context.Background(), os.Stdin, os.Stdout, func(_ context.Context, spec []byte, log io.Writer) (Service, error) {
		if string(spec) == "refuse" {
			return Service{}, fault.New(fault.Blocked, "refused", "no").WithHint("ask nicely")
		}
		fmt.Fprintf(log, "%s\n", spec)
		return Service{Info: rawjson.Quote("greeter"), Serve: func(_ context.Context, caller net.Conn) { _, _ = caller.Write(spec) }}, nil
	})
}

// newGroup returns a group whose folder is too long for a socket's address.
func newGroup(t *testing.T) Group {
	group := Group{Dir: disk.Dir(filepath.Join(t.TempDir(), strings.Repeat("long", 30))), Kind: "test"}
	t.Cleanup(func() {
		for _, p := range within(filepath.Join(string(group.Dir), group.Kind), "", socketFile) {
			_ = p.Stop(context.Background())
		}
	})
	return group
}

func start(t *testing.T, p Process, spec string, idle time.Duration) bool {
	started, err := p.Start(t.Context(), Launch{Args: []string{hostArgument}, Spec: []byte(spec), Idle: idle})
	if err != nil {
		t.Error(err)
	}
	return started
}

func TestManyStartsGiveOneProcessAndStopLeavesNoFile(t *testing.T) {
	group := newGroup(t)
	p := group.Process("a", "key")
	var starts sync.WaitGroup
	var started atomic.Int32
	for range 6 {
		starts.Go(func() {
			if start(t, p, "hello", 0) {
				started.Add(1)
			}
		})
	}
	starts.Wait()
	if started.Load() != 1 {
		t.Fatalf("%d processes started", started.Load())
	}
	socket, err := p.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	var log bytes.Buffer
	if greeting, _ := io.ReadAll(socket); string(greeting) != "hello" || p.Log(t.Context(), &log, false) != nil || log.String() != "hello\n" {
		t.Errorf("greeting %q, log %q", greeting, &log)
	}
	if same, other := group.Process("a", "other").SameName(), group.Process("b", "key").SameName(); len(same) != 1 || len(other) != 0 {
		t.Errorf("namesakes %v and %v", same, other)
	}
	if err := p.Stop(t.Context()); err != nil {
		t.Errorf("Stop: %v", err)
	}
	if files, _ := os.ReadDir(p.folder); len(files) > 0 {
		t.Errorf("left behind: %v", files)
	}
}

func TestAFailureToOpenComesBackWhole(t *testing.T) {
	_, err := newGroup(t).Process("a", "key").Start(t.Context(), Launch{Args: []string{hostArgument}, Spec: []byte("refuse")})
	if failure := fault.From(err); failure.Kind != fault.Blocked || failure.Code != "refused" || failure.Hint() != "ask nicely" {
		t.Errorf("got %+v", failure)
	}
}

func TestAKilledProcessIsReportedOnceAndCanStartAgain(t *testing.T) {
	p := newGroup(t).Process("a", "key")
	start(t, p, "first", 0)
	status, err := p.Status(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	process, _ := os.FindProcess(status.PID)
	_ = process.Kill()
	for deadline := time.Now().Add(patience); !errors.Is(err, ErrDied); _, err = p.Status(t.Context()) {
		if time.Now().After(deadline) {
			t.Fatalf("got %v", err)
		}
	}
	if _, err := p.Dial(t.Context()); !errors.Is(err, ErrDied) {
		t.Errorf("first caller: %v", err)
	}
	if _, err := p.Dial(t.Context()); !errors.Is(err, ErrNotRunning) || errors.Is(err, ErrDied) {
		t.Errorf("second caller: %v", err)
	}
	if !start(t, p, "second", 0) {
		t.Error("not started again")
	}
}

func TestAnIdleProcessLeaves(t *testing.T) {
	p := newGroup(t).Process("a", "key")
	start(t, p, "brief", 50*time.Millisecond)
	if err := p.Log(t.Context(), io.Discard, true); err != nil && !errors.Is(err, ErrNotRunning) {
		t.Fatal(err)
	}
	if _, err := p.Dial(t.Context()); !errors.Is(err, ErrIdled) {
		t.Errorf("got %v", err)
	}
	if _, err := p.Dial(t.Context()); !errors.Is(err, ErrNotRunning) || errors.Is(err, ErrIdled) {
		t.Errorf("second look: %v", err)
	}
}

func TestTheLogKeepsWholeLinesOfItsEnd(t *testing.T) {
	var log journal
	for i := range 100_000 {
		fmt.Fprintf(&log, "line %d\n", i)
	}
	text, _, _ := log.since(0)
	if len(text) > 2*logBytes || !bytes.HasPrefix(text, []byte("line ")) || !bytes.HasSuffix(text, []byte("line 99999\n")) {
		t.Errorf("kept %d bytes, from %.20q", len(text), text)
	}
}
