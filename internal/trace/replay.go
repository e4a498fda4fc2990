package trace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
)

// player is a Recording being served.
type player struct {
	*Recording
	out, stderr io.Writer
	exit        chan int
	member      string // under which mcpbus takes a failure; empty for any other client

	mu      sync.Mutex
	ended   bool
	waiting map[string][]chan struct{} // for the client's replies to recorded questions, by id
}

// Serve answers as the recorded server did, until in ends or the recording exits, and returns the exit status.
// Requests that were recorded several times get their answers in order, and then the last again.
// The member is the value of ReplayVariable.
func (r *Recording) Serve(ctx context.Context, in io.Reader, out, stderr io.Writer, member string) int {
	p := &player{Recording: r, out: out, stderr: stderr, member: member, exit: make(chan int, 1), waiting: map[string][]chan struct{}{}}
	go func() {
		p.play(&exchange{}, wire.Message{}, r.opening)
		for lines := wire.NewLineReader(in, wire.DefaultMaxMessageBytes); ; {
			line, err := lines.Next()
			if errors.Is(err, wire.ErrTooLarge) {
				_, _ = fmt.Fprintf(stderr, "mcpbus: a message is over the limit of %d MiB\n", wire.DefaultMaxMessageBytes>>20)
				p.end(int(fault.Usage))
				return
			}
			if err != nil {
				p.end(0)
				return
			}
			for m, err := range wire.Split(line) {
				if err == nil {
					p.receive(m)
				}
			}
		}
	}()
	select {
	case status := <-p.exit:
		return status
	case <-ctx.Done():
		return 0
	}
}

func (p *player) receive(m wire.Message) {
	switch {
	case m.IsReply():
		p.mu.Lock()
		defer p.mu.Unlock()
		if waiting := p.waiting[idKey(m.ID)]; len(waiting) > 0 {
			close(waiting[0])
			p.waiting[idKey(m.ID)] = waiting[1:]
		}
	case m.IsRequest():
		p.answer(m)
	}
}

func (p *player) answer(live wire.Message) {
	if p.refusal != nil {
		p.tell(live, p.refusal)
		return
	}
	e := p.exchanges.take(live)
	if e == nil {
		p.send(p.improvise(live))
		return
	}
	p.play(e, live, e.reactions)
	if e.played != nil {
		select {
		case <-e.played:
		default:
			close(e.played)
		}
	}
	if e.awaited() && live.Method != wire.MethodDiscover && live.Method != wire.MethodListen {
		p.write(p.stderr, fmt.Appendf(nil, "mcpbus: the trace has no reply to this %s: the connection was lost, or the trace ends there\n", live.Method))
		p.end(1)
	}
}

// survivesExit reports whether the replay keeps running after a recorded exit, and answers the request with that failure
// instead. A real exit would also fail whichever requests were in flight, and the next replay would start from the
// beginning.
func (p *player) survivesExit(e *exchange) bool {
	return p.member != "" && !e.prepares() && (e.answered || e.failure != nil)
}

// tell answers a request with the failure that it met. Another client gets a plain JSON-RPC error.
func (p *player) tell(live wire.Message, failure *fault.Error) {
	if p.member != "" {
		p.send(conn.EncodeFailure(p.member, live.ID, failure))
	} else {
		p.send(wire.Failure(live.ID, conn.ErrorObject(failure)))
	}
}

