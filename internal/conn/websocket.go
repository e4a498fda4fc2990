package conn

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/coder/websocket"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/wire"
)

// closeHandshakeTime is how long a server gets to answer our close frame.
const closeHandshakeTime = 50 * time.Millisecond

// openWebSocket carries one message in each text frame, under the subprotocol "mcp".
func (l *link) openWebSocket(ctx context.Context) error {
	s := l.session
	client, err := s.httpClient(ctx)
	if err != nil {
		return err
	}
	upgrade := RoundTripFunc(func(request *http.Request) (*http.Response, error) { return s.roundTrip(client, request) })
	socket, _, err := websocket.Dial(ctx, s.entry.URL, &websocket.DialOptions{ //nolint:bodyclose // Dial owns the body
		HTTPClient: &http.Client{Transport: upgrade}, Subprotocols: []string{"mcp"},
	})
	if _, explained := errors.AsType[*fault.Error](err); err != nil && !explained {
		return fault.New(fault.Unreachable, fault.CodeHTTPError, "%w", err).WithHint(`check that the URL is a WebSocket server's; otherwise use "type": "http"`)
	} else if err != nil {
		return err
	}
	socket.SetReadLimit(int64(s.options.MaxMessageBytes))
	l.openStream(streamEnds{
		read: func() ([]byte, error) {
			_, frame, err := socket.Read(context.Background())
			if errors.Is(err, websocket.ErrMessageTooBig) {
				err = wire.ErrTooLarge
			}
			return frame, err
		},
		write: eachLine(func(line []byte) error { return socket.Write(context.Background(), websocket.MessageText, line) }),
		explain: func(err error) error {
			if closed, ok := errors.AsType[websocket.CloseError](err); ok {
				return fault.New(fault.Unreachable, fault.CodeConnectionLost, "it closed the WebSocket with status %d %q", closed.Code, closed.Reason)
			}
			return fault.New(fault.Unreachable, fault.CodeConnectionLost, "the WebSocket broke off: %w", err)
		},
		hangUp: func() {
			ctx, closed := context.WithTimeout(context.Background(), closeHandshakeTime)
			go func() {
				defer closed()
				_ = socket.Close(websocket.StatusNormalClosure, "")
			}()
			<-ctx.Done()
		},
	})
	return nil
}

// eachLine is a writer that hands on each line alone, without its ending.
type eachLine func(line []byte) error

func (write eachLine) Write(lines []byte) (int, error) {
	for line := range bytes.Lines(lines) {
		if err := write(bytes.TrimSuffix(line, []byte("\n"))); err != nil {
			return 0, err
		}
	}
	return len(lines), nil
}
