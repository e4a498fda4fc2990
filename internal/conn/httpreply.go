package conn

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

const (
	hintCut    = "see the server's log, and whether a proxy before it limits the time or the size of a response"
	hintSignIn = "if the page asks for a sign-in, give the proxy's credentials with -H"
)

// errOldSSE is the cause where a POST is answered with the event that opens an HTTP+SSE stream.
var errOldSSE = errors.New("it answered as an older HTTP+SSE server does")

// readReply gives the link the messages of a response, up to the reply to call. Its error says what came instead.
func (l *link) readReply(content *body, events *eventReader, call *call) error {
	s := l.session
	holds, label := content.holds(), content.label()
	if holds != "" && holds != label && (label == jsonType || label == eventStreamType) {
		s.warnf("wrong_content_type", "sent %s under the Content-Type %s", holds, label)
	}
	var text []byte
	var err error
	switch {
	case holds == eventStreamType:
		err = events.deliver(l, call)
		if errors.Is(err, io.EOF) && isReply(events.passedOver) {
			return s.noReply(content, events.passedOver, call)
		}
	case holds == "":
		text = content.beginning()
	case label == jsonType || content.size >= 0:
		text, err = content.all(s.options.MaxMessageBytes)
	default:
		text, err = l.receiveValues(content, call)
	}
	if err != nil {
		return s.streamFailure(events, err)
	}
	if content.cut && !call.finished() && rawjson.Validate(text) != nil {
		return fault.New(fault.Unreachable, fault.CodeConnectionLost, "its response broke off after %s", phrase.Count(len(text), "byte")).WithHint(hintCut)
	}
	if holds == jsonType {
		l.receive(text, call)
	}
	if !call.finished() {
		return s.noReply(content, text, call)
	}
	return nil
}

// receiveValues passes on each message as soon as it is whole: JSON that is sent as a stream may never end.
// It stops at the reply to call, or else returns the text that is no message.
func (l *link) receiveValues(content io.Reader, call *call) (rest []byte, err error) {
	limit := l.session.options.MaxMessageBytes
	limited := &io.LimitedReader{R: content}
	decoder := jsontext.NewDecoder(limited, rawjson.Lenient)
	for !call.finished() {
		limited.N = int64(limit) + 1
		value, err := decoder.ReadValue()
		_, malformed := errors.AsType[*jsontext.SyntacticError](err)
		switch {
		case limited.N == 0 || len(value) > limit:
			return nil, wire.ErrTooLarge
		case malformed || errors.Is(err, io.EOF):
			return bytes.TrimSpace(decoder.UnreadBuffer()), nil
		case err != nil:
			return nil, err
		}
		if m, _, err := wire.Parse(value); err != nil || m.IsReply() {
			return value, nil
		}
		l.receive(value.Clone(), call)
	}
	return nil, nil
}

// noReply explains a successful response that doesn't answer its request.
func (s *Session) noReply(content *body, text []byte, call *call) *fault.Error {
	status := content.response.StatusCode
	// After the handshake, the URL has proved right.
	hint := "see the server's log, and whether a proxy or gateway answered in its place"
	if isHandshake(call.request.Method) {
		hint = "check that the URL is the server's MCP endpoint, which often ends in /mcp"
	}
	what := fmt.Sprintf("%q and no reply to the request: %s", content.response.Header.Get("Content-Type"), s.quote(s.readable(text)))
	switch m, _, err := wire.Parse(text); {
	case len(text) == 0:
		what = "an empty body, where the reply was due"
		hint += "; a proxy must pass on the body of a response to POST"
	case err == nil && m.IsReply():
		what = fmt.Sprintf("the reply to another request: its id is %s, and the request's is %d", cmp.Or(excerpt(string(m.ID)), "absent"), call.id)
		hint = "the server must give back the request's id, and no proxy may change it or answer from a cache"
	case isPage(text):
		what = fmt.Sprintf("a web page (%s) and no reply to the request: %s", cmp.Or(content.label(), "HTML"), s.quote(s.readable(text)))
		hint += "; " + hintSignIn
	case content.unknownEncoding():
		what = fmt.Sprintf("a body in the Content-Encoding %q, which mcpbus cannot read", excerpt(content.encoding()))
		hint = "the server, or a proxy before it, must use gzip or no compression; remove any Accept-Encoding header that you set"
	}
	failure := fault.New(fault.Unreachable, fault.CodeBadReply, "it answered HTTP %d with %s", status, what).WithHint("%s", hint)
	failure.HTTPStatus = status
	return failure
}

// streamFailure explains why a response ended before its reply.
func (s *Session) streamFailure(events *eventReader, err error) *fault.Error {
	what := "it closed the event stream without a reply"
	switch {
	case errors.Is(err, wire.ErrTooLarge):
		return s.tooLarge()
	case errors.Is(err, errOldSSE):
		return fault.New(fault.Unreachable, fault.CodeBadReply, "%w", err)
	case !errors.Is(err, io.EOF):
		return fault.New(fault.Unreachable, fault.CodeConnectionLost, "its response broke off: %w", err).WithHint(hintCut)
	case events.cutShort:
		what = "its event stream broke off in the middle of a message"
	case len(events.passedOver) > 0:
		what += ", after " + s.quote(events.passedOver)
	}
	return fault.New(fault.Unreachable, fault.CodeConnectionLost, "%s", what).WithHint(hintCut)
}
