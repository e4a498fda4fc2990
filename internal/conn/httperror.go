package conn

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/web"
	"mcpbus/internal/base/wire"
)

// How much of an HTTP error's body is read, and for how long.
const (
	maxErrorBody  = 1 << 20
	errorBodyTime = 2 * time.Second
)

// roundTrip sends one request. Any failure, a status from 300 up included, becomes a fault with an outcome.
func (s *Session) roundTrip(client *http.Client, request *http.Request) (*http.Response, error) {
	var written atomic.Bool
	ctx := request.Context()
	response, err := client.Do(request.WithContext(httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		WroteHeaderField: func(string, []string) { written.Store(true) },
	})))
	if err != nil {
		failure := web.Failure(request.URL, err)
		if _, ours := errors.AsType[*fault.Error](err); !ours && ctx.Err() != nil {
			failure = fault.From(context.Cause(ctx))
		}
		if !written.Load() || failure.Kind == fault.NeedsLogin {
			return nil, withDefaultOutcome(failure, fault.NotSent)
		}
		return nil, withDefaultOutcome(failure, fault.Unknown)
	}
	if response.StatusCode < http.StatusMultipleChoices {
		return response, nil
	}
	defer func() { _ = response.Body.Close() }()
	return nil, s.statusFailure(response, s.errorText(newBody(response)))
}

// errorText returns the body of an HTTP error, or its first event's data.
func (s *Session) errorText(content *body) []byte {
	text := content.beginning()
	if _, data, err := s.newEventReader(bytes.NewReader(text)).next(); err == nil {
		return data
	}
	return text
}

// statusError is the cause of a fault for an HTTP status.
type statusError struct {
	status int
	body   []byte
}

func (e *statusError) Error() string {
	return strings.TrimSpace(fmt.Sprintf("HTTP %d %s", e.status, http.StatusText(e.status)))
}

const hintSticky = "the server no longer knows its own session; behind a load balancer, sessions must be sticky"

// statusFailure explains an HTTP error. The modern era sends some JSON-RPC errors under 400 and 404.
func (s *Session) statusFailure(response *http.Response, body []byte) *fault.Error {
	status := response.StatusCode
	failure := fault.New(fault.Unreachable, fault.CodeHTTPError, "%w", &statusError{status, body}).WithHint("%s", statusHint(status))
	m, _, err := wire.Parse(body)
	if err == nil && len(m.Error) > 0 {
		if response.Request.Method == http.MethodPost { // the refusal of a GET answers no message
			s.observe(Event{Kind: Received, Text: m.Text})
		}
		failure.RPC = m.Error
		failure.Message += ": " + RPCFailure(m.Error).Message
	} else if text := s.readable(body); len(text) > 0 {
		failure.Message += ": " + s.quote(text)
	}
	failure.Outcome = fault.Failed
	switch {
	case response.Request.Header.Get(mcp.HeaderSessionID) != "" && blamesSession(status, m, body):
		failure.Code, failure.Outcome = fault.CodeSessionExpired, fault.NotSent
		failure.Hints = []string{hintSticky}
	case status == http.StatusUnauthorized:
		failure.Kind, failure.Code, failure.Outcome = fault.NeedsLogin, "needs_login", fault.NotSent
		failure.Hints = []string{"check the credentials in its headers, or run 'mcpbus auth login'"}
	case status == http.StatusForbidden && isPage(body):
		failure.Hints = []string{"a proxy or firewall before the server may have refused it", hintSignIn}
	case status == http.StatusTooManyRequests:
		failure.Outcome, failure.Hints = fault.NotSent, []string{"--retry N waits and tries again"}
	case status >= http.StatusInternalServerError:
		failure.Outcome = fault.Unknown
	case len(failure.RPC) > 0 && status != http.StatusForbidden && (m.HasID() || isModernError(wire.ErrorCode(m.Error))):
		failure = RPCFailure(m.Error)
	}
	failure.HTTPStatus, failure.RetryAfter = status, web.RetryAfter(response.Header)
	return failure
}

// statusHint returns the next step for a status that proxies give, or "".
func statusHint(status int) string {
	switch status {
	case http.StatusProxyAuthRequired:
		return "put the proxy's user and password in HTTPS_PROXY or HTTP_PROXY"
	case http.StatusRequestEntityTooLarge:
		return "send less, or raise the limit on a request's size in the server or the proxy before it"
	case http.StatusBadGateway, http.StatusServiceUnavailable:
		return "the server is down or busy, or the proxy before it cannot reach it"
	case http.StatusGatewayTimeout:
		return "a proxy gave up waiting for the server: the limit to raise is the proxy's, not --timeout"
	}
	return ""
}

func isPage(body []byte) bool { return strings.HasPrefix(http.DetectContentType(body), "text/html") }

var markup = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?is)<(script|style)\b.*?(</(script|style)>|$)|<!--.*?(-->|$)|<[^>]*(>|$)`)
})

// readable returns a body for quoting: of a web page, only the words.
func (s *Session) readable(body []byte) []byte {
	if isPage(body) {
		page := s.Redact(string(body[:min(len(body), maxErrorBody)]))
		return []byte(phrase.OneLine(html.UnescapeString(markup().ReplaceAllString(page, " "))))
	}
	return bytes.TrimSpace(body)
}

// blamesSession reports whether an error means that the session has expired. An error with the request's id is about a
// request that ran.
func blamesSession(status int, m wire.Message, body []byte) bool {
	const sessionNotFound = -32001
	_, answers := parseID(m.ID)
	named := bytes.Contains(bytes.ToLower(body), []byte("session"))
	if code := wire.ErrorCode(m.Error); status == http.StatusNotFound {
		return code != mcp.METHOD_NOT_FOUND && (!answers || named || code == sessionNotFound)
	}
	return status == http.StatusBadRequest && !answers && named
}

func isModernError(code int) bool {
	return code == mcp.UNSUPPORTED_PROTOCOL_VERSION || code == mcp.MISSING_REQUIRED_CLIENT_CAPABILITY || code == mcp.HEADER_MISMATCH
}
