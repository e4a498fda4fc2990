package doctor

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve/entry"
)

const (
	reasonRateLimited = "the server limits the rate of requests"
	// optionalReplyTime is how long a probe waits for a reply on which no verdict depends.
	optionalReplyTime = time.Second
)

// mistake is something wrong that a client may send, and a server must survive.
type mistake struct {
	check, what, fix string
	request          conn.Request
	text             string // sent in place of a request
}

// mistakes lists what is tried, those of one check together.
func (e *exam) mistakes() []mistake {
	all := []mistake{{check: probeMethod, what: "an unknown method", fix: "answer it with the error -32601", request: conn.Request{Method: "mcpbus/no-such-method"}}}
	if e.info.Declares(conn.Tools.Capability...) {
		all = append(all, mistake{check: probeTool, what: "a tool name that it doesn't list", fix: "answer it with the error -32602",
			request: conn.Request{Method: wire.MethodCallTool, Params: rawjson.Value(`{"name":"mcpbus_no_such_tool","arguments":{}}`)}})
	}
	for _, list := range [...]conn.ListKind{conn.Tools, conn.Resources, conn.Prompts} {
		if e.info.Declares(list.Capability...) {
			all = append(all, mistake{check: probeCursor, what: "a bad cursor in " + list.Method, fix: "answer it with the error -32602",
				request: conn.Request{Method: list.Method, Params: rawjson.Value(`{"cursor":"mcpbus-no-such-cursor"}`)}})
		}
	}
	return append(all,
		mistake{check: probeMalformed, what: "a request whose params have the wrong type", fix: "answer it with the error -32602, and read on",
			text: `{"jsonrpc":"2.0","id":"mcpbus-probe","method":"tools/list","params":7}`},
		mistake{check: probeMalformed, what: "a message that is not JSON", fix: "answer it with the error -32700, and read on", text: `{not json}`})
}

// probeSurvival makes each mistake, and sees whether the server still answers. After one that it doesn't survive, it
// connects anew.
func (e *exam) probeSurvival(ctx context.Context) {
	mistakes := e.mistakes()
	e.omit(probeTool, probeCursor) // unless they are among the mistakes
	survived := map[string][]string{}
	var c *client
	for i, m := range mistakes {
		if c == nil {
			c = e.newClient(e.info.ProtocolVersion)
			defer c.close()
			if err := c.open(ctx); err != nil {
				c.close()
				e.giveUpOn(ctx, mistakes[i:], err)
				break
			}
		}
		reaction, alive := e.try(ctx, c, m)
		if !alive {
			c.close()
			c = nil
		}
		survived[m.check] = append(survived[m.check], m.what+": "+reaction)
	}
	for name, reactions := range survived {
		switch {
		case e.noted(name):
		case len(reactions) == 1:
			e.pass(name, "it survives %s", reactions[0])
		default:
			e.pass(name, "it survives each of these").detail(reactions...)
		}
	}
}

// giveUpOn skips the mistakes that are left, because a connection for them failed.
func (e *exam) giveUpOn(ctx context.Context, left []mistake, err error) {
	if e.entry.Type == entry.Stdio && timedOut(err) {
		e.checkFlushing(ctx)
	}
	for _, m := range left {
		if !e.noted(m.check) {
			e.add(m.check, Skip, "a further connection failed: %s", e.failure(err).Message)
		}
	}
}

// try makes one mistake and reports any fault. It returns the server's reaction, and whether the client is still served.
func (e *exam) try(ctx context.Context, c *client, m mistake) (reaction string, alive bool) {
	result, answer := c.make(ctx, m)
	err := c.stillServed(ctx)
	switch {
	case rateLimited(err):
		e.add(m.check, Skip, reasonRateLimited)
	case err != nil:
		e.reportLoss(ctx, m, e.failure(err))
		return "it ends that connection, and serves the next", false
	case timedOut(answer) && (m.check == probeTool || m.check == probeCursor):
		e.warn(m.check, "it never answers %s, so a client waits until its timeout", m.what).fix("%s", m.fix)
	case answer != nil && fault.From(answer).HTTPStatus >= http.StatusInternalServerError:
		e.warn(m.check, "it fails with HTTP %d on %s, which is the client's mistake", fault.From(answer).HTTPStatus, m.what).fix("%s", m.fix)
	case m.check == probeTool && answer == nil && !rawjson.IsTrue(rawjson.Get(result, "isError")):
		e.warn(m.check, "it reports success for %s", m.what).detail(e.clip(string(result))).fix("%s", m.fix)
	}
	return m.reaction(result, answer), true
}

// make sends a mistake, and returns the answer if there is one to wait for.
func (c *client) make(ctx context.Context, m mistake) (rawjson.Value, error) {
	limit := c.patience
	if m.check == probeMethod || m.check == probeMalformed {
		limit = min(limit, optionalReplyTime)
	}
	ctx, stop := within(ctx, limit)
	defer stop()
	if m.text != "" {
		return nil, c.held.SendText(ctx, m.text)
	}
	return c.held.Do(ctx, m.request)
}

func (m mistake) reaction(result rawjson.Value, answer error) string {
	switch {
	case conn.RPCCode(answer) != 0:
		return fmt.Sprintf("error %d", conn.RPCCode(answer))
	case answer != nil && fault.From(answer).HTTPStatus != 0:
		return fmt.Sprintf("HTTP %d", fault.From(answer).HTTPStatus)
	case answer != nil:
		return "no reply"
	case m.text != "":
		return "it reads on"
	case rawjson.IsTrue(rawjson.Get(result, "isError")):
		return "a result with isError"
	}
	return "a result"
}

// reportLoss judges a connection that was no longer served after a mistake.
func (e *exam) reportLoss(ctx context.Context, m mistake, loss *fault.Error) {
	status, message := Fail, "it crashes on %s"
	switch {
	case loss.Kind == fault.Timeout:
		message = "it answers nothing more after %s"
	case e.entry.Remote() && e.servesNewClient(ctx):
		if m.check == probeMalformed {
			return
		}
		status, message = Warn, "it ends the connection on %s"
	case e.entry.Type == entry.Stdio && m.check == probeMalformed && !hasStackTrace(loss.Stderr):
		// The Go SDK does so on purpose, and no sound client sends such a line.
		status, message = Warn, "it exits on %s"
	}
	e.add(m.check, status, message, m.what).detail(loss.Message).detail(lastLines(loss.Stderr, tailLines)...).fix("%s", m.fix)
}

func (e *exam) servesNewClient(ctx context.Context) bool {
	c := e.newClient(e.info.ProtocolVersion)
	defer c.close()
	return c.open(ctx) == nil
}

// hasStackTrace reports whether stderr shows an uncaught error of Python, Node, the JVM, .NET, Go or Rust.
func hasStackTrace(stderr string) bool {
	return regexp.MustCompile(`Traceback \(most recent|File ".*", line \d|(?m:^\s+at \S)|goroutine \d+ .*\[|panicked at`).MatchString(stderr)
}
