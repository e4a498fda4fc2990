package testscripts

import (
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/creack/pty"
	"github.com/rogpeppe/go-internal/testscript"

	"mcpbus/testscripts/live"
)

func init() {
	programs["live"] = live.Main
	commands["tty"] = tty
}

var terminals perScript[terminal]

type terminal struct {
	keyboard *os.File
	program  *exec.Cmd
	closed   chan struct{}

	mu     sync.Mutex
	screen []byte
	seen   int
}

// tty drives a program on a pseudo-terminal of 80 columns:
//
//	tty start [KEY=VALUE...] PROGRAM ARGS...
//	tty see PATTERN    waits for more output that matches
//	tty type LINE...   types each, and Enter; ^C and ^D are those keys
//	tty exits CODE     waits for the end, and makes all that was shown the stdout
func tty(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: tty start|see|type|exits ARGS...")
	}
	if args[0] == "start" {
		terminals.set(ts, startTerminal(ts, args[1:]))
		return
	}
	t := terminals.of(ts)
	switch args[0] {
	case "see":
		t.see(ts, regexp.MustCompile(args[1]))
	case "type":
		for _, line := range args[1:] {
			_, err := t.keyboard.WriteString(strings.NewReplacer("^C\n", "\x03", "^D\n", "\x04").Replace(line + "\n"))
			ts.Check(err)
		}
	case "exits":
		defer time.AfterFunc(time.Minute, func() { _ = t.program.Process.Kill() }).Stop()
		_ = t.program.Wait()
		<-t.closed
		_, _ = ts.Stdout().Write([]byte(strings.ReplaceAll(string(t.screen), "\r\n", "\n")))
		if code := t.program.ProcessState.ExitCode(); strconv.Itoa(code) != args[1] {
			ts.Fatalf("exit code %d, want %s", code, args[1])
		}
	default:
		ts.Fatalf("tty has no verb %q", args[0])
	}
}

func startTerminal(ts *testscript.TestScript, args []string) *terminal {
	t := &terminal{program: commandIn(ts, "env", args...), closed: make(chan struct{})}
	t.program.Env = append(t.program.Env, "TERM=xterm")
	var err error
	t.keyboard, err = pty.StartWithSize(t.program, &pty.Winsize{Rows: 24, Cols: 80})
	ts.Check(err)
	ts.Defer(func() {
		_ = t.program.Process.Kill()
		_ = t.keyboard.Close()
	})
	go func() {
		defer close(t.closed)
		for buffer := make([]byte, 4096); ; {
			n, err := t.keyboard.Read(buffer)
			t.mu.Lock()
			t.screen = append(t.screen, buffer[:n]...)
			t.mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	return t
}

func (t *terminal) see(ts *testscript.TestScript, pattern *regexp.Regexp) {
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(5 * time.Millisecond) {
		t.mu.Lock()
		unseen := string(t.screen[t.seen:])
		t.mu.Unlock()
		if match := pattern.FindStringIndex(unseen); match != nil {
			t.seen += match[1]
			return
		}
		if time.Now().After(deadline) {
			ts.Fatalf("the terminal never showed %s, only:\n%s", pattern, unseen)
		}
	}
}
