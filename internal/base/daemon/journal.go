package daemon

import (
	"bytes"
	"context"
	"io"
	"sync"
)

// logBytes is how much of the log's end is kept.
const logBytes = 256 << 10

// journal keeps the end of a log. A reader that falls behind misses lines, and never holds up a writer.
type journal struct {
	mu      sync.Mutex
	text    []byte
	dropped int64         // how much came before text
	grown   chan struct{} // closed by the next write; nil if nobody waits
}

func (j *journal) Write(text []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.text = append(j.text, text...)
	if len(j.text) > 2*logBytes {
		cut := len(j.text) - logBytes
		cut += bytes.IndexByte(j.text[cut:], '\n') + 1
		j.text, j.dropped = bytes.Clone(j.text[cut:]), j.dropped+int64(cut)
	}
	if j.grown != nil {
		close(j.grown)
		j.grown = nil
	}
	return len(text), nil
}

// since returns what is kept from offset on, the offset after it, and a channel that closes when there is more.
func (j *journal) since(offset int64) ([]byte, int64, <-chan struct{}) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.grown == nil {
		j.grown = make(chan struct{})
	}
	return j.text[max(offset-j.dropped, 0):], j.dropped + int64(len(j.text)), j.grown
}

func (j *journal) send(ctx context.Context, reader io.ReadWriter, follow bool) {
	ctx, gone := context.WithCancel(ctx)
	defer gone()
	go func() { _, _ = io.Copy(io.Discard, reader); gone() }()
	for offset := int64(0); ; {
		text, next, grown := j.since(offset)
		if _, err := reader.Write(text); err != nil || !follow {
			return
		}
		select {
		case <-grown:
			offset = next
		case <-ctx.Done():
			return
		}
	}
}
