package wire

import (
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"
)

func TestMessagesOfEverySizeAreReadWhole(t *testing.T) {
	text := bytes.Repeat([]byte("0123456"), 5<<20)
	for _, size := range []int{1, bufferSize, bufferSize + 1, len(text)} {
		if got, err := ReadAll(bytes.NewReader(text[:size]), size); !bytes.Equal(got, text[:size]) {
			t.Errorf("%d bytes gave %d, %v", size, len(got), err)
		}
		if _, err := ReadAll(bytes.NewReader(text[:size]), size-1); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%d bytes passed the limit: %v", size, err)
		}
	}
}

// watchedReader calls before ahead of each Read.
type watchedReader struct {
	io.Reader
	before func()
}

func (r watchedReader) Read(dst []byte) (int, error) {
	r.before()
	return r.Reader.Read(dst)
}

func TestPendingIsTheLineSoFar(t *testing.T) {
	unended := bytes.Repeat([]byte("0123456"), 100_000)
	var lines *LineReader
	var pending []byte
	lines = NewLineReader(io.MultiReader(strings.NewReader("first\n"), bytes.NewReader(unended),
		watchedReader{strings.NewReader(""), func() { pending = lines.Pending() }}), len(unended))
	_, _ = lines.Next()
	if last, err := lines.Next(); !bytes.Equal(last, unended) || !bytes.Equal(pending, unended) {
		t.Errorf("%d bytes were pending, and the line has %d: %v", len(pending), len(last), err)
	}
}
