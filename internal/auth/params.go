package auth

import (
	"net/url"
	"slices"
	"strings"

	"mcpbus/internal/base/fault"
)

// checkAuthParam returns why pair is no KEY=VALUE that the user may add to our requests.
func checkAuthParam(pair string) error {
	key, _, found := strings.Cut(pair, "=")
	if !found || strings.TrimSpace(key) == "" {
		return fault.New(fault.Usage, "usage", "--auth-param takes KEY=VALUE, such as audience=api")
	}
	refusal := fault.New(fault.Usage, "usage", "--auth-param can't set %q, which would replace a parameter that mcpbus sends", key)
	// Some issuers ignore the case of a name, or the space around it.
	switch name := strings.ToLower(strings.TrimSpace(key)); name {
	case "scope", "resource", "client_id":
		return refusal.WithHint("use --%s", strings.ReplaceAll(name, "_", "-"))
	case "redirect_uri":
		return refusal.WithHint("use --callback-host, --callback-port and --callback-path")
	case "client_secret":
		return refusal.WithHint("put the secret in MCP_CLIENT_SECRET")
	case "response_type", "state", "code_challenge", "code_challenge_method",
		"grant_type", "code", "code_verifier", "refresh_token", "client_assertion", "client_assertion_type",
		"request", "request_uri": // a request object overrides every other parameter (RFC 9101)
		return refusal.WithHint("leave it out")
	}
	return nil
}

// authParams returns the parameters of --auth-param.
func (c Choices) authParams() url.Values {
	params := url.Values{}
	for _, pair := range c.AuthParams {
		key, value, _ := strings.Cut(pair, "=")
		params.Add(key, value)
	}
	return params
}

// extraParams returns what an authorization request carries beyond OAuth's own parameters: the user's,
// and those that ask for a refresh token, unless the user or the endpoint's address has set them.
func (f *flow) extraParams() url.Values {
	issuer, params := f.found.Issuer, f.next.Choices.authParams()
	fixed := canonical(issuer.AuthorizationEndpoint).Query()
	suggest := func(key, value string) {
		if !params.Has(key) && !fixed.Has(key) {
			params.Set(key, value)
		}
	}
	// Google has this in place of the scope offline_access.
	if sameIssuer(issuer.URL, "https://accounts.google.com") {
		suggest("access_type", "offline")
	}
	// Either way of asking counts only when the user is asked to consent.
	if slices.Contains(f.next.Requested, offlineAccess) || params.Get("access_type") == "offline" {
		suggest("prompt", "consent")
	}
	return params
}
