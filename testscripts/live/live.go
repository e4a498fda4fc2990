// Package live is an MCP server for tests that asks, runs tasks, offers skills and announces changes.
// It speaks one era, over stdio or HTTP, and shares no protocol code with mcpbus.
package live

import (
	"bufio"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"mcpbus/testscripts/mock"
)

var (
	flags = flag.NewFlagSet("live", flag.ExitOnError)

	modern   = flags.Bool("modern", false, "speak 2026-07-28, not 2025-11-25")
	overHTTP = flags.Bool("http", false, "serve HTTP on loopback, and print the URL")
	logFile  = flags.String("log", "", "append each message received to this file")
	pidFile  = flags.String("pid", "", "append the process id to this file")
	flaky    = flags.Bool("flaky", false, "answer the first tasks/get with 503, and cut the first tasks/result")
	heed     = flags.Bool("heed", false, "send no reply to a request that was cancelled")
	gapFile  = flags.String("gap", "", "offer a GET stream, end it once this file exists, and refuse the next GET with 503")

	failed    sync.Map // methods
	cancelled sync.Map // ids
	gets      atomic.Int64
)

// Main runs the server.
func Main() {
	check(flags.Parse(os.Args[1:]))
	mock.AppendLine(*pidFile, fmt.Sprint(os.Getpid()))
	if *overHTTP {
		fmt.Println(httptest.NewServer(http.HandlerFunc(serveHTTP)).URL)
		select {}
	}
	var mu sync.Mutex
	send := func(text string) {
		mu.Lock()
		defer mu.Unlock()
		fmt.Println(text)
	}
	for lines := bufio.NewReader(os.Stdin); ; {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return
		}
		go parse(line, send).serve()
	}
}

func serveHTTP(w http.ResponseWriter, post *http.Request) {
	session := post.Header.Get("Mcp-Session-Id")
	mock.AppendLine(*logFile, fmt.Sprintf("%s session=%s name=%s", post.Method, session, post.Header.Get("Mcp-Name")))
	if post.Method == http.MethodGet && *gapFile != "" {
		serveStreamWithGap(w, post)
		return
	}
	if post.Method != http.MethodPost {
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(post.Body)
	check(err)
	r := parse(body, func(text string) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = fmt.Fprintf(w, "data: %s\n\n", text)
		_ = http.NewResponseController(w).Flush()
	})
	if _, again := failed.LoadOrStore(r.Method, true); *flaky && !again {
		switch r.Method {
		case "tasks/get":
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		case "tasks/result":
			panic(http.ErrAbortHandler)
		}
	}
	r.session = session
	if r.Method == "initialize" {
		w.Header().Set("Mcp-Session-Id", nextID("session"))
	} else if r.ID == nil || r.Method == "" {
		w.WriteHeader(http.StatusAccepted)
	}
	r.serve()
}

func serveStreamWithGap(w http.ResponseWriter, get *http.Request) {
	nth := gets.Add(1)
	if nth == 2 {
		w.WriteHeader(http.StatusServiceUnavailable)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = io.WriteString(w, "retry: 10\n\n")
	_ = http.NewResponseController(w).Flush()
	if nth == 1 {
		awaitFile(*gapFile)
	} else {
		<-get.Context().Done()
	}
}

type request struct {
	ID     json.RawMessage `json:"id"`
	Method string          `json:"method"`
	Params struct {
		Name           string                     `json:"name"`
		URI            string                     `json:"uri"`
		RequestID      json.RawMessage            `json:"requestId"`
		TaskID         string                     `json:"taskId"`
		Task           json.RawMessage            `json:"task"`
		Notifications  json.RawMessage            `json:"notifications"`
		InputResponses map[string]json.RawMessage `json:"inputResponses"`
		Arguments      struct {
			File  string `json:"file"`
			Until string `json:"until"`
			N     int    `json:"n"`
		} `json:"arguments"`
		Meta struct {
			ProgressToken json.RawMessage `json:"progressToken"`
		} `json:"_meta"`
	} `json:"params"`
	Result json.RawMessage `json:"result"`
	Error  json.RawMessage `json:"error"`

	session string
	send    func(text string)
}

func parse(text []byte, send func(string)) *request {
	mock.AppendLine(*logFile, strings.TrimSpace(string(text)))
	r := &request{send: send}
	check(json.Unmarshal(text, r))
	if *heed && r.Method == "notifications/cancelled" {
		cancelled.Store(string(r.Params.RequestID), true)
	}
	return r
}

func (r *request) serve() {
	const capabilities = `"capabilities":{"tools":{},"resources":{"subscribe":true},"logging":{},"tasks":{"requests":{"tools":{"call":{}}}},` +
		`"extensions":{"io.modelcontextprotocol/tasks":{},"io.modelcontextprotocol/skills":{"directoryRead":true}}}`
	switch area, _, _ := strings.Cut(r.Method, "/"); {
	case r.Method == "":
		answers <- string(r.Result) + string(r.Error)
	case r.ID == nil:
	case r.Method == "initialize" && !*modern:
		r.reply(`"protocolVersion":"2025-11-25","serverInfo":{"name":"live","version":"1"},` + capabilities)
		go r.announce()
	case r.Method == "server/discover" && *modern:
		r.reply(`"supportedVersions":["2026-07-28"],` + capabilities)
	case r.Method == "subscriptions/listen":
		announcer.Store(r)
		r.notify("subscriptions/acknowledged", `{"notifications":`+string(r.Params.Notifications)+`}`)
		r.announce()
	case r.Method == "resources/subscribe", r.Method == "logging/setLevel":
		r.reply("")
	case r.Method == "tools/list":
		r.listTools()
	case r.Method == "tools/call":
		r.callTool()
	case r.Method == "resources/list" && os.Remove("die-on-resources") == nil:
		os.Exit(3)
	case r.Method == "resources/list":
		r.reply(`"resources":[]`)
	case area == "tasks":
		r.serveTask()
	case area == "skills", r.Method == "resources/read", r.Method == "resources/directory/read":
		r.serveSkills()
	default:
		r.fail(`{"code":-32601,"message":"Method not found"}`)
	}
}

// reply sends a result with those members.
func (r *request) reply(members string) {
	if _, unwanted := cancelled.Load(string(r.ID)); unwanted {
		return
	}
	if *modern && !strings.HasPrefix(members, `"resultType"`) {
		members = strings.TrimSuffix(`"resultType":"complete",`+members, ",")
	}
	r.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"result":{%s}}`, r.ID, members))
}

func (r *request) fail(errorObject string) {
	r.send(fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,"error":%s}`, r.ID, errorObject))
}

func (r *request) notify(topic, params string) {
	if r.Method == "subscriptions/listen" {
		params = strings.TrimSuffix(`{"_meta":{"io.modelcontextprotocol/subscriptionId":`+string(r.ID)+`},`+params[1:len(params)-1], ",") + "}"
	}
	r.send(fmt.Sprintf(`{"jsonrpc":"2.0","method":"notifications/%s","params":%s}`, topic, params))
}

func asJSON(value any) string {
	text, err := json.Marshal(value)
	check(err)
	return string(text)
}

// readJSON returns a file's JSON on one line, or "" if it has none yet.
func readJSON(path string) string {
	text, _ := os.ReadFile(path)
	if !json.Valid(text) {
		return ""
	}
	return asJSON(json.RawMessage(text))
}

func check(err error) {
	if err != nil {
		log.Fatal("live: ", err)
	}
}
