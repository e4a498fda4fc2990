package auth

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/url"
	"slices"

	"golang.org/x/oauth2"

	"mcpbus/internal/base/fault"
)

// asUser logs in through a browser, with an authorization code and PKCE.
func (f *flow) asUser(ctx context.Context) error {
	issuer := f.found.Issuer
	if issuer.AuthorizationEndpoint == "" {
		return f.fail(fault.NeedsLogin, "no_browser_login", "the issuer %s offers no login for people", issuer.URL).WithHint("use --client-credentials")
	}
	if err := f.checkPKCE(); err != nil {
		return err
	}
	back, err := f.clientAndCallback(ctx)
	if err != nil {
		return err
	}
	defer back.close()

	state, verifier := rand.Text(), oauth2.GenerateVerifier()
	answer, err := f.awaitUser(ctx, f.authorizationURL(back.uri, state, verifier), back)
	if err != nil {
		return err
	}
	err = f.redeem(ctx, answer.query, state, url.Values{"code_verifier": {verifier}, "redirect_uri": {back.uri}})
	answer.finish(err == nil)
	return err
}

// checkPKCE fails unless the issuer lists S256, or is silent on PKCE and the user vouches for it.
func (f *flow) checkPKCE() error {
	issuer := f.found.Issuer
	if issuer.SupportsPKCE() || issuer.OmitsPKCE() && f.next.Choices.AssumePKCE {
		return nil
	}
	failure := f.fail(fault.Unreachable, "pkce_unsupported", "the issuer %s doesn't list S256 in code_challenge_methods_supported, and MCP forbids logging in without PKCE", issuer.URL)
	if issuer.OmitsPKCE() {
		return failure.WithHint("if it supports S256 without saying so, as Entra ID and Cognito do, add --assume-pkce to the login")
	}
	return failure.WithHint("ask its operator to list it, or set oauth.authServerMetadataUrl to metadata that does")
}

// clientAndCallback settles the client, and listens at a redirect URI that it may use.
func (f *flow) clientAndCallback(ctx context.Context) (*callback, error) {
	given, err := f.givenClient()
	if err != nil {
		return nil, err
	}
	choices := f.next.Choices
	port, path := cmp.Or(choices.CallbackPort, f.server.CallbackPort), cmp.Or(choices.CallbackPath, "/callback")
	// Apps that people register by hand say localhost. Otherwise an address is safer (RFC 8252, section 8.3).
	host := "127.0.0.1"
	if port != 0 || f.next.Client.Source == clientConfigured {
		host = "localhost"
	}
	host = cmp.Or(choices.CallbackHost, host)
	if given {
		return listen(ctx, host, port, path)
	}
	if back := f.resumeRegistration(ctx, host, port, path); back != nil {
		return back, nil
	}
	back, err := listen(ctx, host, port, path)
	if err != nil {
		return nil, err
	}
	if err := f.register(ctx, back.uri); err != nil {
		back.close()
		return nil, err
	}
	return back, nil
}

// resumeRegistration takes over the last login's client and listens where that expects, or returns nil.
func (f *flow) resumeRegistration(ctx context.Context, host string, port int, path string) *callback {
	if f.previous == nil || f.previous.Client.Source != clientRegistered {
		return nil
	}
	old := f.previous.Client
	back, err := listen(ctx, host, cmp.Or(port, portOf(old.RedirectURI)), path)
	if err != nil {
		return nil
	}
	if back.uri != old.RedirectURI || !f.reusableRegistration(ctx) {
		back.close()
		return nil
	}
	f.next.Client, f.next.Secrets.ClientSecret = old, f.previous.Secrets.ClientSecret
	return back
}

func (f *flow) authorizationURL(redirectURI, state, verifier string) string {
	config := oauth2.Config{
		ClientID: f.next.Client.ID, RedirectURL: redirectURI, Scopes: f.next.Requested,
		Endpoint: oauth2.Endpoint{AuthURL: f.found.Issuer.AuthorizationEndpoint},
	}
	params := []oauth2.AuthCodeOption{oauth2.S256ChallengeOption(verifier)}
	if f.next.Resource != "" {
		params = append(params, oauth2.SetAuthURLParam("resource", f.next.Resource))
	}
	address := config.AuthCodeURL(state, params...)
	if extra := f.extraParams(); len(extra) > 0 {
		address += "&" + extra.Encode()
	}
	return address
}

// redeem checks that the redirect answers our own request to our issuer, trades its code for tokens and stores them.
// Nothing that it says is believed, or shown, before those checks (RFC 9207).
func (f *flow) redeem(ctx context.Context, answer url.Values, state string, grant url.Values) error {
	issuer := f.found.Issuer
	const tellOperator = "no token was requested; if it happens again, tell the server's operator"
	switch {
	case answer.Get("state") != state:
		return f.needsLogin("state_mismatch", "the redirect belongs to another login attempt: its state is not this one's")
	case answer.Has("iss") && !slices.Equal(answer["iss"], []string{issuer.URL}):
		return f.fail(fault.NeedsLogin, "issuer_mismatch", "the redirect comes from the issuer %q, not from %q", answer.Get("iss"), issuer.URL).WithHint(tellOperator)
	case !answer.Has("iss") && issuer.NamesItself:
		return f.fail(fault.NeedsLogin, "issuer_mismatch", "the redirect doesn't name its issuer, though %s says that it always does", issuer.URL).WithHint(tellOperator)
	case answer.Has("error"):
		code := answer.Get("error")
		return f.fail(fault.NeedsLogin, "login_denied", "the issuer %s denied the login%w", issuer.URL,
			&denial{code: code, detail: explain(code, answer.Get("error_description"))})
	}
	grant.Set("grant_type", "authorization_code")
	grant.Set("code", answer.Get("code"))
	if err := f.requestToken(ctx, f.next, grant); err != nil {
		return err
	}
	return f.commit(ctx)
}
