package wire

import (
	"bytes"
	"context"
	"io"
	"slices"
	"sync"

	"mcpbus/internal/base/rawjson"
)

// outboxHighWater is how much may wait for a slow reader before senders wait too.
const outboxHighWater = 1 << 20

// Outbox writes messages as lines from a goroutine of its own. A peer that doesn't read can't block a sender
// past its context, and messages that queue up share one write.
type Outbox struct {
	out io.Writer

	mu      sync.Mutex
	ahead   [][]byte // of queued: the parts of one large reply, which is not copied
	queued  []byte
	spare   []byte
	idle    chan struct{} // non-nil while the writer runs; closed when it has written everything
	failure error
}

// NewOutbox returns an Outbox that gives out whole lines in each write, but for those of SendKept and SendResult.
func NewOutbox(out io.Writer) *Outbox { return &Outbox{out: out} }

// Send queues a message. An error means that it was not queued.
func (o *Outbox) Send(ctx context.Context, message []byte) error {
	return o.send(ctx, nil, nil, message)
}

// SendKept is Send of a message that won't change. A large one is written from where it is, and so not in one piece.
func (o *Outbox) SendKept(ctx context.Context, message []byte) error {
	if len(message) <= outboxHighWater {
		return o.Send(ctx, message)
	}
	return o.send(ctx, nil, message, nil)
}

// SendResult is Send of a Result. A large one is written from where it is, and so not in one piece.
// Right before that goes the line that beforeLarge, if not nil, makes of the message's size.
func (o *Outbox) SendResult(ctx context.Context, id, result rawjson.Value, beforeLarge func(size int) []byte) error {
	if len(result) <= outboxHighWater || bytes.IndexByte(result, '\n') >= 0 || bytes.IndexByte(result, '\r') >= 0 {
		return o.Send(ctx, Result(id, result))
	}
	frame := Result(id, nil)
	head, tail := frame[:len(frame)-1], frame[len(frame)-1:]
	if beforeLarge != nil {
		head = slices.Concat(beforeLarge(len(frame)+len(result)), []byte("\n"), head)
	}
	return o.send(ctx, head, result, tail)
}

func (o *Outbox) send(ctx context.Context, head, large, message []byte) error {
	o.mu.Lock()
	for o.ahead != nil || len(o.queued) > outboxHighWater {
		o.mu.Unlock()
		if err := o.Flush(ctx); err != nil {
			return err
		}
		o.mu.Lock()
	}
	defer o.mu.Unlock()
	if o.failure != nil {
		return o.failure
	}
	if large != nil {
		o.ahead, o.queued = [][]byte{append(o.queued, head...), large}, nil
	}
	o.queued = append(append(o.queued, message...), '\n')
	if o.idle == nil {
		o.idle = make(chan struct{})
		go o.write()
	}
	return nil
}

// Flush waits until everything queued is written, and returns the first write error.
func (o *Outbox) Flush(ctx context.Context) error {
	o.mu.Lock()
	idle := o.idle
	o.mu.Unlock()
	if idle != nil {
		select {
		case <-idle:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.failure
}

// Idle reports whether nothing waits to be written.
func (o *Outbox) Idle() bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.idle == nil
}

func (o *Outbox) write() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for len(o.queued) > 0 && o.failure == nil {
		ahead, lines := o.ahead, o.queued
		o.ahead, o.queued, o.spare = nil, o.spare, nil
		o.mu.Unlock()
		var err error
		for i := 0; i < len(ahead) && err == nil; i++ {
			_, err = o.out.Write(ahead[i])
		}
		if err == nil {
			_, err = o.out.Write(lines)
		}
		o.mu.Lock()
		o.failure = err
		if cap(lines) <= outboxHighWater {
			o.spare = lines[:0]
		}
	}
	o.ahead, o.queued = nil, nil
	close(o.idle)
	o.idle = nil
}
