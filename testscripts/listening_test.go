package testscripts

import (
	"bufio"
	"io"
	"net"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["listening"], commands["shutdown"] = listening, shutdown }

// shutdown ends a server that listening started, and waits until its port is closed: shutdown VAR
func shutdown(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) != 1 {
		ts.Fatalf("usage: shutdown VAR")
	}
	ts.Check(ts.Exec("kill", ts.Getenv(args[0]+"_PID")))
	address, err := url.Parse(ts.Getenv(args[0]))
	ts.Check(err)
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		socket, err := net.Dial("tcp", address.Host)
		if err != nil {
			return
		}
		_ = socket.Close()
	}
	ts.Fatalf("%s is still open", address.Host)
}

// listening starts a server that takes a free loopback port and prints its URL as its first line:
//
//	listening VAR [KEY=VALUE...] PROGRAM ARGS...
//
// It sets $VAR to the URL and $VAR_PID to the process id. The server ends with the script.
func listening(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) < 2 {
		ts.Fatalf("usage: listening VAR [KEY=VALUE...] PROGRAM ARGS...")
	}
	server := commandIn(ts, "env", args[1:]...)
	var stderr strings.Builder
	server.Stderr, server.WaitDelay = &stderr, time.Second
	stdout, err := server.StdoutPipe()
	ts.Check(err)
	ts.Check(server.Start())
	ts.Defer(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		if stderr.Len() > 0 {
			ts.Logf("[stderr of $%s]\n%s", args[0], &stderr)
		}
	})

	defer time.AfterFunc(time.Minute, func() { _ = server.Process.Kill() }).Stop()
	url, err := bufio.NewReader(stdout).ReadString('\n')
	if err != nil || !strings.Contains(url, "://127.0.0.1:") {
		ts.Fatalf("the server printed %q, want a loopback URL on a line", url)
	}
	go func() { _, _ = io.Copy(io.Discard, stdout) }()
	ts.Setenv(args[0], strings.TrimSpace(url))
	ts.Setenv(args[0]+"_PID", strconv.Itoa(server.Process.Pid))
}
