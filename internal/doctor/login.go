package doctor

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"time"

	"mcpbus/internal/auth"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/conn"
)

const codeCredentialsRejected = "credentials_rejected"

func refusesCredentials(failure *fault.Error) bool {
	return failure != nil && (failure.Kind == fault.NeedsLogin || failure.Code == codeCredentialsRejected)
}

// checkLogin judges the credentials, given the server's refusal of them if there was one.
func (e *exam) checkLogin(ctx context.Context, refusal *fault.Error) {
	if refusal != nil {
		e.failWith(networkLogin, refusal, "")
	}
	if e.Account == nil {
		return
	}
	authorized := e.network.route().authorized
	loggedIn := authorized && e.Account.Status(ctx).Status == auth.LoggedIn
	ownHeader := authorized && !loggedIn && (refusal == nil || refusal.Code == codeCredentialsRejected)
	if loggedIn && refusal == nil && e.configured() {
		e.warn(hostLogin, "mcpbus is logged in, but Claude Code keeps logins of its own").fix("if it fails there, log in with /mcp in Claude Code")
	}
	credential := "the login's token"
	if ownHeader {
		credential = "the configured Authorization header"
	}
	switch {
	case refusal != nil:
	case !authorized:
		e.pass(networkLogin, "the handshake and the lists need none")
	case e.servesAnyone(ctx):
		e.warn(networkLogin, "%s is unproven: the server lists its tools without it too, and may check it only on tools/call", credential).
			fix("call a tool that changes nothing, with 'mcpbus call'")
	default:
		e.pass(networkLogin, "it accepts %s", credential)
	}
	if ownHeader {
		e.omit(networkOAuth) // a host starts no OAuth either
	} else {
		e.checkDiscovery(ctx, refusal != nil, loggedIn)
	}
}

// servesAnyone reports whether the tools can be listed without an Authorization header.
func (e *exam) servesAnyone(ctx context.Context) bool {
	options := e.options
	options.Observe, options.Retries = nil, 0
	options.WrapHTTP = func(base http.RoundTripper) http.RoundTripper {
		return conn.RoundTripFunc(func(request *http.Request) (*http.Response, error) {
			request = request.Clone(request.Context())
			request.Header.Del("Authorization")
			return base.RoundTrip(request)
		})
	}
	session := conn.New(e.Target, options)
	defer session.Close()
	ctx, stop := context.WithTimeout(ctx, sidePatience)
	defer stop()
	_, err := session.List(ctx, conn.Tools)
	return err == nil
}

// checkDiscovery follows OAuth discovery. What would stop a login fails only if one is needed now.
func (e *exam) checkDiscovery(ctx context.Context, needed, loggedIn bool) {
	if !needed {
		var stop context.CancelFunc
		ctx, stop = context.WithTimeout(ctx, sidePatience)
		defer stop()
	}
	began := time.Now()
	found, err := e.Account.Discover(ctx)
	if err != nil && !needed && !loggedIn && !found.Challenged {
		e.omit(networkOAuth)
		return
	}
	grave, issuer := Warn, found.Issuer
	if needed {
		grave = Fail
	}
	var check *Check
	switch {
	case err != nil:
		check = e.failWith(networkOAuth, e.failure(err), "see the steps")
		check.Status, check.Details = grave, nil
	case found.Guessed:
		check = e.warn(networkOAuth, "it has no OAuth metadata, so a login can only guess at %s", issuer.AuthorizationEndpoint).
			fix(`if it takes an API key, put that in the entry's "headers"; else set oauth.authServerMetadataUrl`)
	case issuer.OmitsPKCE():
		check = e.add(networkOAuth, grave, "its issuer, %s, doesn't say that it offers PKCE, without which no client may log in through a browser", issuer.URL).
			fix("have the issuer list S256 in code_challenge_methods_supported; if it supports S256 already, log in with --assume-pkce")
	case !issuer.SupportsPKCE():
		check = e.add(networkOAuth, grave, "its issuer, %s, doesn't offer PKCE, without which no client may log in through a browser", issuer.URL).
			fix("have the issuer list S256 in code_challenge_methods_supported")
	case !loggedIn && issuer.RegistrationEndpoint == "" && !issuer.TakesMetadataDocument && e.entry.OAuth.ClientID == "":
		check = e.warn(networkOAuth, "its issuer, %s, lets no client register itself", issuer.URL).
			fix("register one there, and set oauth.clientId in the entry")
	default:
		check = e.pass(networkOAuth, "its issuer is %s", issuer.URL)
	}
	check.took(time.Since(began))
	for _, step := range found.Steps {
		check.detail(fmt.Sprintf("%s %s: %s", step.Stage, step.URL, cmp.Or(step.Problem, fmt.Sprintf("HTTP %d", step.Status))))
	}
}
