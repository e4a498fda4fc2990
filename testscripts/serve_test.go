package testscripts

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
)

func init() { commands["host"] = hostCommand }

// host is a client of mcpbus serve that a script drives message by message.
type host struct {
	process *exec.Cmd
	stdin   io.WriteCloser
	lines   chan string
	unread  []string
	meta    string // of each request
	lastID  int
}

var hosts perScript[host]

// hostCommand is the verb. What it waits for becomes stdout, and any requestState in that becomes $STATE.
//
//	host legacy|modern CAPABILITIES ARGS...   start mcpbus serve, with its stderr in serve.err
//	host send METHOD [PARAMS]                 send a request, whose id becomes $ID
//	host ask METHOD [PARAMS]                  the same, and wait for the reply
//	host say LINE                             send a line as it is
//	host await PATTERN                        wait for a line that nothing has waited for
//	host end                                  close stdin, and require exit code 0
func hostCommand(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) == 0 {
		ts.Fatalf("usage: host VERB ARGS...")
	}
	if args[0] == "legacy" || args[0] == "modern" {
		hosts.set(ts, startHost(ts, args[0], args[1], args[2:]))
		return
	}
	h := hosts.of(ts)
	switch args[0] {
	case "send", "ask":
		h.send(ts, args[1], strings.Join(args[2:], ""))
		if args[0] == "ask" {
			h.awaitReply(ts)
		}
	case "say":
		_, err := fmt.Fprintln(h.stdin, args[1])
		ts.Check(err)
	case "await":
		h.await(ts, args[1])
	case "end":
		ts.Check(h.stdin.Close())
		for line := range h.lines {
			h.unread = append(h.unread, line)
		}
		_, _ = fmt.Fprint(ts.Stdout(), strings.Join(h.unread, ""))
		ts.Check(h.process.Wait())
	default:
		ts.Fatalf("host has no verb %q", args[0])
	}
}

func startHost(ts *testscript.TestScript, era, capabilities string, args []string) *host {
	h := &host{process: commandIn(ts, "mcpbus", append([]string{"serve"}, args...)...), lines: make(chan string, 1<<10)}
	stderr, err := os.Create(ts.MkAbs("serve.err"))
	ts.Check(err)
	defer stderr.Close()
	h.process.Stderr = stderr
	h.stdin, err = h.process.StdinPipe()
	ts.Check(err)
	stdout, err := h.process.StdoutPipe()
	ts.Check(err)
	ts.Check(h.process.Start())
	ts.Defer(func() { _, _ = h.process.Process.Kill(), h.process.Wait() })
	go func() {
		defer close(h.lines)
		for lines := bufio.NewReader(stdout); ; {
			line, err := lines.ReadString('\n')
			if err != nil {
				return
			}
			h.lines <- line
		}
	}()
	if era == "modern" {
		h.meta = `,"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":` + capabilities
		h.send(ts, "server/discover", "")
	} else {
		h.send(ts, "initialize", `{"protocolVersion":"2025-06-18","clientInfo":{"name":"host","version":"1"},"capabilities":`+capabilities+`}`)
	}
	h.awaitReply(ts)
	return h
}

func (h *host) send(ts *testscript.TestScript, method, params string) {
	h.lastID++
	id := fmt.Sprintf(`"h%d"`, h.lastID)
	ts.Setenv("ID", id)
	if params != "" {
		params = "," + params[1:len(params)-1]
	}
	_, err := fmt.Fprintf(h.stdin, `{"jsonrpc":"2.0","id":%s,"method":%q,"params":{"_meta":{"progressToken":%[1]s%[3]s}%[4]s}}`+"\n", id, method, h.meta, params)
	ts.Check(err)
}

func (h *host) awaitReply(ts *testscript.TestScript) {
	h.await(ts, `^{"jsonrpc":"2.0","id":`+ts.Getenv("ID"))
}

func (h *host) await(ts *testscript.TestScript, pattern string) {
	matches := regexp.MustCompile(pattern).MatchString
	for deadline := time.After(time.Minute); !slices.ContainsFunc(h.unread, matches); {
		select {
		case line, more := <-h.lines:
			h.unread = append(h.unread, line)
			if more {
				continue
			}
		case <-deadline:
		}
		ts.Fatalf("nothing matched %s in:\n%s\nstderr:\n%s", pattern, strings.Join(h.unread, ""), ts.ReadFile("serve.err"))
	}
	at := slices.IndexFunc(h.unread, matches)
	var reply struct {
		Result struct {
			State string `json:"requestState"`
		} `json:"result"`
	}
	ts.Check(json.Unmarshal([]byte(h.unread[at]), &reply))
	ts.Setenv("STATE", reply.Result.State)
	_, _ = fmt.Fprint(ts.Stdout(), h.unread[at])
	h.unread = slices.Delete(h.unread, at, at+1)
}
