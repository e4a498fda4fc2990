package auth

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/version"
)

// Where a client's id came from.
const (
	clientConfigured = "configured"
	clientDocument   = "metadata-document"
	clientRegistered = "registered"
)

// client is who mcpbus is to an issuer. Its secret is kept with the tokens.
type client struct {
	ID        string `json:"id"`
	Source    string `json:"source"`
	Method    string `json:"authMethod"`
	Algorithm string `json:"algorithm,omitempty"` // of its JWTs
	// What a registered client is limited to.
	RedirectURI string   `json:"redirectUri,omitempty"`
	Scopes      []string `json:"scopes,omitempty"`
}

// givenClient sets the client that the user named, if any: by id, or by a metadata document that the issuer can take.
func (f *flow) givenClient() (given bool, err error) {
	l := f.next
	switch id := cmp.Or(l.Choices.ClientID, f.server.ClientID); {
	case id != "":
		l.Client = client{ID: id, Source: clientConfigured}
	case l.Choices.ClientMetadataURL != "" && f.found.Issuer.TakesMetadataDocument:
		l.Client = client{ID: l.Choices.ClientMetadataURL, Source: clientDocument}
	default:
		return false, nil
	}
	isKnown := f.previous != nil && f.previous.Client.ID == l.Client.ID
	if isKnown && l.Client.Source == clientConfigured && !sameIssuer(f.previous.Issuer.URL, l.Issuer.URL) {
		return false, f.fail(fault.Blocked, "issuer_changed", "client %s belongs to the issuer %s, but %q now names %s", l.Client.ID, f.previous.Issuer.URL, f.server.Name, l.Issuer.URL).
			WithHint("give a client of the new issuer in --client-id; if this one is valid there too, first run: %s", f.server.Command("logout"))
	}
	l.Client.Method = methodNone
	switch {
	case l.Choices.PrivateKey != "":
		key, err := readSigningKey(l.Choices.PrivateKey)
		if err != nil {
			return false, err
		}
		l.Client.Method, l.Client.Algorithm = methodJWT, key.algorithmFor(f.found.Issuer.SigningAlgorithms)
	case l.Client.Source == clientConfigured:
		l.Secrets.ClientSecret = f.options.ClientSecret
		if l.Secrets.ClientSecret == "" && isKnown {
			l.Secrets.ClientSecret = f.previous.Secrets.ClientSecret
		}
		if l.Secrets.ClientSecret != "" {
			l.Client.Method = secretMethod(f.found.Issuer.AuthMethods)
		}
	}
	return true, nil
}

// secretMethod picks the way to present a secret. Every issuer that doesn't say otherwise takes Basic.
func secretMethod(listed []string) string {
	if slices.Contains(listed, methodPost) && !slices.Contains(listed, methodBasic) {
		return methodPost
	}
	return methodBasic
}

// reusableRegistration reports whether the last login's registered client can serve this one too.
//
// An issuer that has forgotten a client tells only the browser, and we would wait in vain. So a client is
// reused only if it can still refresh; registering again does no harm.
func (f *flow) reusableRegistration(ctx context.Context) bool {
	old := f.previous
	if old == nil || old.Client.Source != clientRegistered || old.Issuer != f.next.Issuer || !old.renewable() ||
		len(old.Client.Scopes) > 0 && !containsAll(old.Client.Scopes, f.next.Requested) {
		return false
	}
	renewed, err := f.renew(ctx, old)
	return err == nil && renewed != nil && renewed.ID == old.ID
}

