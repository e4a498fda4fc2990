package conn

import (
	"context"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// Held is one connection of a session. It is never opened anew, so its requests show whether the server kept it.
type Held struct{ link *link }

// Hold returns the present connection, connecting if need be.
func (s *Session) Hold(ctx context.Context) (Held, error) {
	l, err := s.link(ctx, false)
	return Held{l}, err
}

// Do sends a request once, with no time limit but that of ctx.
func (h Held) Do(ctx context.Context, request Request) (rawjson.Value, error) {
	l := h.link
	result, err := l.exchange(ctx, &request, l.modernVersion(), nil)
	if err != nil {
		return nil, l.session.completeError(l, err, request.Method, fault.Unknown)
	}
	return result, nil
}

// SendText sends one line as it is, even if it is no message, and waits for no reply.
func (h Held) SendText(ctx context.Context, text string) error {
	return h.link.send(ctx, outgoing{text: []byte(text)})
}
