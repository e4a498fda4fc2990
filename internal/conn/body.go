package conn

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"errors"
	"io"
	"mime"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcpbus/internal/base/bulk"
	"mcpbus/internal/base/wire"
)

const (
	jsonType        = "application/json"
	eventStreamType = "text/event-stream"

	maxCompressions = 2   // the server's and a proxy's
	bodyStartSize   = 512 // enough to tell what a body holds
)

// body is the content of an HTTP response. It goes by the bytes and not by the labels, which proxies drop, swap
// and leave behind on a body that they have changed. Nothing is read until it is asked for.
type body struct {
	response *http.Response
	content  *bufio.Reader // nil until it is opened
	size     int64         // of what is left of content, or negative if unknown
	cut      bool          // the connection ended before the body did
}

func newBody(response *http.Response) *body { return &body{response: response} }

// open takes off compression, a byte-order mark and the white space with which some proxies keep a connection busy.
func (b *body) open() {
	if b.content != nil {
		return
	}
	b.content, b.size = bufio.NewReaderSize(b.response.Body, bodyStartSize), b.response.ContentLength
	for range maxCompressions {
		b.decompress()
	}
	for b.skip("\ufeff") || b.skip(" ") || b.skip("\n") || b.skip("\r") || b.skip("\t") {
	}
}

func (b *body) decompress() {
	var plain io.Reader
	var err error
	switch {
	case b.startsWith("\x1f\x8b"):
		plain, err = gzip.NewReader(b.content)
	case b.encoding() == "deflate" && b.startsWith("\x78"):
		plain, err = zlib.NewReader(b.content)
	}
	if plain != nil && err == nil {
		b.content, b.size = bufio.NewReaderSize(plain, bodyStartSize), -1
	}
}

// startsWith waits for no more bytes than it needs, since a stream may be silent after its first few.
func (b *body) startsWith(prefix string) bool {
	for n := 1; n <= len(prefix); n++ {
		if start, _ := b.content.Peek(n); string(start) != prefix[:n] {
			return false
		}
	}
	return true
}

func (b *body) skip(prefix string) bool {
	if !b.startsWith(prefix) {
		return false
	}
	n, _ := b.content.Discard(len(prefix))
	b.size -= int64(n)
	return true
}

// label returns the media type that the headers claim.
func (b *body) label() string {
	kind, _, _ := mime.ParseMediaType(b.response.Header.Get("Content-Type"))
	return kind
}

func (b *body) encoding() string { return strings.ToLower(b.response.Header.Get("Content-Encoding")) }

// holds returns jsonType or eventStreamType by how the body starts, and "" for anything else.
func (b *body) holds() string {
	b.open()
	switch {
	case b.startsWith("{"), b.startsWith("["):
		return jsonType
	case slices.ContainsFunc([]string{"event:", "data:", "id:", "retry:", ":"}, b.startsWith):
		return eventStreamType
	case b.label() == eventStreamType && !b.startsWith("<") && !b.unknownEncoding():
		return eventStreamType // it may start with a field of its own, or be empty
	}
	return ""
}

func (b *body) unknownEncoding() bool {
	return !slices.Contains([]string{"", "identity", "gzip", "x-gzip", "deflate"}, b.encoding())
}

// Read ends a body that is cut like any other, since what came may hold whole messages.
func (b *body) Read(dst []byte) (int, error) {
	b.open()
	n, err := b.content.Read(dst)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		b.cut, err = true, io.EOF
	}
	return n, err
}

// all returns the whole body. One whose size is known is read straight into its place.
func (b *body) all(limit int) ([]byte, error) {
	b.open()
	if b.size < 0 {
		return bulk.ReadAll(b, limit)
	}
	if b.size > int64(limit) {
		return nil, wire.ErrTooLarge
	}
	text := make([]byte, b.size)
	n, err := io.ReadFull(b, text)
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		b.cut, err = true, nil
	}
	return text[:n], err
}

// beginning returns as much of the body as an error needs, and gives up on one that stalls.
func (b *body) beginning() []byte {
	defer time.AfterFunc(errorBodyTime, func() { _ = b.response.Body.Close() }).Stop()
	text, _ := io.ReadAll(io.LimitReader(b, maxErrorBody))
	return bytes.TrimSpace(text)
}
