package wire

import (
	"bytes"
	"io"
	"strings"
	"testing"
)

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

// watchedReader calls before ahead of each Read.
type watchedReader struct {
	io.Reader
	before func()
}
