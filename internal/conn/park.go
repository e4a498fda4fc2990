package conn

import (
	"context"
	"math/rand/v2"

	"mcpbus/internal/base/rawjson"
)

// Parked is a legacy HTTP session that was left open for a later command. Its ID is a credential.
type Parked struct {
	SessionID       string        `json:"sessionId"`
	ProtocolVersion string        `json:"protocolVersion"`
	Handshake       rawjson.Value `json:"handshake"`
}

// Park keeps Close from ending the present HTTP session, and returns what Options.Resume takes.
// It returns nil if there is no such session.
func (s *Session) Park() *Parked {
	l := s.usableLink(false)
	if l == nil || l.transport.traits().park == nil {
		return nil
	}
	id := l.transport.traits().park()
	if id == "" {
		return nil
	}
	return &Parked{SessionID: id, ProtocolVersion: l.info.ProtocolVersion, Handshake: l.info.Result}
}

// resume returns a link on the parked session, which stays parked.
func (s *Session) resume(ctx context.Context) (*link, error) {
	l, err := s.newLink(s.entry.Type)
	if err == nil {
		err = l.openStreamable(ctx)
	}
	if err != nil {
		return nil, err
	}
	// Other commands may be using the session, whose request ids must all differ.
	s.lastID.Add(rand.Int64N(1 << 30))
	l.settle(s.options.Resume.Handshake, s.options.Resume.ProtocolVersion, nil)
	l.startListening()
	return l, nil
}
