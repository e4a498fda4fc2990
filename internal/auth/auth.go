// Package auth logs in to remote servers with OAuth 2.1, keeps the tokens, and adds them to requests.
//
// A login belongs to one server URL and one issuer. Its access token goes only to that server's origin, and
// its refresh token and client secret only to the endpoints that the issuer named at login.
package auth

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve"
)

// Server is what this package needs to know of a remote server.
type Server struct {
	Name string
	URL  string // http(s) or ws(s)
	// Headers returns the configured ones. They accompany our own requests to the server's origin.
	Headers func(context.Context) (http.Header, error)
	// Entry identifies the configuration: a refusal of one entry says nothing about an edited one.
	Entry string
	// Command spells `mcpbus auth VERB` for this server as the user would type it.
	Command func(verb string) string
	// Redact hides the configuration's secrets in a message.
	Redact func(string) string
	// Learn is told each secret that is sent, since the server or its issuer may echo it in something that the caller shows.
	Learn func(secrets ...string)
	// Timeout bounds each of our own exchanges with the server or its issuer, but for a token request.
	Timeout time.Duration

	// The entry's oauth settings.
	ClientID     string
	CallbackPort int
	Scopes       []string
	MetadataURL  string
	Resource     string
}

// ServerOf returns what a target's entry says. The caller adds Headers, Command and Timeout.
func ServerOf(t *resolve.Target) Server {
	e := t.Entry()
	return Server{
		Name: t.Name(), URL: e.URL, Redact: t.Redact, Learn: t.Learn,
		// Unlike the target's key, this covers -H and not the working folder.
		Entry:    fmt.Sprintf("%.16x", sha256.Sum256(rawjson.MustMarshal(e))),
		ClientID: e.OAuth.ClientID, CallbackPort: e.OAuth.CallbackPort, Scopes: strings.Fields(e.OAuth.Scopes), MetadataURL: e.OAuth.AuthServerMetadataURL,
		Resource: e.OAuth.Resource,
	}
}

// Account is the user's login at one server, which may not exist yet. It is safe for concurrent use.
type Account struct {
	server Server
	url    *url.URL // canonical
	key    string   // names the account's files
	store  *Store
	base   http.RoundTripper

	headers atomic.Pointer[http.Header] // the configured ones, once they have been asked for
	futile  atomic.Pointer[login]       // the last renewal that the server refused as well

	mu     sync.Mutex
	text   []byte // the stored file as last read or written
	cached *login // what text says
}

// Account returns the account at server, whose every exchange goes through base. It reads nothing yet.
func (s *Store) Account(server Server, base http.RoundTripper) *Account {
	address := canonical(server.URL)
	digest := sha256.Sum256([]byte(address.String()))
	return &Account{server: server, url: address, key: hex.EncodeToString(digest[:16]), store: s, base: base}
}

// fail returns an error about this server. No request of the caller's has run.
func (a *Account) fail(kind fault.Kind, code, format string, args ...any) *fault.Error {
	failure := fault.New(kind, code, format, args...)
	failure.Message = a.server.Redact(failure.Message)
	failure.Server, failure.Phase, failure.Outcome = a.server.Name, "auth", fault.NotSent
	return failure
}

// needsLogin returns an error whose remedy is the login command.
func (a *Account) needsLogin(code, format string, args ...any) *fault.Error {
	return a.fail(fault.NeedsLogin, code, format, args...).WithHint("run: %s", a.server.Command("login"))
}

// hasOwnCredentials reports whether the configuration sets Authorization, which takes the place of a login.
func (a *Account) hasOwnCredentials(ctx context.Context) (bool, error) {
	headers, err := a.configuredHeaders(ctx)
	return isCredential(headers.Get("Authorization")), err
}

// configuredHeaders asks only once, since a headersHelper may be slow or want a fingerprint.
func (a *Account) configuredHeaders(ctx context.Context) (http.Header, error) {
	if known := a.headers.Load(); known != nil {
		return *known, nil
	}
	headers, err := a.server.Headers(ctx)
	if err == nil {
		a.headers.Store(&headers)
	}
	return headers, err
}

// isCredential is false for what "${TOKEN:-}" and "Bearer ${TOKEN:-}" leave of an Authorization header.
func isCredential(header string) bool {
	header = strings.TrimSpace(header)
	return header != "" && !strings.EqualFold(header, "Bearer")
}
