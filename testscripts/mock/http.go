package mock

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
)

var (
	events   = flags.Bool("events", false, "answer every request with an event stream")
	resumes  = flags.Bool("resume", false, "close a call's stream after one event, and reply on the GET that resumes it")
	get      = flags.String("get", "405", "the answer to a GET: a status, hang, or stream, which then carries the server's requests")
	expire   = flags.Int("expire", 0, "forget the session at the first call, and say so with this status")
	refuse   = flags.String("refuse", "", "METHOD:STATUS:TIMES answers that method with that status, so many times")
	spare    = flags.Int64("spare", 0, "let this many requests pass before -refuse holds")
	excuse   = flags.String("excuse", "not now", "the body of a refusal, in which ID stands for the request's; stall never ends")
	needs    = flags.String("header", "", "refuse any request without this 'Name: value'")
	secure   = flags.String("tls", "", "serve TLS, and write the certificate and key to this file")
	mutual   = flags.Bool("mutual", false, "require a client certificate")
	sessions atomic.Int64
	refused  atomic.Int64
	expired  atomic.Bool

	standing = make(chan string, 16) // for the GET stream
)

// serveHTTP serves at /mcp. /moved/STATUS?to=URL redirects, and /page is a web page.
func serveHTTP() {
	mux := http.NewServeMux()
	mux.HandleFunc("/moved/{status}", func(w http.ResponseWriter, r *http.Request) {
		status, _ := strconv.Atoi(r.PathValue("status"))
		http.Redirect(w, r, cmp.Or(r.FormValue("to"), "/mcp"), status)
	})
	mux.HandleFunc("POST /page", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>Welcome</html>") })
	mux.HandleFunc("POST /lost", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "<!DOCTYPE html>\n<style>p{}</style><title>Lost &amp; gone</title>\n<p>Try <b>/mcp</b></p>", http.StatusNotFound)
	})
	switch *serve {
	case "ws":
		mux.HandleFunc("/", serveWebSocket)
	case "sse":
		serveOldSSE(mux)
	default:
		mux.HandleFunc("POST /mcp", servePost)
		mux.HandleFunc("GET /mcp", serveGet)
		mux.HandleFunc("DELETE /mcp", func(http.ResponseWriter, *http.Request) {})
	}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		line := r.Method + " " + r.RequestURI
		for _, name := range []string{"Mcp-Session-Id", "Mcp-Protocol-Version", "Mcp-Method", "Mcp-Name", "Mcp-Param-Region", "Last-Event-Id", "X-Key", "Cookie"} {
			if value := r.Header.Get(name); value != "" {
				line += " " + name + "=" + value
			}
		}
		record(line + " from " + r.RemoteAddr)
		if name, value, _ := strings.Cut(*needs, ": "); r.Header.Get(name) != value {
			http.Error(w, "wrong key: "+r.Header.Get(name), http.StatusForbidden)
			return
		}
		behindProxy(mux).ServeHTTP(w, r)
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	if *secure == "" {
		server.Start()
	} else {
		check(os.WriteFile(*secure, StartTLS(server, *mutual), 0o600))
	}
	if *serve == "ws" {
		server.URL = "ws" + strings.TrimPrefix(server.URL, "http")
	}
	fmt.Println(server.URL)
	sleep(600_000)
}

// StartTLS starts a server, which may require a client certificate, and returns its certificate and key as PEM.
func StartTLS(server *httptest.Server, mutual bool) []byte {
	if mutual {
		server.TLS = &tls.Config{ClientAuth: tls.RequireAnyClientCert}
	}
	server.StartTLS()
	key, err := x509.MarshalPKCS8PrivateKey(server.TLS.Certificates[0].PrivateKey)
	check(err)
	return append(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})...)
}

func readMessage(r *http.Request) message {
	body, err := io.ReadAll(r.Body)
	check(err)
	return parse(body)
}

func writeEvent(w http.ResponseWriter, event string) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, event+"\r\n\r\n")
	_ = http.NewResponseController(w).Flush()
}

