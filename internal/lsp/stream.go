package lsp

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/textproto"
	"strconv"
	"strings"
	"sync"

	"mcpbus/internal/base/rawjson"
)

// maxMessageSize is the size of the largest message that is read from a server.
const maxMessageSize = 64 << 20

var errTooLarge = fmt.Errorf("a message is larger than the limit of %d MiB", maxMessageSize>>20)

var errShortLength = errors.New("a message is longer than its Content-Length, which must count bytes and not characters")

// stream reads and writes messages with Content-Length headers. Its writes never block, so that a server that
// has stopped reading can't stop us.
type stream struct {
	source *io.LimitedReader
	reader *bufio.Reader
	trace  func(sent bool, message rawjson.Value) // may be nil

	mu      sync.Mutex
	queued  bytes.Buffer
	writing bool
	sink    io.Writer
}

func newStream(from io.Reader, to io.Writer) *stream {
	source := &io.LimitedReader{R: from}
	return &stream{source: source, reader: bufio.NewReaderSize(source, 64<<10), sink: to}
}

func (s *stream) write(message rawjson.Value) {
	if s.trace != nil {
		s.trace(true, message)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.writing {
		s.writing = true
		go s.drain()
	}
	_, _ = fmt.Fprintf(&s.queued, "Content-Length: %d\r\n\r\n", len(message))
	s.queued.Write(message)
}

// drain ignores errors: a server that can't be written to is gone, which its output tells.
func (s *stream) drain() {
	for {
		s.mu.Lock()
		pending := s.queued.Bytes()
		s.queued, s.writing = bytes.Buffer{}, len(pending) > 0
		s.mu.Unlock()
		if len(pending) == 0 {
			return
		}
		_, _ = s.sink.Write(pending)
	}
}

func (s *stream) read() (rawjson.Value, error) {
	s.source.N = maxMessageSize
	if err := s.expectHeader(); err != nil {
		return nil, err
	}
	header, err := textproto.NewReader(s.reader).ReadMIMEHeader()
	length, lengthErr := strconv.ParseUint(header.Get("Content-Length"), 10, 64)
	switch {
	case s.source.N <= 0 || length > maxMessageSize:
		return nil, errTooLarge
	case err != nil:
		return nil, err
	case lengthErr != nil:
		return nil, errors.New("a message has no number for its Content-Length")
	}
	message := make(rawjson.Value, length)
	s.source.N = maxMessageSize
	if _, err := io.ReadFull(s.reader, message); err != nil {
		return nil, err
	}
	err = rawjson.Validate(message)
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return nil, errShortLength
	}
	if err == nil && s.trace != nil {
		s.trace(false, bytes.TrimSpace(message))
	}
	return bytes.TrimSpace(message), err
}

// expectHeader quotes stray output as soon as it comes, and skips the white space that some servers put after a body.
func (s *stream) expectHeader() error {
	for {
		next, err := s.reader.Peek(1)
		if err != nil {
			return err
		}
		if next[0] > ' ' {
			break
		}
		_, _ = s.reader.Discard(1)
	}
	const header = "Content-"
	for length := 1; length <= len(header); length++ {
		start, err := s.reader.Peek(length)
		if err != nil {
			return err
		}
		if !strings.EqualFold(string(start), header[:length]) {
			stray, _ := s.reader.Peek(min(s.reader.Buffered(), 200))
			line, _, _ := bytes.Cut(stray, []byte("\n"))
			return fmt.Errorf("it wrote %q to stdout", bytes.TrimSpace(line))
		}
	}
	return nil
}
