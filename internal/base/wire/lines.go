package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"mcpbus/internal/base/bulk"
)

// DefaultMaxMessageBytes is the largest message that is read unless the user allows more.
const DefaultMaxMessageBytes = 256 << 20

// ErrTooLarge is the error for a line past the reader's limit.
var ErrTooLarge = bulk.ErrTooLarge

const bufferSize = 64 << 10

// LineReader reads lines of any length up to a limit, in little more memory than they take.
type LineReader struct {
	input *bufio.Reader
	limit int
	line  bulk.Spool
	cut   bool // the last line was refused before its end
}

// NewLineReader returns a reader of lines of at most limit bytes.
func NewLineReader(input io.Reader, limit int) *LineReader {
	return &LineReader{input: bufio.NewReaderSize(input, bufferSize), limit: limit}
}

// Next returns the next line without its ending, in memory that the caller may keep.
// A last line without an ending is returned like any other.
func (r *LineReader) Next() ([]byte, error) {
	defer r.line.Reset()
	for {
		part, err := r.input.ReadSlice('\n')
		if err == nil {
			part = part[:len(part)-1]
		}
		more := errors.Is(err, bufio.ErrBufferFull)
		if r.line.Len()+len(part) > r.limit {
			r.cut = more
			return nil, ErrTooLarge
		}
		r.line.Add(part)
		switch {
		case more:
		case err != nil && r.line.Len() == 0:
			return nil, err
		default:
			return bytes.TrimSuffix(r.line.Take(), []byte("\r")), nil
		}
	}
}

// NextOfSize is Next for a line whose size is known. It is read straight into its place.
func (r *LineReader) NextOfSize(size int) ([]byte, error) {
	if size > r.limit {
		return nil, ErrTooLarge
	}
	line := bulk.Make(size + 1)[:size+1]
	_, err := io.ReadFull(r.input, line)
	return line[:size], err
}

// Pending returns a copy of what has been read of a line that has not ended. It may be called while Next
// waits inside the input's Read, if that Read does the locking.
func (r *LineReader) Pending() []byte {
	buffered, _ := r.input.Peek(r.input.Buffered())
	return append(r.line.Copy(), buffered...)
}

// SkipRest drops what is left of a line that was too large. It gives up after more than most bytes.
func (r *LineReader) SkipRest(most int) (err error) {
	for skipped := 0; r.cut; {
		var part []byte
		part, err = r.input.ReadSlice('\n')
		skipped += len(part)
		if skipped > most {
			return fmt.Errorf("a line has no end within %d MiB past the limit", most>>20)
		}
		r.cut = errors.Is(err, bufio.ErrBufferFull)
	}
	return err
}
