package conn

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/wire"
)

// stream is the transport for everything that is a sequence of lines or frames.
type stream struct {
	link   *link
	outbox *wire.Outbox
	ends   streamEnds
}

// streamEnds are what a kind of stream supplies.
type streamEnds struct {
	read    func() ([]byte, error) // the next frame, which the link keeps
	write   io.Writer              // gets whole lines, unless it is a plain stream
	plain   bool
	explain func(err error) error // says why the stream ended, given a read or write error
	hangUp  func()
}

// flushTime is how long a closing stream waits for its last messages, a cancellation say, to be written.
const flushTime = 200 * time.Millisecond

func (l *link) openStream(ends streamEnds) {
	c := &stream{link: l, ends: ends}
	c.outbox = wire.NewOutbox(c)
	l.setTransport(c)
	go func() {
		for {
			frame, err := ends.read()
			if errors.Is(err, wire.ErrTooLarge) {
				l.fail(l.session.tooLarge())
			} else if err != nil {
				l.fail(ends.explain(err))
			}
			if err != nil {
				l.closeIfSpent()
				return
			}
			l.receive(frame, nil)
		}
	}()
}

// Write passes the outbox's lines on, and ends the link if they can't be written.
func (c *stream) Write(lines []byte) (int, error) {
	n, err := c.ends.write.Write(lines)
	if err != nil {
		// Replies already on their way come first: the reader usually meets the end sooner.
		time.AfterFunc(flushTime, func() { c.link.fail(c.ends.explain(err)) })
	}
	return n, err
}

func (c *stream) send(ctx context.Context, message outgoing) error {
	send := (*wire.Outbox).Send
	if c.ends.plain {
		send = (*wire.Outbox).SendKept
	}
	if send(c.outbox, ctx, message.text) == nil {
		return nil
	}
	select {
	case <-c.link.alive.Done():
		return withDefaultOutcome(context.Cause(c.link.alive), fault.NotSent)
	case <-ctx.Done():
		return withDefaultOutcome(context.Cause(ctx), fault.NotSent)
	}
}

func (c *stream) settle(Info) {}

func (c *stream) traits() traits { return traits{} }

func (c *stream) close() {
	ctx, stop := context.WithTimeout(context.Background(), flushTime)
	defer stop()
	_ = c.outbox.Flush(ctx)
	c.ends.hangUp()
}

// exitTime is how long a child whose pipes have closed gets to exit, so that the error can give its status.
const exitTime = 500 * time.Millisecond

func (l *link) openStdio() error {
	s := l.session
	spec := proc.Spec{Command: s.entry.Command, Args: s.entry.Args, Dir: s.target.Dir(), Environ: s.target.Environ()}
	spec.Environ = append(slices.Clip(spec.Environ), s.options.Environ...)
	announced := make(chan struct{})
	defer close(announced)
	if s.options.Observe != nil {
		spec.Secrets = s.target.Redactor()
		spec.OnStderr = func(line []byte) {
			<-announced
			s.observe(Event{Kind: Stderr, Text: line})
		}
	}
	child, err := proc.Start(spec)
	if err != nil {
		return err
	}
	l.child, l.framing = child, l.newFraming(child.Stdout)
	l.stderrTail = child.Stderr
	s.observe(Event{Kind: Started, PID: child.PID()})
	var noted sync.Once
	noteExit := func() {
		if status, exited := child.Wait(0); exited {
			noted.Do(func() { s.observe(Event{Kind: Exited, ExitStatus: status.Code}) })
		}
	}
	l.openStream(streamEnds{
		read:  l.framing.lines.Next,
		write: child.Stdin,
		plain: true,
		explain: func(err error) error {
			if l.alive.Err() != nil {
				return err
			}
			defer noteExit() // before anyone learns of it, and starts the next child
			return explainExit(child, err)
		},
		hangUp: func() {
			if _, exited := child.Wait(0); !exited {
				s.observe(Event{Kind: Closed})
			}
			l.stopChild()
			noteExit()
		},
	})
	return nil
}

func explainExit(child *proc.Child, pipeErr error) error {
	status, exited := child.Wait(exitTime)
	if !exited {
		pipe := "stdin"
		if errors.Is(pipeErr, io.EOF) {
			pipe = "stdout"
		}
		return fault.New(fault.Unreachable, fault.CodeConnectionLost, "it closed its %s but keeps running", pipe).
			WithHint("check that the command serves MCP on stdio, and not on a port")
	}
	failure := fault.New(fault.Unreachable, fault.CodeServerExited, "it exited with status %d", status.Code)
	if status.Signal != "" {
		failure.Message += " (" + status.Signal + ")"
	}
	failure.ExitStatus = &status.Code
	if child.Stderr() == "" {
		failure.DoctorHint = "it wrote nothing to stderr; 'mcpbus server doctor' looks further"
	}
	return failure
}
