package conn

import (
	"context"
	"errors"
	"io"
	"strconv"
	"sync"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// Control is the channel to a parent program that hosts servers. Each message to a server goes out as a
// control_request line, and its reply comes back in a control_response. A server that has something to ask or
// announce sends a control_request of the same shape.
type Control struct {
	outbox *wire.Outbox
	ended  context.Context

	mu      sync.Mutex
	lastID  int
	waiting map[string]awaited
	inboxes map[string]*hostedInbox
}

// awaited is a message that the parent has not acknowledged.
type awaited struct {
	inbox *hostedInbox
	id    rawjson.Value // the JSON-RPC id, if it is a request
}

// hostedInbox takes the frames for one server's link.
type hostedInbox struct {
	frames chan []byte
	link   *link
}

type controlLine struct {
	Type      string           `json:"type"`
	RequestID string           `json:"request_id,omitempty"`
	Request   *controlRequest  `json:"request,omitzero"`
	Response  *controlResponse `json:"response,omitzero"`
}

type controlRequest struct {
	Subtype    string        `json:"subtype"`
	ServerName string        `json:"server_name"`
	Message    rawjson.Value `json:"message"`
}

type controlResponse struct {
	Subtype   string `json:"subtype"`
	RequestID string `json:"request_id"`
	Error     string `json:"error,omitempty"`
	Response  struct {
		Message rawjson.Value `json:"mcp_response,omitzero"`
	} `json:"response"`
}

// NewControl starts reading a control channel, which stays open until the parent closes it.
func NewControl(channel io.ReadWriter, maxMessageBytes int) *Control {
	ended, end := context.WithCancelCause(context.Background())
	c := &Control{outbox: wire.NewOutbox(channel), ended: ended, waiting: map[string]awaited{}, inboxes: map[string]*hostedInbox{}}
	go func() {
		for lines := wire.NewLineReader(channel, maxMessageBytes); ; {
			text, err := lines.Next()
			if err != nil {
				end(err)
				return
			}
			var line controlLine
			if rawjson.Unmarshal(text, &line) == nil { // the parent may use the channel for other things too
				c.route(line)
			}
		}
	}()
	return c
}

func (c *Control) route(line controlLine) {
	c.mu.Lock()
	var inbox *hostedInbox
	var frame rawjson.Value
	switch {
	case line.Response != nil:
		sent := c.waiting[line.Response.RequestID]
		delete(c.waiting, line.Response.RequestID)
		if len(sent.id) > 0 {
			inbox, frame = sent.inbox, line.Response.Response.Message
			if line.Response.Subtype != "error" && frame.Kind() != '{' {
				frame = wire.Failure(sent.id, wire.ErrorObject(mcp.INTERNAL_ERROR, "the parent program's control_response holds no mcp_response"))
			} else if line.Response.Subtype == "error" {
				frame = wire.Failure(sent.id, wire.ErrorObject(mcp.INTERNAL_ERROR, "the parent program says: "+line.Response.Error))
			}
		}
	case line.Request != nil && line.Request.Subtype == "mcp_message":
		inbox, frame = c.inboxes[line.Request.ServerName], line.Request.Message
		acknowledgement := controlLine{Type: "control_response", Response: &controlResponse{Subtype: "success", RequestID: line.RequestID}}
		_ = c.outbox.Send(c.ended, rawjson.MustMarshal(acknowledgement))
	}
	c.mu.Unlock()
	if inbox != nil {
		select {
		case inbox.frames <- frame:
		case <-inbox.link.alive.Done():
		}
	}
}

func (c *Control) send(server string, inbox *hostedInbox, text []byte) error {
	sent := awaited{inbox: inbox}
	if m, _, _ := wire.Parse(text); m.IsRequest() {
		sent.id = m.ID.Clone()
	}
	c.mu.Lock()
	c.lastID++
	id := "mcpbus-" + strconv.Itoa(c.lastID)
	c.waiting[id] = sent
	c.mu.Unlock()
	line := controlLine{Type: "control_request", RequestID: id, Request: &controlRequest{Subtype: "mcp_message", ServerName: server, Message: text}}
	return errors.Join(c.outbox.Send(c.ended, rawjson.MustMarshal(line)), c.outbox.Flush(c.ended))
}

func (l *link) openHosted() error {
	control, name := l.session.options.Control, l.session.target.Name()
	if control == nil {
		return fault.New(fault.Usage, "usage", "it is hosted by a parent program, but there is no control channel").
			WithHint("pass the channel's file descriptor with --sdk-fd")
	}
	inbox := &hostedInbox{frames: make(chan []byte), link: l}
	control.mu.Lock()
	control.inboxes[name] = inbox
	control.mu.Unlock()
	l.openStream(streamEnds{
		read: func() ([]byte, error) {
			select {
			case frame := <-inbox.frames:
				return frame, nil
			case <-control.ended.Done():
				return nil, context.Cause(control.ended)
			case <-l.alive.Done():
				return nil, io.EOF
			}
		},
		write: eachLine(func(line []byte) error { return control.send(name, inbox, line) }),
		explain: func(err error) error {
			return fault.New(fault.Unreachable, fault.CodeConnectionLost, "the parent program's control channel ended: %w", err).
				WithHint("--sdk-fd must name a socket that the parent keeps open, for reading and writing")
		},
		hangUp: func() {},
	})
	return nil
}
