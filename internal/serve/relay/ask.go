package relay

import (
	"bytes"
	"context"
	"crypto/rand"
	"strings"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
)

// mayAsk reports whether a server can have questions about a call of this method.
func (c *Call) mayAsk() bool {
	if c.Modern {
		return c.Method == wire.MethodCallTool || c.Method == "prompts/get" || c.Method == "resources/read"
	}
	return !strings.HasSuffix(c.Method, "/list") && c.Method != "ping" && c.Method != "tasks/get"
}

// capabilityFor returns the client capability that a question needs.
func capabilityFor(question conn.ServerRequest) string {
	capability, _, _ := strings.Cut(question.Method, "/")
	return capability
}

func checkOffered(capabilities rawjson.Value, question conn.ServerRequest) error {
	if len(capabilities) > 0 && rawjson.Get(capabilities, capabilityFor(question)) == nil {
		return conn.RPCError(mcp.METHOD_NOT_FOUND, "the client does not offer "+question.Method)
	}
	return nil
}

// ask puts a question to the call's peer, as the peer's era has it. Once the call has ended, it is refused.
func (c *Call) ask(ctx context.Context, question conn.ServerRequest) (answer rawjson.Value, err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(c.ctx, stop)()
	c.unanswered.Add(1)
	if c.Modern {
		answer, err = c.askInReply(ctx, question)
	} else {
		answer, err = c.Peer.Ask(ctx, question)
	}
	if c.ctx.Err() != nil {
		return nil, errPeerGone()
	} else if err == nil {
		c.unanswered.Add(-1)
	}
	return answer, err
}

func (p *Peer) receiveAnswer(m wire.Message) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if asker := p.questions[string(m.ID)]; asker != nil {
		delete(p.questions, string(m.ID))
		asker <- m
	}
}

// Ask puts a question to a peer of the legacy era.
func (p *Peer) Ask(ctx context.Context, question conn.ServerRequest) (rawjson.Value, error) {
	answers := make(chan wire.Message, 1)
	p.mu.Lock()
	p.lastID++
	id, capabilities, greeted := wire.Number(p.lastID), p.capabilities, p.greeted
	p.questions[string(id)] = answers
	p.mu.Unlock()
	defer func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.questions, string(id))
	}()
	if err := checkOffered(capabilities, question); err != nil {
		return nil, err
	}
	if greeted != nil {
		<-greeted
	}
	if err := p.outbox.Send(ctx, wire.Request(id, question.Method, question.Params)); err != nil {
		return nil, errPeerGone()
	}
	select {
	case <-ctx.Done():
		p.Announce(wire.Notification(wire.MethodCancelled, rawjson.Object(rawjson.Field{Name: "requestId", Value: id})))
		return nil, context.Cause(ctx)
	case <-p.input.Done():
		if len(answers) == 0 {
			return nil, errPeerGone()
		}
		return answerIn(<-answers)
	case answer := <-answers:
		return answerIn(answer)
	}
}

func answerIn(reply wire.Message) (rawjson.Value, error) {
	if len(reply.Error) > 0 {
		return nil, conn.RPCFailure(reply.Error)
	}
	return rawjson.With(reply.Result), nil
}

func errPeerGone() error { return conn.RPCError(mcp.INTERNAL_ERROR, "the client has gone") }

// parked is a call whose modern peer has been sent input_required, while the server waits for the answer.
type parked struct {
	call   *Call
	answer chan rawjson.Value
	stop   func()
}

const (
	questionKey = "question"
	longestPark = time.Hour
)

// askInReply answers a modern peer's request with input_required, and waits for the peer to repeat it with the answer.
func (c *Call) askInReply(ctx context.Context, question conn.ServerRequest) (rawjson.Value, error) {
	p := c.Peer
	if err := checkOffered(rawjson.With(c.Capabilities), question); err != nil {
		return nil, err
	}
	id := c.take(ctx)
	if id == nil {
		return nil, context.Cause(ctx)
	}
	state, answer := p.id+rand.Text(), make(chan rawjson.Value, 1)
	p.park(state, c, answer)
	asked := rawjson.Object(rawjson.Field{Name: "method", Value: rawjson.Quote(question.Method)}, rawjson.Field{Name: "params", Value: question.Params})
	p.Send(wire.Result(id, rawjson.Object(
		rawjson.Field{Name: "resultType", Value: rawjson.Quote("input_required")},
		rawjson.Field{Name: "inputRequests", Value: rawjson.Object(rawjson.Field{Name: questionKey, Value: asked})},
		rawjson.Field{Name: "requestState", Value: rawjson.Quote(state)})))
	select {
	case result := <-answer:
		if result == nil {
			return nil, conn.RPCError(mcp.INTERNAL_ERROR, "the client gave no answer")
		}
		return result, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// park keeps a call for its peer to come back to. If the peer doesn't, the call is cancelled.
func (p *Peer) park(state string, c *Call, answer chan rawjson.Value) {
	p.mu.Lock()
	defer p.mu.Unlock()
	waiting, stop := context.WithTimeout(p.input, longestPark)
	p.parked[state] = parked{c, answer, stop}
	context.AfterFunc(waiting, func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if _, abandoned := p.parked[state]; abandoned {
			delete(p.parked, state)
			c.cancel(errWithdrawn)
		}
	})
}

// resume reports whether a request repeats a parked call. That call then goes on under the new request's id.
func (p *Peer) resume(retry *Call) bool {
	if !bytes.Contains(retry.Params, []byte(p.id)) {
		return false
	}
	state := rawjson.GetString(retry.Params, "requestState")
	if !strings.HasPrefix(state, p.id) {
		return false
	}
	p.mu.Lock()
	waiting, found := p.parked[state]
	if found {
		delete(p.parked, state)
		p.calls[string(retry.ID)] = waiting.call
	}
	p.mu.Unlock()
	if !found {
		p.refuse(nil, retry.ID, mcp.INVALID_PARAMS, "the question is no longer open, and the request is not sent again because it may have run")
		return true
	}
	waiting.stop()
	waiting.call.progressToken.Store(retry.progressToken.Load())
	waiting.call.open <- retry.ID
	waiting.answer <- rawjson.Get(retry.Params, "inputResponses", questionKey)
	return true
}
