package trace

import (
	"context"
	"errors"
	"io"
	"math"
	"time"

	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/wire"
)

// Tap runs a server between in and out, changes no byte, records what passes, and returns the server's exit status.
// When ctx ends, so does the server.
func (c *Channel) Tap(ctx context.Context, spec proc.Spec, in io.Reader, out, stderr io.Writer) (int, error) {
	started := make(chan struct{})
	if c.mask != nil {
		spec.Secrets = c.mask.server
	}
	spec.OnStderr = func(line []byte) {
		_, _ = stderr.Write(line)
		<-started
		c.Stderr(line)
	}
	argv := append([]string{spec.Command}, spec.Args...)
	child, err := proc.Start(spec)
	if err != nil {
		// What the host gave the server matters most when it could not even start.
		c.Start(0, argv, spec.Dir, spec.Environ)
		c.Stderr([]byte(err.Error() + "\n"))
		return 0, err
	}
	c.Start(child.PID(), argv, spec.Dir, spec.Environ)
	close(started)
	defer context.AfterFunc(ctx, func() {
		c.Close()
		child.Stop(0)
	})()
	go func() {
		if c.pass(Out, in, child.Stdin) == nil {
			c.Close()
		}
		_ = child.Stdin.Close()
	}()
	if c.pass(In, child.Stdout, out) != nil {
		child.Stop(proc.FlushTime) // the host has gone
	}
	<-child.Exited()
	child.Stop(0)
	status, _ := child.Wait(time.Second)
	c.Exit(status.Code)
	return status.Code, nil
}

// pass copies from one side to the other until the first ends, and returns the error of any write.
func (c *Channel) pass(direction string, from io.Reader, to io.Writer) error {
	relay := &lateCopy{from: from, to: to}
	for lines := wire.NewLineReader(relay, wire.DefaultMaxMessageBytes); ; {
		line, err := lines.Next()
		if errors.Is(err, wire.ErrTooLarge) {
			c.Stray(direction, []byte(tooLong))
			err = lines.SkipRest(math.MaxInt) // it is passed on all the same
		}
		for m, strayErr := range wire.Split(line) {
			if strayErr != nil {
				c.Stray(direction, m.Text)
			} else {
				c.Message(direction, m.Text)
			}
		}
		if err != nil {
			return relay.flush()
		}
	}
}

// lateCopy forwards what it has read only at the next Read. By then its lines are recorded, so a reply can't come
// before its request in the trace.
type lateCopy struct {
	from io.Reader
	to   io.Writer
	held []byte
	err  error
}

func (l *lateCopy) Read(buffer []byte) (int, error) {
	if err := l.flush(); err != nil {
		return 0, err
	}
	n, err := l.from.Read(buffer)
	l.held = append(l.held, buffer[:n]...)
	return n, err
}

func (l *lateCopy) flush() error {
	if len(l.held) > 0 && l.err == nil {
		_, l.err = l.to.Write(l.held)
	}
	l.held = l.held[:0]
	return l.err
}
