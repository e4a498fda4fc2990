package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/version"
	"mcpbus/internal/base/web"
)

const (
	maxDocument  = 1 << 20
	maxRedirects = 5
	maxQuoted    = 300 // bytes of another party's explanation
)

// exchanger sends our own requests, as opposed to the caller's.
type exchanger struct{ *Account }

// RoundTrip adds the configured headers to what goes to the server's origin, where a gateway may want them.
func (e exchanger) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if web.SameOrigin(request.URL, e.url) {
		configured, err := e.configuredHeaders(request.Context())
		if err != nil {
			return nil, err
		}
		for name, values := range configured {
			if request.Header.Get(name) == "" && name != "Authorization" {
				request.Header[name] = values
			}
		}
		request.Host = cmp.Or(configured.Get("Host"), request.Host)
	}
	for name, value := range map[string]string{"Accept": "application/json", "User-Agent": "mcpbus/" + version.Number()} {
		if request.Header.Get(name) == "" {
			request.Header.Set(name, value)
		}
	}
	return e.base.RoundTrip(request)
}

// client returns the client for our own requests. A redirect that it doesn't follow is the answer.
// With documents, a GET may leave its origin.
func (a *Account) client(documents bool) *http.Client {
	return &http.Client{
		Transport: exchanger{a},
		Timeout:   a.server.Timeout,
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if (web.Redirects{Limit: maxRedirects, Documents: documents}).Check(next, via) != nil {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}
}

// checkEndpoint returns why an address that a server named must not be used. Plain HTTP is for a server on this machine.
func (a *Account) checkEndpoint(address string, allowHTTP bool) error {
	u, err := url.Parse(address)
	switch {
	case err != nil || !web.IsPage(u):
		return errors.New("is not an http(s) URL")
	case allowHTTP || web.MayLeadTo(a.url, u):
		return nil
	}
	return errPlainHTTP
}

var errPlainHTTP = errors.New("is plain HTTP")

// reply is a response that is over. Its body is there only if it was wanted.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func headOf(response *http.Response) reply {
	return reply{status: response.StatusCode, header: response.Header}
}

// send is exchange with the usual client.
func (a *Account) send(request *http.Request) (reply, error) {
	return exchange(a.client(true), request)
}

// exchange sends a request and reads the whole reply.
func exchange(client *http.Client, request *http.Request) (reply, error) {
	response, err := client.Do(request)
	if err != nil {
		return reply{}, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxDocument+1))
	if len(body) > maxDocument {
		err = errors.New("the answer is larger than 1 MiB")
	}
	return reply{response.StatusCode, response.Header, body}, err
}

// unreachable returns the error for an exchange with a party that gave no answer.
func (a *Account) unreachable(ctx context.Context, party string, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	kind, code, hint := fault.Unreachable, "auth_unreachable", web.Failure(a.url, err).Hint()
	if wrapper, ok := errors.AsType[*url.Error](err); ok && wrapper.Timeout() {
		kind, code, hint = fault.Timeout, "auth_timeout", "check the network and any proxy, or allow more time with --connect-timeout"
	}
	return a.fail(kind, code, "no usable answer from %s: %w", party, fault.WithoutURL(err)).WithHint("%s", hint)
}

// denial is an issuer's answer that wasn't what we asked for.
type denial struct {
	status int    // zero if it came through the browser
	code   string // OAuth's, if it gave one
	detail string
}

// Error continues a sentence.
func (d *denial) Error() string {
	if d.status == 0 {
		return d.detail
	}
	return fmt.Sprintf(" (HTTP %d)%s", d.status, d.detail)
}

// denied returns the error for a denial. The issuer may have echoed the secrets that it was sent.
func (a *Account) denied(code, what string, answer reply, sent ...string) *fault.Error {
	said := membersOf(answer.body)
	cause, description := &denial{status: answer.status, code: said.errorCode()}, said.errorDescription()
	if cause.code == "" && rawjson.Validate(answer.body) != nil && !strings.Contains(answer.header.Get("Content-Type"), "html") {
		description = string(answer.body)
	}
	cause.detail = explain(cause.code, description, sent...)
	kind := fault.NeedsLogin
	if !cause.isFinal() {
		kind = fault.Unreachable
	}
	failure := a.fail(kind, code, "%s%w", what, cause)
	failure.HTTPStatus, failure.RetryAfter = answer.status, web.RetryAfter(answer.header)
	return failure
}

// explain returns ": code: description", on one short line and without the secrets, or "" if both are empty.
func explain(code, description string, secrets ...string) string {
	text := strings.Join(union([]string{code, strings.TrimSpace(description)}), ": ")
	for _, secret := range secrets {
		if secret != "" && !strings.EqualFold(secret, "Bearer") {
			text = strings.NewReplacer(secret, "***", url.QueryEscape(secret), "***").Replace(text)
		}
	}
	text = phrase.OneLine(text)
	if text == "" {
		return ""
	}
	return ": " + phrase.Clip(text, maxQuoted)
}
