package auth

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"mcpbus/internal/fault"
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
	if err := l.addAssertion(grant); err != nil {
		return err
	}
	// Only this Config takes further parameters, such as resource, with every type of grant.
	config := clientcredentials.Config{
		ClientID: l.Client.ID, ClientSecret: l.Secrets.ClientSecret,
		TokenURL: l.Issuer.Token, EndpointParams: grant, AuthStyle: oauth2.AuthStyleInParams,
	}
	if l.Client.Method == methodBasic {
		config.AuthStyle = oauth2.AuthStyleInHeader
	}
	client := a.client(false)
	client.Timeout = max(client.Timeout, tokenTimeout)
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	if answer, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return a.denied("token_refused", "the issuer "+l.Issuer.URL+" gave no token", reply{answer.Response.StatusCode, answer.Response.Header, answer.Body},
			l.Secrets.RefreshToken, l.Secrets.ClientSecret, grant.Get("code"), grant.Get("code_verifier"), grant.Get("client_assertion"))
	}
	if err != nil {
		return a.unreachable(ctx, "the token endpoint "+l.Issuer.Token, err)
	}
	if !isBearer(token.TokenType) || strings.ContainsFunc(token.AccessToken, unicode.IsControl) {
		return a.fail(fault.Unreachable, "token_unusable", "the issuer %s gave a token that can't be sent as a bearer token", l.Issuer.URL).
			WithHint("have the issuer give this client plain bearer tokens")
	}
	// The library hands back the old refresh token if no new one came.
	l.Secrets.AccessToken, l.Secrets.RefreshToken = token.AccessToken, token.RefreshToken
	l.ObtainedAt, l.ExpiresAt = time.Now().UTC(), token.Expiry.UTC()
	if scope, _ := token.Extra("scope").(string); scope != "" {
		l.Granted = strings.Fields(scope)
	}
	return nil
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
	form := url.Values{"token": {token}, "token_type_hint": {kind}}
	if err := l.addAssertion(form); err != nil {
		return err
	}
	if l.Client.Method != methodBasic {
		form.Set("client_id", l.Client.ID)
	}
	if l.Client.Method == methodPost {
		form.Set("client_secret", l.Secrets.ClientSecret)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, l.Issuer.Revocation, strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if l.Client.Method == methodBasic {
		request.SetBasicAuth(url.QueryEscape(l.Client.ID), url.QueryEscape(l.Secrets.ClientSecret))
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
