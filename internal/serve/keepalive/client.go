package keepalive

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net"
	"strconv"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

// keeperSlack is how much longer than its own limit a command waits for a keeper, whose error says more.
const keeperSlack = 2 * time.Second

// Dialer returns a socket to a keeper, on which it has sent the first line, or nil if there is no keeper.
type Dialer func(ctx context.Context, firstLine []byte) (net.Conn, error)

// Attach returns the conn.Options.Attach by which one session reaches a kept-alive server.
func Attach(target *resolve.Target, identity Identity, orders Orders, dial Dialer) func(context.Context, conn.Receiver) (*conn.Attachment, error) {
	inherited := false
	return func(ctx context.Context, session conn.Receiver) (_ *conn.Attachment, err error) {
		options := session.Options()
		defer func() {
			if failure, ok := errors.AsType[*fault.Error](err); ok && failure.Code == codeStateLost && failure.Hint() == "" && options.Command != nil {
				failure.WithHint("to go on without that state, run: %s", options.Command("server restart"))
			}
		}()
		ctx, stop := context.WithTimeoutCause(ctx, options.ConnectTimeout+keeperSlack, fault.New(fault.Timeout, fault.CodeConnectTimeout,
			"the process that keeps it alive has not answered within %s (--connect-timeout)", options.ConnectTimeout).
			WithHint("end it with 'mcpbus server stop'"))
		defer stop()
		socket, err := dial(ctx, hello{identity, int64(options.ConnectTimeout), options.LogLevel, options.Observe != nil, options.FreshLists, orders}.line())
		if err == nil && socket == nil && inherited {
			err = fault.New(fault.Unreachable, fault.CodeConnectionLost,
				"it is no longer kept alive, and this command went by the -H, -e, --root or --cert of server start").
				WithHint("run that 'mcpbus server start' again")
		}
		if err != nil || socket == nil {
			return nil, err
		}
		c := &client{session: session, socket: socket, lines: wire.NewLineReader(socket, options.MaxMessageBytes), tails: make(chan string, 1)}
		w, err := c.awaitWelcome(ctx)
		if err != nil {
			_ = socket.Close()
			return nil, err
		}
		// If the command connects again, it must not fall back to a server without the inherited flags.
		inherited, identity = inherited || w.Identity != identity, w.Identity
		orders = Orders{}
		target.Learn(w.Secrets...)
		return &conn.Attachment{
			Info: conn.Info{Transport: w.Transport, ProtocolVersion: w.Version, Modern: w.Modern, Result: w.Result, ServerInfo: w.ServerInfo},
			Read: c.read, Conn: socket, Broken: errGone(), Stderr: c.stderr,
			DecodeFailure: func(reply wire.Message, _ string) *fault.Error { return conn.DecodeFailure(failureMember, reply) },
		}, nil
	}
}

func (h hello) line() []byte { return append(controlLine(methodHello, h), '\n') }

const startAgainHint = "start it again with 'mcpbus server start', or in a session with 'mcpbus server restart'"

func errGone() error {
	return fault.New(fault.Unreachable, fault.CodeConnectionLost, "the process that kept it alive has gone").
		WithHint(startAgainHint)
}

// client is a command's end of the socket.
type client struct {
	session conn.Receiver
	socket  net.Conn
	lines   *wire.LineReader
	early   [][]byte // what the server announced before the welcome
	tails   chan string
}

func (c *client) awaitWelcome(ctx context.Context) (w welcome, err error) {
	defer context.AfterFunc(ctx, func() { _ = c.socket.Close() })()
	for {
		line, err := c.lines.Next()
		if err != nil {
			return w, cmp.Or(context.Cause(ctx), errGone())
		}
		switch method, params := parseControl(line); method {
		case "":
			c.early = append(c.early, line)
		case methodWelcome:
			return w, rawjson.Unmarshal(params, &w)
		case methodLost:
			return w, fault.Decode(params)
		default:
			c.notified(method, params)
		}
	}
}

// read returns the next message of the server's.
func (c *client) read() ([]byte, error) {
	if len(c.early) > 0 {
		line := c.early[0]
		c.early = c.early[1:]
		return line, nil
	}
	for {
		line, err := c.lines.Next()
		method, params := parseControl(line)
		switch method {
		case "":
			return line, err
		case methodLarge:
			if err := c.readLarge(params); err != nil {
				return nil, err
			}
		default:
			c.notified(method, params)
		}
	}
}

// readLarge takes a result that the keeper has validated and encoded, without reading through it again.
// That saves a third of the time of a 20 MB result.
func (c *client) readLarge(size rawjson.Value) error {
	length, _ := strconv.Atoi(string(size))
	line, err := c.lines.NextOfSize(length)
	if err != nil {
		return err
	}
	head, rest, _ := bytes.Cut(line, []byte(`,"result":`))
	_, id, _ := bytes.Cut(head, []byte(`"id":`))
	c.session.Deliver(wire.Message{Text: line, ID: id, Result: bytes.TrimSuffix(rest, []byte("}"))})
	return nil
}

func (c *client) notified(method string, params rawjson.Value) {
	switch text := rawjson.GetString(params, "Text"); method {
	case methodLost:
		c.session.Retire(fault.Decode(params)) // each request in flight still gets its own error
	case methodStderr:
		c.session.Observe(conn.Event{Kind: conn.Stderr, Text: []byte(text)})
	case methodWarning:
		c.session.Warn(fault.Decode(params))
	case methodTail:
		if len(c.tails) == 0 {
			c.tails <- text
		}
	}
}

func (c *client) stderr(ctx context.Context) string {
	if ctx.Err() != nil || c.session.Send(ctx, controlLine(methodWantTail, notice{})) != nil {
		return ""
	}
	select {
	case tail := <-c.tails:
		return tail
	case <-ctx.Done():
		return ""
	}
}
