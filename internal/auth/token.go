package auth

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"mcpbus/internal/base/fault"
)

// How a client proves who it is at the token endpoint.
const (
	methodNone  = "none"
	methodBasic = "client_secret_basic"
	methodPost  = "client_secret_post"
	methodJWT   = "private_key_jwt"
)

// tokenTimeout is the least time that a token request is given, since giving up on one can spend a grant for nothing.
const tokenTimeout = 30 * time.Second

// requestToken presents a grant at l's token endpoint and puts the answer in l.
func (a *Account) requestToken(ctx context.Context, l *login, grant url.Values) error {
	if l.Resource != "" {
		grant.Set("resource", l.Resource)
	}
	request, err := a.clientRequest(ctx, l, l.Issuer.Token, grant)
	if err != nil {
		return err
	}
	client := a.client(false)
	client.Timeout = max(client.Timeout, tokenTimeout)
	answer, err := exchange(client, request)
	if err != nil {
		return a.unreachable(ctx, "the token endpoint "+l.Issuer.Token, err)
	}
	token := membersOf(answer.body)
	if answer.status/100 != 2 || token.errorCode() != "" {
		return a.denied("token_refused", "the issuer "+l.Issuer.URL+" gave no token", answer,
			l.Secrets.RefreshToken, l.Secrets.ClientSecret, grant.Get("code"), grant.Get("code_verifier"), grant.Get("client_assertion"))
	}
	return a.adoptToken(l, token)
}

// adoptToken puts a token endpoint's answer in l. What the answer leaves out of the refresh token and scopes stays as it was.
func (a *Account) adoptToken(l *login, token members) error {
	access := token.text("access_token")
	if access == "" {
		return a.fail(fault.Unreachable, "token_unusable", "the answer of the token endpoint %s holds no access_token%s", l.Issuer.Token,
			explain("", token.errorDescription(), l.Secrets.RefreshToken, l.Secrets.ClientSecret)).
			WithHint("if a proxy or a network's sign-in page answers in its place, get past that; otherwise tell the issuer's operator")
	}
	if !isBearer(strings.Join(token.words("token_type"), " ")) || strings.ContainsFunc(access, unicode.IsControl) {
		return a.fail(fault.Unreachable, "token_unusable", "the issuer %s gave a token that can't be sent as a bearer token", l.Issuer.URL).
			WithHint("have the issuer give this client plain bearer tokens")
	}
	l.Secrets.AccessToken, l.Secrets.RefreshToken = access, cmp.Or(token.text("refresh_token"), l.Secrets.RefreshToken)
	l.ObtainedAt, l.ExpiresAt = time.Now().UTC(), time.Time{}
	if lifetime := token.lifetime(); lifetime != 0 {
		l.ExpiresAt = l.ObtainedAt.Add(lifetime)
	}
	if scopes := token.words("scope"); len(scopes) > 0 {
		l.Granted = scopes
	}
	return nil
}

// clientRequest returns a request that posts form to an endpoint of l's issuer, with the proof of who the client is.
func (a *Account) clientRequest(ctx context.Context, l *login, endpoint string, form url.Values) (*http.Request, error) {
	a.server.Learn(union([]string{l.Secrets.AccessToken, l.Secrets.RefreshToken, l.Secrets.ClientSecret})...)
	if err := l.addAssertion(form); err != nil {
		return nil, err
	}
	if l.Client.Method != methodBasic {
		form.Set("client_id", l.Client.ID)
	}
	if l.Client.Method == methodPost {
		form.Set("client_secret", l.Secrets.ClientSecret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, strings.NewReader(form.Encode()))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if l.Client.Method == methodBasic {
		request.SetBasicAuth(url.QueryEscape(l.Client.ID), url.QueryEscape(l.Secrets.ClientSecret))
		a.server.Learn(strings.TrimPrefix(request.Header.Get("Authorization"), "Basic "))
	}
	return request, nil
}

// isBearer reports whether we know how to send a token of this type; no other may be used (RFC 6749, section 7.1).
// Some issuers leave the type out, and Slack says whose its bearer token is.
func isBearer(tokenType string) bool {
	return slices.Contains([]string{"bearer", "", "user", "bot"}, strings.ToLower(tokenType))
}

// revoke asks the issuer to end l's tokens (RFC 7009), the refresh token first.
func (a *Account) revoke(ctx context.Context, l *login) error {
	if err := a.revokeToken(ctx, l, l.Secrets.RefreshToken, "refresh_token"); err != nil {
		return err
	}
	err := a.revokeToken(ctx, l, l.Secrets.AccessToken, "access_token")
	// Issuers need not be able to revoke access tokens, which lapse by themselves.
	if denial, ok := errors.AsType[*denial](err); ok && denial.isFinal() && l.Secrets.RefreshToken != "" {
		return nil
	}
	return err
}

func (a *Account) revokeToken(ctx context.Context, l *login, token, kind string) error {
	if token == "" {
		return nil
	}
	request, err := a.clientRequest(ctx, l, l.Issuer.Revocation, url.Values{"token": {token}, "token_type_hint": {kind}})
	if err != nil {
		return err
	}
	answer, err := a.send(request)
	if err != nil {
		return a.unreachable(ctx, "the revocation endpoint "+l.Issuer.Revocation, err)
	}
	if answer.status/100 != 2 {
		return a.denied("revocation_refused", "the issuer refused", answer, token, l.Secrets.ClientSecret)
	}
	return nil
}
