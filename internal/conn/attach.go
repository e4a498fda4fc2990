package conn

import (
	"bytes"
	"context"
	"errors"
	"io"
	"time"

	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/wire"
)

// carriedMember holds, in a reply to a command, the whole of the error that its "error" stands for.
const carriedMember = "mcpbusFailure"

// CarryFailure encodes a reply from which an attached session gets err just as it is.
func CarryFailure(id rawjson.Value, err error) []byte { return CarryFailureAs(carriedMember, id, err) }

// CarryFailureAs is CarryFailure for a replay, which is given the member in ReplayVariable.
func CarryFailureAs(member string, id rawjson.Value, err error) []byte {
	return rawjson.With(wire.Failure(id, ErrorObject(err)), rawjson.Field{Name: member, Value: rawjson.Quote(string(fault.Encode(err)))})
}

// ErrorObject returns the server's JSON-RPC error, or for any other failure one whose data is that failure.
func ErrorObject(err error) rawjson.Value {
	failure := fault.From(err)
	if failure.Kind == fault.RPC && failure.RPC.Kind() == '{' {
		return failure.RPC
	}
	const invalidParams, internalError = -32602, -32603
	code := internalError
	if failure.Kind == fault.Usage || failure.Kind == fault.Blocked {
		code = invalidParams
	}
	return rawjson.With(wire.ErrorObject(code, joinHints(failure.Message, failure.Hint)), rawjson.Field{Name: "data", Value: rawjson.MustMarshal(failure)})
}

// failureIn returns the error of a reply.
func (l *link) failureIn(m wire.Message) *fault.Error {
	if l.attachment != nil {
		if carried := fault.Decode(rawjson.Text(rawjson.Get(m.Text, carriedMember))); carried != nil {
			return carried
		}
	}
	if l.replayMember != "" {
		if carried := fault.Decode(rawjson.Text(rawjson.Get(m.Text, l.replayMember))); carried != nil && replayable(carried) {
			return l.replayed(carried, l.callWithID(m.ID))
		}
	}
	return RPCFailure(m.Error)
}

// Welcome connects, if need be and within a greeting's limit, and returns the answer and the Connection that it holds for.
func (s *Session) Welcome(ctx context.Context, greeting Greeting) (*Welcome, context.Context, error) {
	ctx, stop := withConnectLimit(ctx, greeting.ConnectTimeout)
	defer stop()
	s.warned.Clear() // each command is told once
	l, err := s.link(ctx, false)
	if err != nil {
		return nil, nil, err
	}
	return &Welcome{l.info.Transport, l.info.ProtocolVersion, l.info.Modern, l.info.Result, l.info.ServerInfo, s.Secrets(), nil}, l.usable, nil
}

// attachment is a link's state with the process that keeps its server alive.
type attachment struct {
	welcome chan *Welcome
	tails   chan string
}

// keeperSlack is how much longer than its own limit a command waits for that process, whose error says more.
const keeperSlack = 2 * time.Second

// attach returns a link over the stream of Options.Attach, or nil if there is none.
func (s *Session) attach(ctx context.Context) (*link, error) {
	if s.options.Attach == nil {
		return nil, nil
	}
	ctx, stop := context.WithTimeoutCause(ctx, s.options.ConnectTimeout+keeperSlack,
		fault.New(fault.Timeout, codeConnectTimeout, "the process that keeps it alive has not answered within %s (--connect-timeout)", s.options.ConnectTimeout).
			WithHint("end it with 'mcpbus server stop'"))
	defer stop()
	greeting := &Greeting{s.options.Identity, s.options.ConnectTimeout, s.options.LogLevel, s.options.Observe != nil, s.options.FreshLists}
	if s.inherited != nil { // a command that connects anew goes on as who it was
		greeting.Identity = s.inherited
	}
	socket, err := s.options.Attach(ctx, append(Aside{Greeting: greeting}.Line(), '\n'))
	if err != nil {
		return nil, s.describe(nil, err, phaseStart, fault.NotSent)
	}
	switch {
	case socket == nil && s.inherited == nil:
		return nil, nil
	case socket == nil:
		return nil, s.describe(nil, fault.New(fault.Unreachable, codeConnectionLost, "it is no longer kept alive, and this command went by the -H, -e, --root or --cert of server start").
			WithHint("run that 'mcpbus server start' again"), phaseStart, fault.NotSent)
	}
	l, err := s.newLink(s.entry.Type)
	if err != nil {
		_ = socket.Close()
		return nil, err
	}
	l.info.Attached, l.attachment = true, &attachment{welcome: make(chan *Welcome, 1), tails: make(chan string, 1)}
	l.openSocket(socket)
	select {
	case welcome := <-l.attachment.welcome:
		l.settleWelcome(welcome)
		return l, nil
	case <-l.usable.Done():
		err = context.Cause(l.usable)
	case <-ctx.Done():
		err = context.Cause(ctx)
	}
	l.lose(err)
	l.close()
	return nil, s.describe(nil, err, phaseStart, fault.NotSent)
}

