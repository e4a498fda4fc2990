package testscripts

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"golang.org/x/oauth2"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/demo"
	"mcpbus/testscripts/mock"
)

func init() { commands["issuer"] = issuerVerb }

var mockIssuers perScript[mockIssuer]

// mockIssuer is a strict authorization server with single-use refresh tokens and, at another origin, the
// demo server behind a check of its tokens.
type mockIssuer struct {
	mu             sync.Mutex
	origin, root   string // of the MCP server, and of the issuer
	pem            []byte // their certificate and its key
	demo           http.Handler
	settings       map[string]string
	answers        map[string][]string // by path: status, body, and headers
	log            []string
	serial         int
	clients        map[string]mockClient
	codes          map[string]url.Values // the authorization requests
	access, renews map[string]string     // each token's scopes
}

type mockClient struct{ secret, method, redirect string }

// issuerVerb drives the mock.
//
//	issuer start [KEY=VALUE…]  sets $MCP (the server's URL), $ORIGIN and $PORT (its), $ISSUER and BROWSER
//	issuer start tls           the same over mutual TLS, with the certificate and its key in $PEM
//	issuer set KEY=VALUE…
//	issuer answer PATH [STATUS BODY [HEADER…]]  answers PATH so, or normally again
//	issuer forget access|clients…
//	issuer log  prints the requests since it was last asked
//
// The keys: issuer.MEMBER, resource.MEMBER, client.MEMBER and token.MEMBER set JSON in those documents, or
// remove it if empty; redirect.PARAM likewise. path is the issuer's, and metadataAt and resourceAt are where
// its and the server's metadata are. challenge is the 401's header. guard=calls checks only tools/call, and
// guard=off nothing. needs.TOOL is a scope, and delay holds back a token.
// upstream is the URL of a server to guard in place of the demo. The client "preset" has the secret and method of those keys.
func issuerVerb(ts *testscript.TestScript, neg bool, args []string) {
	if neg || len(args) == 0 {
		ts.Fatalf("usage: issuer VERB ARGS...")
	}
	if args[0] == "start" {
		startIssuer(ts, slices.Contains(args, "tls"))
	}
	m := mockIssuers.of(ts)
	m.mu.Lock()
	defer m.mu.Unlock()
	switch args[0] {
	case "start", "set":
		for _, pair := range args[1:] {
			key, value, _ := strings.Cut(pair, "=")
			m.settings[key] = value
		}
		ts.Setenv("ISSUER", m.name())
	case "answer":
		m.answers[args[1]] = args[2:]
	case "forget":
		for _, what := range args[1:] {
			switch what {
			case "access":
				clear(m.access)
			case "clients":
				clear(m.clients)
			default:
				ts.Fatalf("the issuer can't forget %q", what)
			}
		}
	case "log":
		_, _ = fmt.Fprint(ts.Stdout(), strings.Join(m.log, ""))
		m.log = nil
	default:
		ts.Fatalf("unknown verb %q", args[0])
	}
}

func startIssuer(ts *testscript.TestScript, secure bool) {
	m := newMockIssuer(secure, ts.Defer)
	mockIssuers.set(ts, m)
	if secure {
		ts.Setenv("PEM", ts.MkAbs("issuer.pem"))
		ts.Check(os.WriteFile(ts.Getenv("PEM"), m.pem, 0o600))
	}
	ts.Setenv("ORIGIN", m.origin)
	ts.Setenv("PORT", m.origin[strings.LastIndex(m.origin, ":")+1:])
	ts.Setenv("MCP", m.origin+demo.Path)
	ts.Setenv("BROWSER", "browse")
}

// newMockIssuer starts the servers, and gives atEnd what stops them.
func newMockIssuer(secure bool, atEnd func(func())) *mockIssuer {
	m := &mockIssuer{
		settings: map[string]string{}, answers: map[string][]string{}, clients: map[string]mockClient{},
		codes: map[string]url.Values{}, access: map[string]string{}, renews: map[string]string{},
	}
	ctx, stop := context.WithCancel(context.Background())
	socket := httptest.NewUnstartedServer(nil).Listener
	go func() { _ = demo.ServeHTTP(ctx, socket) }()
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		m.mu.Lock()
		defer m.mu.Unlock()
		upstream, _ := url.Parse(cmp.Or(m.settings["upstream"], "http://"+socket.Addr().String()))
		r.SetURL(&url.URL{Scheme: "http", Host: upstream.Host})
	}}
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	m.demo = proxy
	server, issuer := httptest.NewUnstartedServer(m), httptest.NewUnstartedServer(m)
	for _, s := range []*httptest.Server{server, issuer} {
		s.Config.ErrorLog = log.New(io.Discard, "", 0)
		if secure {
			m.pem = mock.StartTLS(s, true)
		} else {
			s.Start()
		}
	}
	m.origin, m.root = server.URL, issuer.URL
	atEnd(func() { stop(); server.Close(); issuer.Close() })
	return m
}

