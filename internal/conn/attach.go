package conn

import (
	"context"
	"errors"
	"io"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/wire"
)

// Attachment is a connection that someone else has opened, as a stream of messages after the handshake.
type Attachment struct {
	Info Info                   // with Transport, ProtocolVersion, Modern, Result and ServerInfo
	Read func() ([]byte, error) // returns the next message
	Conn io.WriteCloser         // takes messages as lines
	// Broken is the error for a Conn that has ended.
	Broken error
	// Stderr returns the end of the server's stderr, not yet masked. It may be nil.
	Stderr func(context.Context) string
	// DecodeFailure takes the place of Options.DecodeFailure.
	DecodeFailure func(reply wire.Message, phase string) *fault.Error
}

// Receiver is the session that an Attachment is for. It takes what comes beside the messages.
type Receiver struct{ link *link }

// Options returns the session's options.
func (r Receiver) Options() Options { return r.link.session.options }

// Observe passes an event to Options.Observe.
func (r Receiver) Observe(event Event) { r.link.session.observe(event) }

// Warn passes a warning to Options.Warn, once for each code.
func (r Receiver) Warn(warning *fault.Error) { r.link.session.warnOnce(warning) }

// Deliver takes a reply that is known to be valid, in place of returning it from Read.
func (r Receiver) Deliver(reply wire.Message) {
	r.Observe(Event{Kind: Received, Text: reply.Text})
	r.link.receiveReply(reply, nil)
}

// Send queues a line between the session's own messages, so that it can't land inside a large one.
func (r Receiver) Send(ctx context.Context, line []byte) error {
	return r.link.transport.send(ctx, outgoing{text: line})
}

// Retire ends the attachment once the requests in flight have their replies.
func (r Receiver) Retire(cause error) { r.link.retire(cause) }

// attach returns a link over the connection of Options.Attach, or nil if there is none.
func (s *Session) attach(ctx context.Context) (*link, error) {
	if s.options.Attach == nil {
		return nil, nil
	}
	l, err := s.newLink(s.entry.Type)
	if err != nil {
		return nil, err
	}
	attached, err := s.options.Attach(ctx, Receiver{l})
	if err != nil {
		return nil, s.completeError(nil, err, fault.PhaseStart, fault.NotSent)
	}
	if attached == nil {
		return nil, nil
	}
	l.info.Attached, l.info.Transport, l.info.Modern = true, attached.Info.Transport, attached.Info.Modern
	l.decodeFailure = attached.DecodeFailure
	if attached.Stderr != nil {
		l.stderrTail = func() string {
			ctx, stop := context.WithTimeout(l.alive, closingTime)
			defer stop()
			return attached.Stderr(ctx)
		}
	}
	l.openStream(streamEnds{
		read:  attached.Read,
		write: attached.Conn,
		explain: func(error) error {
			if cause := context.Cause(l.usable); cause != nil && !errors.Is(cause, context.Canceled) {
				return cause
			}
			return attached.Broken
		},
		hangUp: func() { _ = attached.Conn.Close() },
	})
	l.settle(attached.Info.Result, attached.Info.ProtocolVersion, attached.Info.ServerInfo)
	return l, nil
}

// Lend connects within a time limit, if need be, for another process to attach to. It returns what the server said
// and the Connection that this holds for. Warnings that were given before are given again, for the newcomer.
func (s *Session) Lend(ctx context.Context, limit time.Duration) (Info, context.Context, error) {
	ctx, stop := s.limitConnecting(ctx, limit)
	defer stop()
	s.warned.Clear()
	l, err := s.link(ctx, false)
	if err != nil {
		return Info{}, nil, err
	}
	return l.info, l.usable, nil
}
