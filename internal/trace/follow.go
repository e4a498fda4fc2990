package trace

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"time"

	"mcpbus/internal/base/disk"
)

const (
	followInterval = 50 * time.Millisecond
	// headBytes reaches past the time of a trace's first line, which tells one recording from the next.
	headBytes = 64
)

// follower reads a file that is still being written.
type follower struct {
	ctx    context.Context
	path   string
	offset int64
	head   []byte
}

// Follow returns a reader of a trace that waits for more until ctx ends, and also for the file to appear.
// When another recording replaces the file, it goes on with the start of that.
func Follow(ctx context.Context, path string) io.Reader { return &follower{ctx: ctx, path: path} }

func (f *follower) Read(p []byte) (int, error) {
	for f.ctx.Err() == nil {
		n, err := f.readNew(p)
		if n > 0 {
			return n, nil
		}
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, os.ErrNotExist) {
			return 0, err
		}
		time.Sleep(followInterval)
	}
	return 0, io.EOF
}

func (f *follower) readNew(p []byte) (int, error) {
	file, err := disk.Open(f.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	head := make([]byte, headBytes)
	n, _ := file.ReadAt(head, 0) // a short file has a short head, and the next read reports any fault
	if !bytes.HasPrefix(head[:n], f.head) {
		f.offset = 0
	}
	f.head = head[:n]
	n, err = file.ReadAt(p, f.offset)
	f.offset += int64(n)
	return n, err
}
