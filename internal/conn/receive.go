package conn

import (
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// receive routes what a line, frame, event or body holds. The origin is the call whose HTTP response it came in, or nil.
func (l *link) receive(frame []byte, origin *call) {
	for m, err := range wire.Split(frame) {
		if err != nil {
			l.receiveStray(m, err, origin)
			continue
		}
		if l.framing != nil {
			l.framing.noteMessage()
		}
		l.session.observe(Event{Kind: Received, Text: m.Text})
		switch {
		case m.IsReply():
			l.receiveReply(m, origin)
		case m.IsRequest():
			l.receiveQuestion(m, origin)
		default:
			l.receiveNotification(m, origin)
		}
	}
}

func (l *link) receiveStray(m wire.Message, err error, origin *call) {
	s := l.session
	s.observe(Event{Kind: Stray, Text: m.Text})
	// Waiting for a reply that came and didn't parse would only end in a timeout.
	if !errors.Is(err, wire.ErrNotMessage) && m.Method == "" {
		c := l.callWithID(m.ID)
		if !m.HasID() {
			c = l.likelyCall(origin)
		}
		if c != nil && l.child != nil && errors.Is(err, io.ErrUnexpectedEOF) {
			if _, exited := l.child.Wait(exitTime); exited {
				return // it died while it wrote, which the end of its stdout is about to tell
			}
		}
		if c != nil {
			failure := fault.New(fault.Unreachable, fault.CodeBadReply, "its reply is not valid JSON (%s): %s", rawjson.Explain(m.Text, err), s.quote(m.Text))
			if s.entry.Remote() && errors.Is(err, io.ErrUnexpectedEOF) {
				failure.Hints = []string{hintCut}
			}
			c.finish(reply{err: failure.WithOutcome(fault.Unknown)})
			return
		}
	}
	if l.child != nil {
		l.framing.stray(m.Text)
		s.warnf("stray_output", "wrote a line to stdout that is not JSON-RPC, which belongs on stderr: %s", s.quote(m.Text))
	} else {
		s.warnf("stray_output", "sent something that is not JSON-RPC: %s", s.quote(m.Text))
	}
}

func (l *link) receiveReply(m wire.Message, origin *call) {
	s := l.session
	c := l.callWithID(m.ID)
	switch {
	case c != nil && m.ID.Kind() == '"':
		s.warnf("id_as_string", "answered the request with id %d under the string id %s", c.id, m.ID)
	case c == nil && !m.HasID() && len(m.Error) > 0:
		c = l.callForError(m.Error, origin)
	}
	if c == nil {
		// A late reply to a request that we cancelled is not the server's fault.
		id, ok := parseID(m.ID)
		if !ok || id < 1 || id > s.lastID.Load() {
			s.warnf("unmatched_reply", "sent a reply that matches no request: %s", s.quote(m.Text))
			return
		}
		l.mu.Lock()
		delete(l.abandoned, id)
		l.mu.Unlock()
		return
	}
	l.mu.Lock()
	l.notified, c.replied = false, true
	delete(l.abandoned, c.id)
	l.mu.Unlock()
	switch {
	case len(m.Error) > 0:
		c.finish(reply{err: l.failureIn(m, c)})
	case len(m.Result) == 0:
		c.finish(reply{err: withDefaultOutcome(fault.New(fault.Unreachable, fault.CodeBadReply,
			"its reply has neither a result nor an error: %s", s.quote(m.Text)), fault.Unknown)})
	default:
		c.finish(reply{result: m.Result})
	}
}

// finish hands the call its reply. Only the first counts, and none once the call has failed.
func (c *call) finish(r reply) {
	if c.ctx.Err() != nil {
		return // the server may be reacting to our giving up
	}
	select {
	case c.reply <- r:
	default:
	}
}

func (c *call) finished() bool { return len(c.reply) > 0 }

// parseID reads one of our ids, also where a server gave it back as a string or as 1.0.
func parseID(id rawjson.Value) (int64, bool) {
	if id.Kind() == '"' {
		id = rawjson.Text(id)
	}
	number, err := strconv.ParseFloat(string(id), 64)
	return int64(number), err == nil && number == float64(int64(number))
}

func (l *link) callWithID(id rawjson.Value) *call {
	number, ok := parseID(id)
	if !ok {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.calls[number]
}

// likelyCall returns the call that a message without an id must be about, or nil if there are several or none.
func (l *link) likelyCall(origin *call) *call {
	if origin != nil {
		return origin
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	var only *call
	for _, c := range l.calls {
		switch {
		case c.finished() || c.request.Unlimited:
		case only != nil:
			return nil
		default:
			only = c
		}
	}
	return only
}

// callForError returns the call that an error without an id answers. Some servers answer notifications that way too.
func (l *link) callForError(errorObject rawjson.Value, origin *call) *call {
	l.mu.Lock()
	excused := l.notified && wire.ErrorCode(errorObject) != mcp.PARSE_ERROR
	l.notified = false
	for _, c := range l.calls {
		if origin == nil && c.request.Method == wire.MethodDiscover && !c.finished() {
			origin = c
		}
	}
	l.mu.Unlock()
	if origin == nil && excused {
		return nil
	}
	return l.likelyCall(origin)
}

func (l *link) receiveNotification(m wire.Message, origin *call) {
	switch m.Method {
	case wire.MethodProgress:
		if c := l.callWithID(rawjson.Get(m.Params, "progressToken")); c != nil {
			c.clock.progressed()
			if c.request.OnProgress != nil {
				c.request.OnProgress(m.Params)
			}
			return
		}
	case wire.MethodCancelled:
		if l.receiveCancellation(rawjson.Get(m.Params, "requestId")) {
			return
		}
	}
	if origin == nil {
		origin = l.callWithID(rawjson.Get(m.Params, "_meta", mcp.MetaKeySubscriptionID))
	}
	if origin != nil && origin.request.OnNotification != nil {
		origin.request.OnNotification(m)
	} else if handle := l.session.options.OnNotification; handle != nil {
		handle(m)
	}
}

var errWithdrawn = errors.New("the server withdrew its question")

// receiveCancellation reports whether id names one of the server's questions or, as in the modern era, a subscription.
func (l *link) receiveCancellation(id rawjson.Value) bool {
	l.mu.Lock()
	withdraw := l.questions[string(id)]
	l.mu.Unlock()
	if withdraw != nil {
		withdraw(errWithdrawn)
		return true
	}
	c := l.callWithID(id)
	if c == nil || c.request.Method != wire.MethodListen {
		return false
	}
	c.finish(reply{result: rawjson.Value("{}")})
	return true
}

// receiveQuestion answers a request of the server's without holding up the replies behind it.
func (l *link) receiveQuestion(m wire.Message, origin *call) {
	select {
	case l.answering <- struct{}{}:
	case <-l.alive.Done():
		return
	}
	c, parent := l.likelyCall(origin), l.alive
	if c != nil && m.Method != "ping" {
		parent = c.ctx
	}
	ctx, withdraw := context.WithCancelCause(parent)
	l.mu.Lock()
	l.questions[string(m.ID)] = withdraw
	l.mu.Unlock()
	go func() {
		defer func() {
			l.mu.Lock()
			delete(l.questions, string(m.ID))
			l.mu.Unlock()
			withdraw(nil)
			<-l.answering
		}()
		defer context.AfterFunc(l.alive, func() { withdraw(nil) })()
		l.answer(ctx, m, c, origin == nil)
	}()
}

func (l *link) answer(ctx context.Context, m wire.Message, c *call, unnamed bool) {
	var request *Request
	var limit *clock
	if c != nil {
		request, limit = c.request, c.clock
	}
	result, err := l.session.ask(ctx, request, limit, ServerRequest{Method: m.Method, Params: m.Params, Unnamed: unnamed})
	if errors.Is(context.Cause(ctx), errWithdrawn) {
		return
	}
	text := wire.Result(m.ID, result)
	if err != nil {
		failure := fault.From(err)
		if failure.Kind != fault.RPC {
			// The call fails first, so that the server's reaction to the refusal isn't taken for its result.
			if c != nil && ctx.Err() == nil {
				c.fail(err)
			}
			failure.RPC = wire.ErrorObject(mcp.INTERNAL_ERROR, "the client could not answer: "+failure.Code)
		}
		text = wire.Failure(m.ID, failure.RPC)
	}
	_ = l.send(l.alive, outgoing{text: text}) // if this is lost, so is the link
}

// ask puts a question to whoever answers for the request, which may be nil.
func (s *Session) ask(ctx context.Context, request *Request, limit *clock, question ServerRequest) (rawjson.Value, error) {
	if question.Method == "ping" {
		return rawjson.Value("{}"), nil
	}
	asker := s.options.Ask
	if request != nil && request.Ask != nil {
		asker = request.Ask
	}
	if asker == nil {
		return nil, RPCError(mcp.METHOD_NOT_FOUND, "mcpbus does not offer "+question.Method)
	}
	defer limit.pauseForQuestion()()
	return asker(ctx, question)
}