func (m *mockIssuer) name() string { return m.root + m.settings["path"] }

func (m *mockIssuer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	if m.answer(w, r, body) {
		return
	}
	m.demo.ServeHTTP(w, r)
}

// answer handles a request, unless it is one for the MCP server that may pass.
func (m *mockIssuer) answer(w http.ResponseWriter, r *http.Request, body []byte) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	atServer, path := strings.HasSuffix(m.origin, "/"+r.Host), r.URL.Path
	m.record(r, atServer, body)
	switch canned := m.answers[path]; {
	case len(canned) > 0:
		for _, header := range canned[2:] {
			name, value, _ := strings.Cut(header, ": ")
			w.Header().Set(name, value)
		}
		status, _ := strconv.Atoi(canned[0])
		w.WriteHeader(status)
		_, _ = fmt.Fprint(w, canned[1])
	case atServer && (path == demo.Path || m.settings["upstream"] != "" && !strings.HasPrefix(path, "/.well-known/")):
		return m.refuse(w, r, body)
	case atServer && path == cmp.Or(m.settings["resourceAt"], "/.well-known/oauth-protected-resource/mcp"):
		m.send(w, http.StatusOK, "resource.", `{"resource":%q,"authorization_servers":[%q]}`, m.origin+demo.Path, m.name())
	case !atServer && path == cmp.Or(m.settings["metadataAt"], "/.well-known/oauth-authorization-server"):
		m.send(w, http.StatusOK, "issuer.", `{"issuer":%q,"authorization_endpoint":"%[2]s/authorize","token_endpoint":"%[2]s/token",
			"registration_endpoint":"%[2]s/register","revocation_endpoint":"%[2]s/revoke","code_challenge_methods_supported":["S256"]}`, m.name(), m.root)
	case !atServer && path == "/register":
		m.register(w, body)
	case !atServer && path == "/authorize":
		m.authorize(w, r)
	case !atServer && (path == "/token" || path == "/revoke"):
		m.grant(w, r)
	default:
		http.NotFound(w, r)
	}
	return true
}

// record logs a request as: server|issuer METHOD PATH, its parameters in order or its JSON, and notable headers.
func (m *mockIssuer) record(r *http.Request, atServer bool, body []byte) {
	words := []string{map[bool]string{true: "server", false: "issuer"}[atServer], r.Method, r.URL.Path}
	_ = r.ParseForm()
	if len(r.Form) == 0 && len(body) > 0 {
		words = append(words, cmp.Or(rawjson.GetString(body, "method"), string(body)))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Form)) {
		words = append(words, name+"="+r.Form.Get(name))
	}
	for _, name := range []string{"Authorization", "X-Gateway"} {
		if value := r.Header.Get(name); value != "" {
			words = append(words, "["+name+": "+value+"]")
		}
	}
	for _, path := range [][]string{{"params", "capabilities"}, {"params", "_meta", "io.modelcontextprotocol/clientCapabilities"}} {
		if rawjson.Get(rawjson.Get(body, path...), "extensions", "io.modelcontextprotocol/oauth-client-credentials") != nil {
			words = append(words, "[declares client credentials]")
		}
	}
	m.log = append(m.log, strings.Join(words, " ")+"\n")
}

