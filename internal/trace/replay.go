package trace

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/agnivade/levenshtein"
	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/fault"
	"mcpbus/internal/glob"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/secret"
	"mcpbus/internal/wire"
)

// player is a Recording being served.
type player struct {
	*Recording
	out, stderr io.Writer
	exit        chan int

	mu      sync.Mutex
	ended   bool
	waiting map[string][]chan struct{} // for the client's replies to recorded questions, by id
}

// Serve answers as the recorded server did, until in ends or the recording exits, and returns the exit status.
// Requests that were recorded several times get their answers in order, and then the last again.
func (r *Recording) Serve(ctx context.Context, in io.Reader, out, stderr io.Writer) int {
	p := &player{Recording: r, out: out, stderr: stderr, exit: make(chan int, 1), waiting: map[string][]chan struct{}{}}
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
		e := p.take(matchKey(m))
		if e == nil {
			p.write(p.out, string(p.improvise(m))+"\n")
			return
		}
		p.play(e, m, e.reactions)
		select {
		case <-e.played:
		default:
			close(e.played)
		}
		if !e.settled && m.Method != methodDiscover && m.Method != "subscriptions/listen" {
			p.write(p.stderr, fmt.Sprintf("mcpbus: the trace has no reply to this %s: the connection was lost, or the trace ends there\n", m.Method))
			p.end(1)
		}
	}
}

// take returns the next recorded exchange for a request, or nil. A masked value matches any.
func (p *player) take(key string) *exchange {
	if p.exchanges[key] == nil {
		for _, recorded := range slices.Sorted(maps.Keys(p.exchanges)) {
			if glob.Split(recorded, secret.Mask).Matches(key) {
				key = recorded
				break
			}
		}
	}
	recorded := p.exchanges[key]
	if len(recorded) == 0 {
		return nil
	}
	if len(recorded) > 1 {
		p.exchanges[key] = recorded[1:]
	}
	return recorded[0]
}

// play acts out reactions to a live request. After a question, the rest waits for the client's answer.
func (p *player) play(e *exchange, live wire.Message, reactions []Line) {
	for i, line := range reactions {
		switch line.Kind {
		case KindStderr:
			p.write(p.stderr, line.Text)
		case KindStray:
			p.write(p.out, retargetBroken(line.Text, e.request.ID, live.ID)+"\n")
		case KindExit:
			if line.ExitStatus != nil {
				p.crash(e, *line.ExitStatus)
			}
		case KindMessage:
			m := line.parsed()
			if !m.IsRequest() {
				p.write(p.out, string(retarget(m, live))+"\n")
				continue
			}
			answered := make(chan struct{})
			p.mu.Lock()
			p.waiting[idKey(m.ID)] = append(p.waiting[idKey(m.ID)], answered)
			p.mu.Unlock()
			p.write(p.out, string(m.Text)+"\n")
			go func() {
				<-answered
				p.play(e, live, reactions[i+1:])
			}()
			return
		}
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

// retarget returns a recorded reply or notification with the ids of the live request.
func retarget(m, live wire.Message) rawjson.Value {
	meta := rawjson.Get(m.Params, "_meta")
	switch {
	case m.IsReply() && m.HasID() && live.HasID():
		return rawjson.With(m.Text, rawjson.Field{Name: "id", Value: live.ID})
	case m.Method == "notifications/progress" && progressToken(live) != nil:
		return wire.Notification(m.Method, rawjson.With(m.Params, rawjson.Field{Name: "progressToken", Value: progressToken(live)}))
	case rawjson.Get(meta, mcp.MetaKeySubscriptionID) != nil && live.Method == "subscriptions/listen":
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
	case m.Method == methodDiscover && p.modern: // the client knew the era, and skipped the handshake
		return wire.Result(m.ID, rawjson.Value(`{"resultType":"complete","supportedVersions":["`+mcp.LATEST_PROTOCOL_VERSION+`"],"capabilities":{}}`))
	}
	const compared = 400 // characters of each request
	key, nearest, least := matchKey(m), "", 0
	for _, recorded := range slices.Sorted(maps.Keys(p.exchanges)) {
		distance := levenshtein.ComputeDistance(key[:min(len(key), compared)], recorded[:min(len(recorded), compared)])
		if other := p.exchanges[recorded][0].request; other.Method != m.Method {
			distance += 2 * compared
		} else if subject(other) != subject(m) {
			distance += compared
		}
		if nearest == "" || distance < least {
			nearest, least = recorded, distance
		}
	}
	message := "not in the trace: " + key[:min(len(key), compared)]
	if nearest != "" {
		message += "; the nearest recorded request is " + nearest[:min(len(nearest), compared)]
	}
	return wire.Failure(m.ID, wire.ErrorObject(mcp.INVALID_PARAMS, message))
}

func (p *player) write(to io.Writer, text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.ended {
		_, _ = io.WriteString(to, text) // a client that has gone also closes our stdin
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
