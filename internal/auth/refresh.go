package auth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"mcpbus/internal/base/fault"
)

// refreshGrace is how long a refresh may outlast its command. The issuer may have spent the old refresh
// token already, and its answer holds the only copy of the next.
const refreshGrace = 2 * time.Second

const askForRefreshToken = "some issuers give a refresh token only when asked, as with --auth-param access_type=offline"

// Token returns an access token, renewed first if it is about to expire.
func (a *Account) Token(ctx context.Context) (string, error) {
	current, err := a.usableLogin(ctx)
	switch {
	case err != nil:
		return "", err
	case current == nil:
		return "", a.needsLogin("login_required", "there is no login for %q", a.server.Name)
	}
	if err := a.unusable(current); err != nil {
		return "", err
	}
	return current.Secrets.AccessToken, nil
}

// unusable returns why only a new login can help, or nil.
func (a *Account) unusable(l *login) error {
	switch {
	case l.Ended != "":
		return a.needsLogin("login_expired", "the login for %q has ended: %s", a.server.Name, l.Ended)
	case l.expired() && !l.renewable():
		failure := a.needsLogin("login_expired", "the login for %q has expired, and came with no refresh token", a.server.Name)
		return failure.WithHint("%s; to log in again, %s", askForRefreshToken, failure.Hint())
	}
	return nil
}

// usableLogin returns the login to send a request with, or nil if none is stored.
func (a *Account) usableLogin(ctx context.Context) (*login, error) {
	current, err := a.load(ctx)
	switch {
	case err != nil || current == nil:
		return nil, err
	case current.Ended != "":
		return nil, a.unusable(current)
	case !current.due() || !current.renewable():
		return current, nil
	}
	renewed, err := a.renew(ctx, current)
	if err != nil && fault.From(err).Kind != fault.NeedsLogin && !current.expired() {
		return current, nil
	}
	return renewed, err
}

// renew returns a login with a newer token than stale's, or nil if there is no way to one. Of all the
// processes that find the same token stale, the first refreshes it and the rest read what that one stored.
func (a *Account) renew(ctx context.Context, stale *login) (*login, error) {
	unlock, err := a.lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	current, err := a.load(ctx)
	switch {
	case err != nil || current == nil:
		return nil, err
	case current.Ended != "":
		return nil, a.unusable(current)
	case !current.ObtainedAt.Equal(stale.ObtainedAt) && !current.expired():
		return current, nil
	case !current.renewable():
		return nil, nil
	}
	// A single-use refresh token is spent only if its successor can be stored.
	if err := a.save(current); err != nil {
		return nil, err
	}

	ctx, cancel := withGrace(ctx, refreshGrace)
	defer cancel()
	next := *current
	err = a.requestToken(ctx, &next, next.renewal())
	if denial, ok := errors.AsType[*denial](err); ok && denial.isFinal() {
		next.Ended = "the issuer refused to renew it" + denial.Error()
		next.Secrets.AccessToken, next.Secrets.RefreshToken = "", ""
		if err := a.save(&next); err != nil {
			return nil, err
		}
		return nil, a.unusable(&next)
	}
	if err != nil {
		failure := fault.From(err)
		if failure.Kind == fault.Unreachable || failure.Kind == fault.Timeout {
			failure.Hints = []string{"the login is kept: try again later, or run: " + a.server.Command("login")}
		}
		return nil, failure
	}
	return &next, a.save(&next)
}

// renewal returns the grant that gets l its next token.
func (l *login) renewal() url.Values {
	grant := l.Choices.authParams()
	grant.Set("grant_type", "client_credentials")
	scopes := l.Requested
	if !l.Choices.ClientCredentials {
		grant = url.Values{"grant_type": {"refresh_token"}, "refresh_token": {l.Secrets.RefreshToken}}
		scopes = l.Granted
	}
	if len(scopes) > 0 && (l.Choices.ClientCredentials || l.Choices.RepeatScope) {
		grant.Set("scope", strings.Join(scopes, " "))
	}
	return grant
}

// isFinal reports whether the issuer has judged the grant, as opposed to being busy, broken or behind a proxy that is.
func (d *denial) isFinal() bool {
	switch d.code {
	case "temporarily_unavailable", "server_error", "slow_down":
		return false
	case "invalid_grant", "invalid_client":
		return d.status < 500 && d.status != http.StatusTooManyRequests
	}
	return d.status == http.StatusBadRequest || d.status == http.StatusUnauthorized || d.status == http.StatusOK
}

// withGrace returns a context that ends a while after ctx does.
func withGrace(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	lasting, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		time.AfterFunc(grace, func() { cancel(context.Cause(ctx)) })
	})
	return lasting, func() { stop(); cancel(nil) }
}
