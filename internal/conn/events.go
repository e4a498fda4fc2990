package conn

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/wire"
)

// eventReader reads server-sent events without copying their data again.
type eventReader struct {
	stream io.Reader
	lines  *wire.LineReader // nil until an event is read, as its buffer is large
	limit  int
	lastID string // of the last whole event
	retry  string // milliseconds, as the server last asked

	// These describe the stream, for the error if it ends without a reply.
	cutShort   bool   // it ended within an event's data
	passedOver []byte // the last line or event that was of no use
}

func (s *Session) newEventReader(stream io.Reader) *eventReader {
	return &eventReader{stream: stream, limit: s.options.MaxMessageBytes}
}

// continueWith goes on with the stream that takes over from the last.
func (r *eventReader) continueWith(stream io.Reader) {
	*r = eventReader{stream: stream, limit: r.limit, lastID: r.lastID, retry: r.retry}
}

// retryOr returns the pause before the next stream that the server asked for, or else usual.
func (r *eventReader) retryOr(usual time.Duration) time.Duration {
	if asked, err := strconv.ParseUint(r.retry, 10, 31); err == nil {
		return time.Duration(asked) * time.Millisecond
	}
	return usual
}

// loneReturns turns a carriage return that ends a line by itself, as it may in an event stream, into a line feed.
type loneReturns struct {
	input   io.Reader
	endedIn bool // the last read ended in a return, so a line feed after it is no further ending
}

func (r *loneReturns) Read(dst []byte) (int, error) {
	n, err := r.input.Read(dst)
	if n == 0 {
		return 0, err
	}
	if r.endedIn && dst[0] == '\n' {
		n = copy(dst, dst[1:n])
	}
	r.endedIn = n > 0 && dst[n-1] == '\r'
	for rest := dst[:n]; ; {
		at := bytes.IndexByte(rest, '\r')
		if at < 0 {
			return n, err
		}
		if at+1 == len(rest) || rest[at+1] != '\n' {
			rest[at] = '\n'
		}
		rest = rest[at+1:]
	}
}

// next returns the type and data of the next event that has data. An event that the stream's end cuts short
// counts if its data is a whole message.
func (r *eventReader) next() (kind string, data []byte, err error) {
	if r.lines == nil {
		r.lines = wire.NewLineReader(&loneReturns{input: r.stream}, r.limit+len("data: \r"))
	}
	id := r.lastID
	for {
		line, err := r.lines.Next()
		if err != nil {
			if _, _, broken := wire.Parse(data); broken != nil || errors.Is(err, wire.ErrTooLarge) {
				r.cutShort = bytes.HasPrefix(data, []byte("{"))
				return "", nil, err
			}
		}
		if len(line) == 0 {
			r.lastID = id
			if len(bytes.TrimSpace(data)) > 0 {
				return kind, data, nil
			}
			kind, data = "", nil
			continue
		}
		field, value, _ := bytes.Cut(bytes.TrimPrefix(line, []byte("\ufeff")), []byte(":"))
		value = bytes.TrimPrefix(value, []byte(" "))
		switch string(field) {
		case "event":
			kind = string(value)
		case "id":
			id = string(value)
		case "retry":
			r.retry = string(value)
		case "data":
			if data == nil {
				data = value
				break
			}
			data = append(append(data, '\n'), value...)
			if len(data) > r.limit {
				return "", nil, wire.ErrTooLarge
			}
		case "": // a comment
		default:
			// A proxy that adds keep-alive comments to a JSON body leaves the reply on a line of its own.
			if data == nil && isReply(line) {
				return "", line, nil
			}
			r.passedOver = line
		}
	}
}

// deliver hands the link each message, until the stream ends or the origin, if there is one, has its reply.
func (r *eventReader) deliver(l *link, origin *call) error {
	for origin == nil || !origin.finished() {
		kind, data, err := r.next()
		if err != nil {
			return err
		}
		switch {
		case kind == "" || kind == "message" || isReply(data):
			l.receive(data, origin)
			if origin != nil && !origin.finished() && isReply(data) {
				r.passedOver = data
			}
		case kind == "endpoint" && origin != nil && isHandshake(origin.request.Method):
			return errOldSSE
		case kind != "ping":
			r.passedOver = append([]byte(kind+": "), data...)
		}
	}
	return nil
}

func isReply(text []byte) bool {
	m, _, err := wire.Parse(text)
	return err == nil && m.IsReply()
}

// openEvents sends a GET that must answer with an event stream. The caller closes its response.
func (s *Session) openEvents(ctx context.Context, client *http.Client, header http.Header) (*body, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.entry.URL, nil)
	if err != nil {
		return nil, badURL(err)
	}
	request.Header = header
	request.Header.Set("Accept", eventStreamType)
	response, err := s.roundTrip(client, request)
	if err != nil {
		return nil, err
	}
	// The label is enough, since a stream may have nothing to say for a long time.
	content := newBody(response)
	if content.label() == eventStreamType || content.holds() == eventStreamType {
		return content, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, fault.New(fault.Unreachable, fault.CodeBadReply, "it answered with %q where an event stream was due: %s",
		response.Header.Get("Content-Type"), s.quote(s.readable(content.beginning())))
}

func badURL(err error) error {
	return fault.New(fault.BadFile, "invalid_url", "its URL does not parse: %w", errors.Unwrap(err))
}