// register makes a new client at the issuer (RFC 7591).
func (f *flow) register(ctx context.Context, redirectURI string) error {
	issuer := f.found.Issuer
	if issuer.RegistrationEndpoint == "" {
		return f.withClientHint(f.fail(fault.NeedsLogin, "client_required", "the issuer %s doesn't register new clients", issuer.URL))
	}
	asked := f.registration(redirectURI)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, issuer.RegistrationEndpoint, bytes.NewReader(rawjson.MustMarshal(asked)))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	answer, err := f.send(request)
	if err != nil {
		return f.unreachable(ctx, "the registration endpoint "+issuer.RegistrationEndpoint, err)
	}
	if answer.status/100 != 2 {
		return f.registrationRefused(answer)
	}
	given := membersOf(answer.body)
	id, secret := given.text("client_id"), given.text("client_secret")
	if id == "" {
		return f.withClientHint(f.fail(fault.NeedsLogin, "client_required", "the answer of %s to our registration holds no client_id", issuer.RegistrationEndpoint))
	}
	method := cmp.Or(given.text("token_endpoint_auth_method"), secretMethod(issuer.AuthMethods))
	if secret == "" || method != methodBasic && method != methodPost {
		method, secret = methodNone, ""
	}
	f.next.Client = client{ID: id, Source: clientRegistered, Method: method, RedirectURI: redirectURI, Scopes: given.words("scope")}
	f.next.Secrets.ClientSecret = secret
	return nil
}

type registration struct {
	Name            string   `json:"client_name"`
	Version         string   `json:"software_version"`
	ApplicationType string   `json:"application_type"`
	RedirectURIs    []string `json:"redirect_uris"`
	GrantTypes      []string `json:"grant_types"`
	ResponseTypes   []string `json:"response_types"`
	Method          string   `json:"token_endpoint_auth_method"`
	Scope           string   `json:"scope,omitempty"`
}

func (f *flow) registration(redirectURI string) registration {
	issuer := f.found.Issuer
	asked := registration{
		Name: "mcpbus", Version: version.Number(), ApplicationType: "native", RedirectURIs: []string{redirectURI},
		GrantTypes: []string{"authorization_code"}, ResponseTypes: []string{"code"},
		Method: methodNone, Scope: strings.Join(f.next.Requested, " "),
	}
	if len(issuer.GrantTypes) == 0 || slices.Contains(issuer.GrantTypes, "refresh_token") {
		asked.GrantTypes = append(asked.GrantTypes, "refresh_token")
	}
	if len(issuer.AuthMethods) > 0 && !slices.Contains(issuer.AuthMethods, methodNone) {
		asked.Method = secretMethod(issuer.AuthMethods)
	}
	return asked
}

func (f *flow) registrationRefused(answer reply) error {
	failure := f.denied("client_required", "the issuer "+f.found.Issuer.URL+" refused to register mcpbus", answer)
	cause, _ := errors.AsType[*denial](failure)
	switch {
	case cause.status >= 500 || cause.status == http.StatusTooManyRequests:
		failure.Code = "registration_failed"
		return failure.WithHint("try again later, or give a client in --client-id")
	case f.found.Guessed:
		return f.fail(fault.NeedsLogin, "discovery_failed", "server %q wants credentials, but doesn't seem to offer OAuth; tried:%s\n%s: HTTP %d",
			f.server.Name, f.found.attempts(), f.found.Issuer.RegistrationEndpoint, cause.status).
			WithHint("if it takes an API key, put that in the entry's headers; otherwise set oauth.authServerMetadataUrl or give --client-id")
	case cause.code == "invalid_redirect_uri":
		return failure.WithHint("it may want another callback: try --callback-host localhost, --callback-port or --callback-path")
	}
	failure.Kind = fault.NeedsLogin
	return f.withClientHint(failure)
}

func (f *flow) withClientHint(failure *fault.Error) error {
	failure.Hints = []string{"create an OAuth app there with the redirect URI http://localhost:PORT/callback, then run: " +
		f.server.Command("login") + " --client-id ID --callback-port PORT (with its secret, if any, in MCP_CLIENT_SECRET)"}
	if f.found.Issuer.TakesMetadataDocument {
		failure.AppendHint("or host a client metadata document and give --client-metadata-url")
	}
	return failure
}
