package relay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/conn"
	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
)

// askAnyone answers a question that names no call. It is passed on only if there is no doubt whose it is.
func (u *Upstream) askAnyone(ctx context.Context, question conn.Question) (rawjson.Value, error) {
	if slices.Contains(u.setup.Own, capabilityFor(question)) {
		return u.ownAsk(ctx, question)
	}
	if u.setup.Host != nil {
		return u.setup.Host.Ask(ctx, question)
	}
	asked, doubt := u.whose(question)
	if asked != nil {
		return asked.ask(ctx, question)
	}
	if doubt == "" {
		doubt = "no call is in flight that it could be about"
	} else {
		u.warn("question_refused", fmt.Sprintf("server %q asked %s and was refused: %s", u.Session.Target().Name(), question.Method, doubt))
	}
	return nil, conn.Refusal(mcp.INTERNAL_ERROR, "mcpbus cannot pass on "+question.Method+": "+doubt)
}

// whose returns the call that a question must be about, or else why that can't be told. With neither, nobody waits.
func (u *Upstream) whose(question conn.Question) (asked *Call, doubt string) {
	task := rawjson.GetString(question.Params, "_meta", "io.modelcontextprotocol/related-task", "taskId")
	callers, running := map[*Peer]bool{}, 0 // a call that is parked waits for an answer, and so doesn't ask
	var ending []chan struct{}
	u.mu.Lock()
	for call, landed := range u.inFlight {
		switch {
		case task != "" && !call.mayRun(task):
		case call.ctx.Err() != nil:
			if landed == nil {
				landed = make(chan struct{})
				u.inFlight[call] = landed
			}
			ending = append(ending, landed)
		case len(call.open) > 0:
			asked, callers[call.Peer] = call, true
			running++
		default:
			if callers[call.Peer] = true; asked == nil {
				asked = call
			}
		}
	}
	u.mu.Unlock()
	switch {
	case asked == nil:
		return nil, ""
	case len(callers) > 1:
		return nil, fmt.Sprintf("it names no call, and %d callers have one in flight", len(callers))
	case asked.Modern && running > 1: // a modern peer gets a question as the reply to one call, which must be the right one
		return nil, fmt.Sprintf("it names no call, and %d are in flight", running)
	case capabilityFor(question) == "roots", task != "" && rawjson.GetString(asked.Params, "taskId") == task:
		return asked, "" // the roots are the same for every call
	}
	for _, landed := range ending {
		<-landed
	}
	if u.Session.HasAbandoned(asked.Peer.id) {
		return nil, "it names no call, and may be about another command's cancelled one, which the server has not answered; 'mcpbus server stop' and 'start' clear that"
	}
	return asked, ""
}

// mayRun reports whether a task can be the call's. Whoever serves a modern peer runs a legacy server's tasks for it.
func (c *Call) mayRun(task string) bool {
	return c.Modern || rawjson.GetString(c.Params, "taskId") == task
}

func (u *Upstream) track(call *Call) (done func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.inFlight[call] = nil
	return func() {
		u.mu.Lock()
		defer u.mu.Unlock()
		if landed := u.inFlight[call]; landed != nil {
			close(landed)
		}
		delete(u.inFlight, call)
	}
}

// lingerTime is how long a server gets to wind up a call whose question was refused.
const lingerTime = 500 * time.Millisecond

// lingering returns a context that ends with the call's, but later if the peer gave up at a question. Most servers
// never answer a call that is cancelled, which leaves each later question in doubt. A refusal they do answer.
func (c *Call) lingering() (_ context.Context, stop func() bool) {
	ctx, cancel := context.WithCancelCause(context.Background())
	return ctx, context.AfterFunc(c.ctx, func() {
		cause := context.Cause(c.ctx)
		if c.unanswered.Load() > 0 && fault.From(cause).Kind != fault.Unreachable {
			time.Sleep(lingerTime)
		}
		cancel(cause)
	})
}
