package main

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"

	"mcpbus/bench/trivial"
	"mcpbus/internal/base/rawjson"
)

// handshake opens a session on a server's stdin.
const handshake = `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`

func request(id int, method, params string) string {
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"method":%q,"params":%s}`+"\n", id, method, params)
}

// floor adds a stdio server alone, timed from its start to its last byte of answer to one request.
func (b *bench) floor(method, params string, server ...string) *contender {
	requests := handshake + request(1, method, params)
	c := b.command("server alone", server...).reads(b.write(fmt.Sprintf("%s/floor-%d.jsonl", b.home, len(b.contenders)), requests))
	c.isFloor = true
	return c
}

// stdioEntry returns the config entry of a command.
func stdioEntry(server ...string) string {
	return fmt.Sprintf(`{"command":%s,"args":%s}`, rawjson.Quote(server[0]), rawjson.MustMarshal(server[1:]))
}

// serversFile returns a config that has one entry under the names s0, s1 and so on.
func serversFile(count int, entry string) string {
	return `{"mcpServers":{` + joined(count, func(i int) string { return fmt.Sprintf(`"s%d":%s`, i, entry) }) + `}}`
}

// webServer is the trivial server over Streamable HTTP, on loopback and in this process.
type webServer struct {
	trivial.Server
	eventStream bool // answer with text/event-stream, not application/json

	mu       sync.Mutex
	requests []string
}

// takeRequests names the requests that came since it was last called.
func (s *webServer) takeRequests() (requests []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests, s.requests = s.requests, nil
	return requests
}

// listen serves until the case ends, and returns the URL.
func (b *bench) listen(server http.Handler) string {
	web := httptest.NewServer(server)
	b.cleanups = append(b.cleanups, web.Close)
	return web.URL + "/mcp"
}

func (s *webServer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	message, err := io.ReadAll(r.Body)
	s.mu.Lock()
	s.requests = append(s.requests, cmp.Or(rawjson.GetString(message, "method"), r.Method))
	s.mu.Unlock()
	switch {
	case r.Method != http.MethodPost:
		w.WriteHeader(http.StatusMethodNotAllowed)
	case err != nil || rawjson.Get(message, "id") == nil:
		w.WriteHeader(http.StatusAccepted)
	case s.eventStream:
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "event: message\ndata: ")
		_ = s.Answer(w, message) // the client reports a reply that is cut short
		_, _ = io.WriteString(w, "\n")
	default:
		w.Header().Set("Content-Type", "application/json")
		_ = s.Answer(w, message)
	}
}

// issuer is a server that wants a login, and the issuer that gives one to any client.
func issuer(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	switch r.URL.Path {
	case "/mcp":
		w.Header().Set("WWW-Authenticate", "Bearer")
		w.WriteHeader(http.StatusUnauthorized)
	case "/.well-known/oauth-protected-resource/mcp":
		_, _ = fmt.Fprintf(w, `{"resource":"http://%s/mcp","authorization_servers":["http://%[1]s"]}`, r.Host)
	case "/.well-known/oauth-authorization-server":
		_, _ = fmt.Fprintf(w, `{"issuer":"http://%s","token_endpoint":"http://%[1]s/token","grant_types_supported":["client_credentials"]}`, r.Host)
	case "/token":
		_, _ = io.WriteString(w, `{"access_token":"`+lastWords+`","token_type":"Bearer","expires_in":3600}`)
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}
