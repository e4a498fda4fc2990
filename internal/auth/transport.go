package auth

import (
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/web"
)

// RoundTrip sends a request with the stored login's token, if there is one and the request is for the
// server's origin. After a 401 it renews the token and sends the request once more. A 401 that this doesn't
// mend, or a 403 for want of a scope, comes back as a *fault.Error.
//
// Each request sees the store as it is then, so a login or logout by another process counts at once.
func (a *Account) RoundTrip(request *http.Request) (*http.Response, error) {
	if !web.SameOrigin(request.URL, a.url) {
		return a.base.RoundTrip(request)
	}
	if isCredential(request.Header.Get("Authorization")) {
		return a.sendOwnCredentials(request)
	}
	ctx := request.Context()
	used, err := a.usableLogin(ctx)
	if err != nil {
		if request.Body != nil {
			_ = request.Body.Close()
		}
		return nil, err
	}
	response, err := a.sendAs(used, request)
	if err != nil || !headOf(response).isRefusal() {
		return response, err
	}
	answer := discard(response)
	canResend := request.GetBody != nil || request.Body == nil || request.Body == http.NoBody
	if !canResend || answer.wantsScope() || !a.worthRenewing(used) {
		return nil, a.refused(ctx, used, answer)
	}

	renewed, err := a.renew(ctx, used)
	if err != nil && fault.From(err).Kind == fault.NeedsLogin {
		a.remember(ctx, used, answer.challenge(), false)
	}
	if err != nil {
		return nil, err
	}
	if renewed == nil {
		return nil, a.refused(ctx, used, answer)
	}
	again := request.Clone(ctx)
	if request.GetBody != nil {
		if again.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
	response, err = a.sendAs(renewed, again)
	if err != nil || !headOf(response).isRefusal() {
		return response, err
	}
	answer = discard(response)
	if !answer.wantsScope() {
		a.futile.Store(renewed)
	}
	return nil, a.refused(ctx, renewed, answer)
}

// worthRenewing keeps a batch from spending a refresh on each request to a server that takes none of our tokens.
func (a *Account) worthRenewing(l *login) bool {
	return l != nil && (l != a.futile.Load() || time.Since(l.ObtainedAt) > time.Minute)
}

// sendOwnCredentials sends a request whose Authorization header the user set. OAuth stays out of it.
func (a *Account) sendOwnCredentials(request *http.Request) (*http.Response, error) {
	response, err := a.base.RoundTrip(request)
	if err != nil || !headOf(response).isRefusal() {
		return response, err
	}
	answer := discard(response)
	said := answer.challenge()
	detail := explain(said.Error, said.Description, strings.Fields(request.Header.Get("Authorization"))...)
	if answer.wantsScope() && len(said.Scopes) > 0 {
		detail += "; it wants the scope " + strings.Join(said.Scopes, " ")
	}
	failure := a.fail(fault.Unreachable, "credentials_rejected", "rejected the configured Authorization header (HTTP %d)%s", answer.status, detail).About(a.server.Name)
	failure.HTTPStatus = answer.status
	return nil, failure.WithHint("correct the header's value, or remove the header to log in with OAuth")
}

// refused remembers what the server asked for and returns the error that says so.
func (a *Account) refused(ctx context.Context, used *login, answer reply) error {
	said, stepUp := answer.challenge(), answer.wantsScope()
	a.remember(ctx, used, said, stepUp)
	wanted := "the scope " + strings.Join(said.Scopes, " ")
	var failure *fault.Error
	switch {
	case used == nil:
		failure = a.needsLogin("login_required", "needs a login").About(a.server.Name)
	case !stepUp && a.unusable(used) != nil:
		failure = fault.From(a.unusable(used))
	case !stepUp:
		failure = a.needsLogin("login_rejected", "rejects the login's token%s", explain(said.Error, said.Description, used.Secrets.AccessToken)).About(a.server.Name)
	case len(said.Scopes) == 0:
		failure = a.needsLogin("insufficient_scope", "wants a scope that the login lacks, and doesn't say which%s", explain("", said.Description, used.Secrets.AccessToken)).About(a.server.Name)
		failure.WithHint("%s --scope SCOPES", failure.Hint())
	case containsAll(used.Requested, said.Scopes):
		failure = a.needsLogin("insufficient_scope", "wants %s, which the last login already asked for", wanted).About(a.server.Name)
		failure.Hints = []string{"the account may not be allowed it; to log in again, " + failure.Hint()}
	default:
		failure = a.needsLogin("insufficient_scope", "wants %s, which the login lacks", wanted).About(a.server.Name)
	}
	failure.HTTPStatus = answer.status
	return failure
}

// sendAs sends a request with the token of l, which may be nil.
func (a *Account) sendAs(l *login, request *http.Request) (*http.Response, error) {
	if l != nil {
		a.server.Learn(l.Secrets.AccessToken)
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+l.Secrets.AccessToken)
	}
	return a.base.RoundTrip(request)
}

// discard closes a response. It reads a short body first, so that the connection can serve the next request.
func discard(response *http.Response) reply {
	if response.ContentLength > 0 && response.ContentLength <= 4096 {
		defer time.AfterFunc(100*time.Millisecond, func() { _ = response.Body.Close() }).Stop()
		_, _ = io.Copy(io.Discard, response.Body)
	}
	_ = response.Body.Close()
	return headOf(response)
}

func containsAll(have, want []string) bool {
	return slices.Equal(union(have, want), union(have))
}