// send writes a JSON document, with the members that the settings under prefix replace.
func (m *mockIssuer) send(w http.ResponseWriter, status int, prefix, format string, args ...any) {
	members := map[string]rawjson.Value{}
	_ = rawjson.Unmarshal(fmt.Appendf(nil, format, args...), &members)
	for key, value := range m.settings {
		if name, ok := strings.CutPrefix(key, prefix); ok {
			members[name] = rawjson.Value(value)
			if value == "" {
				delete(members, name)
			}
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(rawjson.MustMarshal(members))
}

func (m *mockIssuer) refuse(w http.ResponseWriter, r *http.Request, body []byte) bool {
	isCall := rawjson.GetString(body, "method") == "tools/call"
	scopes, known := m.access[strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")]
	needed := m.settings["needs."+rawjson.GetString(body, "params", "name")]
	switch guard := m.settings["guard"]; {
	case guard == "off" || guard == "calls" && !isCall:
		return false
	case !known:
		w.Header().Set("WWW-Authenticate", cmp.Or(m.settings["challenge"], "Bearer"))
		w.WriteHeader(http.StatusUnauthorized)
	case needed != "" && !slices.Contains(strings.Fields(scopes), needed):
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+needed+`"`)
		w.WriteHeader(http.StatusForbidden)
	default:
		return false
	}
	return true
}

func (m *mockIssuer) register(w http.ResponseWriter, body []byte) {
	var asked struct {
		Redirects []string `json:"redirect_uris"`
	}
	_ = rawjson.Unmarshal(body, &asked)
	m.serial++
	id := fmt.Sprint("client-", m.serial)
	m.clients[id] = mockClient{
		secret: strings.Trim(m.settings["client.client_secret"], `"`), redirect: asked.Redirects[0],
		method: strings.Trim(m.settings["client.token_endpoint_auth_method"], `"`),
	}
	m.send(w, http.StatusCreated, "client.", `{"client_id":%q}`, id)
}

func (m *mockIssuer) client(id string) (mockClient, bool) {
	if id == "preset" || strings.HasPrefix(id, "https://") {
		return mockClient{secret: m.settings["secret"], method: m.settings["method"]}, true
	}
	client, ok := m.clients[id]
	return client, ok
}

func (m *mockIssuer) authorize(w http.ResponseWriter, r *http.Request) {
	client, known := m.client(r.Form.Get("client_id"))
	if !known || client.redirect != "" && client.redirect != r.Form.Get("redirect_uri") {
		http.Error(w, "unknown client or redirect URI", http.StatusBadRequest)
		return
	}
	code := rand.Text()
	m.codes[code] = r.Form
	answer := url.Values{"code": {code}, "state": {r.Form.Get("state")}}
	for key, value := range m.settings {
		if name, ok := strings.CutPrefix(key, "redirect."); ok && value != "" {
			answer.Set(name, value)
		}
	}
	http.Redirect(w, r, r.Form.Get("redirect_uri")+"?"+answer.Encode(), http.StatusFound)
}

// authenticates reports whether a request proves its client in the one way that the client has.
func (m *mockIssuer) authenticates(r *http.Request) bool {
	id, secret, basic := r.BasicAuth()
	secret, _ = url.QueryUnescape(secret)
	client, known := m.client(cmp.Or(id, r.Form.Get("client_id")))
	switch client.method {
	case "client_secret_basic":
		return basic && secret == client.secret && !r.Form.Has("client_secret")
	case "client_secret_post":
		return !basic && r.Form.Get("client_secret") == client.secret
	}
	return known && !basic && !r.Form.Has("client_secret") && r.Form.Has("client_assertion") == (client.method == "private_key_jwt")
}

func (m *mockIssuer) grant(w http.ResponseWriter, r *http.Request) {
	form := r.Form
	scopes, valid := form.Get("scope"), true
	switch {
	case !m.authenticates(r):
		m.send(w, http.StatusUnauthorized, "-", `{"error":"invalid_client"}`)
		return
	case r.URL.Path == "/revoke":
		delete(m.access, form.Get("token"))
		delete(m.renews, form.Get("token"))
		return
	case form.Get("grant_type") == "authorization_code":
		asked := m.codes[form.Get("code")]
		scopes = asked.Get("scope")
		valid = asked.Get("code_challenge") == oauth2.S256ChallengeFromVerifier(form.Get("code_verifier")) &&
			asked.Get("redirect_uri") == form.Get("redirect_uri") && asked.Get("resource") == form.Get("resource")
	case form.Get("grant_type") == "refresh_token":
		scopes, valid = m.renews[form.Get("refresh_token")]
		if _, withheld := m.settings["token.refresh_token"]; !withheld {
			delete(m.renews, form.Get("refresh_token"))
		}
	}
	if !valid {
		m.send(w, http.StatusBadRequest, "-", `{"error":"invalid_grant"}`)
		return
	}
	delay, _ := time.ParseDuration(m.settings["delay"])
	time.Sleep(delay)
	m.serial++
	access, refresh := fmt.Sprint("access-", m.serial), fmt.Sprint("refresh-", m.serial)
	m.access[access], m.renews[refresh] = scopes, scopes
	m.send(w, http.StatusOK, "token.", `{"access_token":%q,"refresh_token":%q,"token_type":"bearer","expires_in":3600}`, access, refresh)
}
