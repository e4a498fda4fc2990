package conn

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/version"
	"mcpbus/internal/base/web"
	"mcpbus/internal/resolve/entry"
)

const (
	maxRedirects = 5
	helperTime   = 10 * time.Second
	// shortestSecretCookie keeps values such as "true" and "en-US" from being masked wherever they stand.
	shortestSecretCookie = 8
)

// RoundTripFunc is a function that serves as an HTTP transport.
type RoundTripFunc func(*http.Request) (*http.Response, error)

// RoundTrip calls f.
func (f RoundTripFunc) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

// httpClient returns the client for one link, which sends the server's headers and cookies, and never leaves its origin.
func (s *Session) httpClient(ctx context.Context) (*http.Client, error) {
	headers, err := s.Headers(ctx)
	if err != nil {
		return nil, err
	}
	server, err := url.Parse(s.entry.URL)
	if err != nil {
		return nil, badURL(err)
	}
	if headers.Get("Accept-Encoding") == "" {
		headers.Set("Accept-Encoding", "gzip") // which leaves the decoding to body, as net/http would trust the label
	}
	next := s.network().WithCookies(server, func(cookie *http.Cookie) {
		if len(cookie.Value) >= shortestSecretCookie {
			s.target.Learn(cookie.Value)
		}
	})
	if s.options.WrapHTTP != nil {
		next = s.options.WrapHTTP(next)
	}
	withHeaders := func(request *http.Request) (*http.Response, error) {
		request = request.Clone(request.Context())
		for name, values := range headers {
			request.Header[name] = values
			if name == "Host" {
				request.Host = values[0]
			}
		}
		return next.RoundTrip(request)
	}
	return &http.Client{Transport: RoundTripFunc(withHeaders), CheckRedirect: s.checkRedirect}, nil
}

// Headers returns the entry's headers, overridden by those that its headersHelper prints.
func (s *Session) Headers(ctx context.Context) (http.Header, error) {
	headers := http.Header{"User-Agent": {"mcpbus/" + version.Number()}}
	// net/http would turn a URL's login into this header itself. Setting it here lets auth see that the user has
	// credentials.
	if address, err := url.Parse(s.entry.URL); err == nil && address.User != nil {
		password, _ := address.User.Password()
		(&http.Request{Header: headers}).SetBasicAuth(address.User.Username(), password)
	}
	for name, value := range s.entry.Headers {
		headers.Set(name, strings.TrimSpace(value))
	}
	helper, runs := s.target.Helper()
	if !runs {
		return headers, nil
	}
	failed := func(format string, args ...any) *fault.Error {
		return fault.New(fault.Unreachable, "helper_failed", "its headersHelper "+format, args...).
			WithHint("it must print a JSON object of header names and string values")
	}
	ctx, stop := context.WithTimeoutCause(ctx, helperTime, failed("took more than %s", helperTime))
	defer stop()
	spec := proc.Spec{Dir: helper.Dir, Environ: helper.Environ}
	spec.Command, spec.Args = proc.Shell(helper.Command)
	output, err := proc.Run(ctx, spec, nil)
	if errors.Is(err, proc.ErrTooMuchOutput) {
		return nil, failed("%v", err)
	} else if err != nil {
		return nil, err
	}
	// What it printed may be a credential, so no message quotes it.
	var printed map[string]string
	switch text := bytes.TrimSpace(bytes.TrimPrefix(output.Stdout, []byte("\ufeff"))); {
	case output.Status.Code != 0:
		failure := failed("exited with status %d", output.Status.Code)
		failure.ExitStatus, failure.Stderr = &output.Status.Code, lastLines(s.Redact(output.Stderr))
		return nil, failure
	case len(text) == 0:
		return nil, failed("printed nothing")
	case rawjson.Unmarshal(text, &printed) != nil:
		return nil, failed("printed something else than headers")
	}
	for name, value := range printed {
		headers.Set(name, value)
	}
	s.target.Learn(entry.Expansion{Entry: entry.Entry{Headers: printed}}.Secrets()...)
	return headers, nil
}

// checkRedirect follows only what keeps the method and the origin, and passes the gate again.
func (s *Session) checkRedirect(next *http.Request, via []*http.Request) error {
	why := web.Redirects{Limit: maxRedirects}.Check(next, via)
	if why == nil {
		return s.admit(next.URL)
	}
	status := next.Response.StatusCode
	failure := fault.New(fault.Unreachable, fault.CodeRedirected, "it redirects (HTTP %d) to %s, %v", status, next.URL.Redacted(), why).
		WithHint("if you trust that address, configure it as the server's URL")
	failure.HTTPStatus, failure.Outcome = status, fault.Failed
	if status == http.StatusFound && !web.SameOrigin(next.URL, via[0].URL) {
		failure.Hints = append(failure.Hints, hintSignIn)
	}
	if status == http.StatusSeeOther { // which points to the result of a request that has run
		failure.Outcome = fault.Unknown
	}
	return failure
}

// admit puts a URL that the server chose through the gate, under the scheme that the entry has.
func (s *Session) admit(address *url.URL) error {
	text := address.String()
	if strings.HasPrefix(s.entry.URL, "ws") {
		text = "ws" + strings.TrimPrefix(text, "http")
	}
	if err := s.target.AdmitURL(text); err != nil {
		return withDefaultOutcome(err, fault.NotSent)
	}
	return nil
}

// whileAlive returns a context that also ends when the link is lost, with the same cause.
func (l *link) whileAlive(ctx context.Context) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	detach := context.AfterFunc(l.alive, func() { cancel(context.Cause(l.alive)) })
	return ctx, func() {
		detach()
		cancel(nil)
	}
}