// turnsAway answers with an HTTP error if the flags say so.
func turnsAway(w http.ResponseWriter, r *http.Request, m message) bool {
	if rule := strings.Split(*refuse, ":"); len(rule) == 3 && rule[0] == m.Method {
		status, _ := strconv.Atoi(rule[1])
		times, _ := strconv.ParseInt(rule[2], 10, 64)
		if nth := refused.Add(1) - *spare; nth > 0 && nth <= times {
			w.Header().Set("Retry-After", "0")
			w.Header().Set("Location", "/page")
			http.Error(w, strings.ReplaceAll(*excuse, "ID", string(m.ID)), status)
			if *excuse == "stall" {
				_ = http.NewResponseController(w).Flush()
				<-r.Context().Done()
			}
			return true
		}
	}
	if *expire != 0 && m.Method == "tools/call" && r.Header.Get("Mcp-Session-Id") != "" && !expired.Swap(true) {
		w.WriteHeader(*expire)
		_, _ = io.WriteString(w, `{"jsonrpc":"2.0","id":null,"error":{"code":-32001,"message":"Session not found"}}`)
		return true
	}
	return false
}

func servePost(w http.ResponseWriter, r *http.Request) {
	m := readMessage(r)
	switch {
	case turnsAway(w, r, m):
		return
	case m.ID == nil || m.Method == "":
		handle(m, peer{})
		w.WriteHeader(http.StatusAccepted)
		return
	case m.Method == "initialize":
		w.Header().Set("Mcp-Session-Id", fmt.Sprint("s", sessions.Add(1)))
	case m.Method == "tools/call" && *resumes:
		writeEvent(w, "id: e1\r\nretry: 10\r\ndata:")
		handle(m, peer{send: func(text string) { standing <- text }})
		return
	}
	streaming := *events
	handle(m, peer{
		send: func(text string) {
			switch isReply := !strings.Contains(text[:min(len(text), 50)], `"method"`); {
			case !isReply && *get == "stream":
				standing <- text
			case !isReply || streaming:
				streaming = true
				writeEvent(w, ": a comment\r\nevent: message\r\ndata: "+text)
			default:
				w.Header().Set("Content-Type", "application/json")
				_, _ = io.WriteString(w, text)
			}
		},
		drop: func() {
			if streaming {
				writeEvent(w, ": bye")
			}
			panic(http.ErrAbortHandler)
		},
	})
}

func serveGet(w http.ResponseWriter, r *http.Request) {
	status, err := strconv.Atoi(*get)
	switch {
	case r.Header.Get("Last-Event-Id") != "" || *get == "stream":
		writeEvent(w, ": open")
		relay(w, r, standing)
	case status == http.StatusMethodNotAllowed: // as the TypeScript SDK's stateless example does
		w.WriteHeader(status)
		_, _ = io.WriteString(w, `{"jsonrpc":"2.0","error":{"code":-32000,"message":"Method not allowed."},"id":null}`)
	case err == nil:
		http.Error(w, "no stream here", status)
	default:
		<-r.Context().Done()
	}
}

// relay writes each message as an event, until an empty one.
func relay(w http.ResponseWriter, r *http.Request, messages <-chan string) {
	for {
		select {
		case text := <-messages:
			if text == "" {
				return
			}
			writeEvent(w, "data: "+text)
		case <-r.Context().Done():
			return
		}
	}
}

func serveOldSSE(mux *http.ServeMux) {
	var streams sync.Map
	mux.HandleFunc("GET /{path}", func(w http.ResponseWriter, r *http.Request) {
		session, messages := fmt.Sprint(sessions.Add(1)), make(chan string, 16)
		streams.Store(session, messages)
		writeEvent(w, "event: endpoint\r\ndata: "+r.FormValue("origin")+"/messages?session="+session)
		relay(w, r, messages)
	})
	mux.HandleFunc("POST /messages", func(w http.ResponseWriter, r *http.Request) {
		stream, _ := streams.Load(r.URL.Query().Get("session"))
		messages, _ := stream.(chan string)
		go handle(readMessage(r), peer{send: func(text string) { messages <- text }, drop: func() { messages <- "" }})
		w.WriteHeader(http.StatusAccepted)
	})
}

func serveWebSocket(w http.ResponseWriter, r *http.Request) {
	socket, err := websocket.Accept(w, r, &websocket.AcceptOptions{Subprotocols: []string{"mcp"}})
	if err != nil || socket.Subprotocol() != "mcp" {
		return
	}
	client := peer{
		send: func(text string) { _ = socket.Write(r.Context(), websocket.MessageText, []byte(text)) },
		drop: func() { _ = socket.CloseNow() },
	}
	for {
		_, frame, err := socket.Read(r.Context())
		if err != nil {
			return
		}
		go handle(parse(frame), client)
	}
}