// play acts out reactions to a live request. After a question, the rest waits for the client's answer.
func (p *player) play(e *exchange, live wire.Message, reactions []reaction) {
	told := e.failure != nil && (e.failure.ExitStatus == nil || p.survivesExit(e))
	for i, did := range reactions {
		switch did.kind {
		case KindStderr:
			p.write(p.stderr, did.text)
		case KindStray:
			if !told { // it may be the start of a reply
				p.send([]byte(retargetBroken(string(did.text), e.id, live.ID)))
			}
		case KindExit:
			if !p.survivesExit(e) {
				p.crash(e, did.status)
			}
		case kindReply:
			if !told {
				p.send(rawjson.With(did.text, rawjson.Field{Name: "id", Value: live.ID}))
			}
		case KindMessage:
			m, _, _ := wire.Parse(did.text)
			if !m.IsRequest() {
				if !told || !m.IsReply() {
					p.send(retarget(m, live))
				}
				continue
			}
			answered := make(chan struct{})
			p.mu.Lock()
			p.waiting[idKey(m.ID)] = append(p.waiting[idKey(m.ID)], answered)
			p.mu.Unlock()
			p.send(m.Text)
			go func() {
				<-answered
				p.play(e, live, reactions[i+1:])
			}()
			return
		}
	}
	if told {
		p.tell(live, e.failure)
	}
}

// crashPatience is how long a crash waits for the requests that were sent before it when it was recorded.
const crashPatience = time.Second

// crash exits, but not before the requests that ran beside e have had their recorded replies and stderr.
func (p *player) crash(e *exchange, status int) {
	if e.crashAfter == nil {
		p.end(status)
		return
	}
	go func() {
		select {
		case <-e.crashAfter.played:
		case <-time.After(crashPatience):
		}
		p.end(status)
	}()
}

// retarget returns a recorded notification with the ids of the live request.
func retarget(m, live wire.Message) rawjson.Value {
	meta := rawjson.Get(m.Params, "_meta")
	switch {
	case m.Method == wire.MethodProgress && progressToken(live) != nil:
		return wire.Notification(m.Method, rawjson.With(m.Params, rawjson.Field{Name: "progressToken", Value: progressToken(live)}))
	case rawjson.Get(meta, mcp.MetaKeySubscriptionID) != nil && live.Method == wire.MethodListen:
		meta = rawjson.With(meta, rawjson.Field{Name: mcp.MetaKeySubscriptionID, Value: live.ID})
		return wire.Notification(m.Method, rawjson.With(m.Params, rawjson.Field{Name: "_meta", Value: meta}))
	}
	return m.Text
}

// retargetBroken does the same for a reply that was not valid JSON.
func retargetBroken(text string, recorded, live rawjson.Value) string {
	if m, _, _ := wire.Parse([]byte(text)); m.HasID() && string(m.ID) == string(recorded) {
		before, after, _ := strings.Cut(text, `"id"`)
		return before + `"id"` + strings.Replace(after, string(recorded), string(live), 1)
	}
	return text
}

// improvise answers a request that was not recorded.
func (p *player) improvise(m wire.Message) []byte {
	switch {
	case m.Method == "ping" || m.Method == "logging/setLevel":
		return wire.Result(m.ID, rawjson.Value("{}"))
	case m.Method == wire.MethodDiscover && p.modern: // the client knew the era, and skipped the handshake
		return wire.Result(m.ID, rawjson.Value(`{"resultType":"complete","supportedVersions":["`+mcp.LATEST_PROTOCOL_VERSION+`"],"capabilities":{}}`))
	case m.Method == wire.MethodInitialize && !p.modern: // the server was kept alive, and had shaken hands before
		return wire.Result(m.ID, rawjson.Value(`{"protocolVersion":"`+mcp.LATEST_LEGACY_PROTOCOL_VERSION+`","capabilities":{},"serverInfo":`+string(conn.Implementation())+`}`))
	}
	key := matchKey(m)
	message := "not in the trace: " + clipKey(key)
	if nearest := p.exchanges.nearest(key); nearest != "" {
		message += "; the nearest recorded request is " + clipKey(nearest)
	}
	return wire.Failure(m.ID, wire.ErrorObject(mcp.INVALID_PARAMS, message))
}

func (p *player) send(line []byte) { p.write(p.out, append(slices.Clip(line), '\n')) }

func (p *player) write(to io.Writer, text []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		_, _ = to.Write(text) // a client that has gone also closes our stdin
	}
}

func (p *player) end(status int) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		p.ended = true
		p.exit <- status
	}
}
