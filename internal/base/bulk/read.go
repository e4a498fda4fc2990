package bulk

import (
	"bytes"
	"errors"
	"io"
)

// ErrTooLarge is the error for input past a reader's limit.
var ErrTooLarge = errors.New("message too large")

// ReadAll reads up to limit bytes, in little more memory than they take.
func ReadAll(input io.Reader, limit int) ([]byte, error) {
	const largestRead = 64 << 10
	var message Spool
	defer message.Reset()
	for part := make([]byte, bytes.MinRead); ; {
		n, err := input.Read(part)
		if message.Len()+n > limit {
			return nil, ErrTooLarge
		}
		message.Add(part[:n])
		switch {
		case err == io.EOF: // a wrapped EOF is a failure
			return message.Take(), nil
		case err != nil:
			return nil, err
		case n == len(part) && n < largestRead:
			part = make([]byte, 2*n)
		}
	}
}