func (l *link) settleWelcome(welcome *Welcome) {
	l.info.Transport, l.info.Modern = welcome.Transport, welcome.Modern
	l.settle(welcome.Result, welcome.Version, welcome.ServerInfo)
	if welcome.Inherited != nil {
		l.session.inherited = welcome.Inherited
	}
	l.session.target.Learn(welcome.Secrets...)
}

func (l *link) openSocket(socket io.ReadWriteCloser) {
	lines := wire.NewLineReader(socket, l.session.options.MaxMessageBytes)
	l.openStream(streamEnds{
		read: func() ([]byte, error) {
			for {
				line, err := lines.Next()
				aside, isAside := ParseAside(line)
				if !isAside {
					return line, err
				}
				if aside.Large == 0 {
					l.receiveAside(aside)
				} else if line, err = lines.Known(aside.Large); err == nil {
					l.receiveLarge(line)
				} else {
					return nil, err
				}
			}
		},
		write: socket,
		explain: func(err error) error {
			if cause := context.Cause(l.usable); cause != nil && !errors.Is(cause, context.Canceled) {
				return cause
			}
			return fault.New(fault.Unreachable, codeConnectionLost, "the process that kept it alive has gone").
				WithHint("start it again with 'mcpbus server start'")
		},
		hangUp: func() { _ = socket.Close() },
	})
}

// receiveLarge takes a reply without reading through it, since it was validated where it entered that process.
func (l *link) receiveLarge(line []byte) {
	head, rest, _ := bytes.Cut(line, []byte(`,"result":`))
	_, id, _ := bytes.Cut(head, []byte(`"id":`))
	l.session.observe(Event{Kind: Received, Text: line})
	l.receiveReply(wire.Message{Text: line, ID: id, Result: bytes.TrimSuffix(rest, []byte("}"))}, nil)
}

func (l *link) receiveAside(aside *Aside) {
	s := l.session
	switch {
	case aside.Welcome != nil:
		l.attachment.welcome <- aside.Welcome
	case aside.Lost != nil:
		// Each request in flight still gets its own error.
		l.retire(fault.Decode(aside.Lost))
	case aside.Stderr != nil:
		s.observe(Event{Kind: Stderr, Text: aside.Stderr})
	case aside.Tail != nil && len(l.attachment.tails) == 0:
		l.attachment.tails <- *aside.Tail
	case len(aside.Warning) == 2:
		if _, repeated := s.warned.LoadOrStore(aside.Warning[0], true); !repeated && s.options.Warn != nil {
			s.options.Warn(aside.Warning[0], aside.Warning[1])
		}
	}
}

// stderr returns the end of what the server has written there, not yet masked.
func (l *link) stderr() string {
	if l.child != nil {
		return l.child.Stderr()
	}
	if l.attachment == nil || l.alive.Err() != nil {
		return ""
	}
	ctx, stop := context.WithTimeout(l.alive, farewellTime)
	defer stop()
	_ = l.carrier.send(ctx, outgoing{text: Aside{WantTail: true}.Line()})
	select {
	case tail := <-l.attachment.tails:
		return tail
	case <-ctx.Done():
		return ""
	}
}
