package relay

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
)

// askAnyone answers a server's request that names no call. It is passed on only if just one peer can be meant.
func (u *Upstream) askAnyone(ctx context.Context, question conn.ServerRequest) (rawjson.Value, error) {
	if slices.Contains(u.setup.Own, capabilityFor(question)) {
		return u.ownAsk(ctx, question)
	}
	if u.setup.Host != nil {
		return u.setup.Host.Ask(ctx, question)
	}
	asked, doubt := u.callFor(question)
	if asked != nil {
		return asked.ask(ctx, question)
	}
	if doubt == "" {
		doubt = "no call is in flight that it could be about"
	} else {
		u.warn(fault.New(fault.Negative, "question_refused", "asked %s and was refused: %s", question.Method, doubt).About(u.Session.Target().Name()))
	}
	return nil, conn.RPCError(mcp.INTERNAL_ERROR, "mcpbus cannot pass on "+question.Method+": "+doubt)
}

// callFor returns the call that a server's request must be about, or else why that is unclear. It returns neither if no
// call is in flight.
func (u *Upstream) callFor(question conn.ServerRequest) (asked *Call, doubt string) {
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
			callers[call.Peer] = true
			if asked == nil {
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

// mayRun reports whether a task can belong to the call. For a modern peer we run a legacy server's tasks ourselves, so
// any may.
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

// lingering returns a context that ends with the call's, but half a second later if the peer left a question
// unanswered. Most servers never answer a cancelled call, which makes every later question ambiguous. Given time, they
// do answer the refusal of their question.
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
