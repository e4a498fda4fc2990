package testscripts

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"sync"

	"mcpbus/internal/base/rawjson"
)

func init() { programs["frail"] = serveFrail }

// frail is a legacy server that passes every probe, but for one fault.
type frail struct {
	fault string

	mu       sync.Mutex
	sessions map[string]bool
	opened   int
}

// serveFrail runs one: frail stdio|http FAULT
func serveFrail() {
	f := &frail{fault: os.Args[2], sessions: map[string]bool{}}
	if os.Args[1] == "http" {
		fmt.Println(httptest.NewServer(f).URL)
		select {}
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		if reply := f.reply(lines.Bytes()); reply != "" {
			fmt.Println(reply)
		}
	}
}

func (f *frail) reply(request []byte) string {
	id, member, mistake := rawjson.Value("null"), `"error":{"code":-32700,"message":"no"}`, "malformed"
	if rawjson.Validate(request) == nil {
		id, member, mistake = rawjson.Get(request, "id"), `"error":{"code":-32602,"message":"no"}`, ""
		switch method := rawjson.GetString(request, "method"); {
		case id == nil:
			return ""
		case method == "initialize":
			member = `"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"frail","version":"1"}}`
		case method == "ping":
			member = `"result":{}`
		case rawjson.Get(request, "params", "cursor") != nil:
			mistake = "cursor"
		case method == "tools/list":
			member = `"result":{"tools":[{"name":"add","description":"Adds.","inputSchema":{"type":"object"}}]}`
		case method == "tools/call":
			mistake = "tool"
		case method != "server/discover":
			mistake = "method"
		}
	}
	switch f.fault {
	case "crash-" + mistake:
		panic("no such " + mistake)
	case "exit-" + mistake:
		os.Exit(1)
	case "hang-" + mistake:
		_, _ = io.Copy(io.Discard, os.Stdin)
		return ""
	case "ignore-" + mistake:
		return ""
	}
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":%s,%s}`, id, member)
}

func (f *frail) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	request, _ := io.ReadAll(r.Body)
	initializes := rawjson.Validate(request) == nil && rawjson.GetString(request, "method") == "initialize"
	if status := f.admit(w, r, initializes); status != 0 {
		w.WriteHeader(status)
		return
	}
	if f.fault == "status-500" && rawjson.Validate(request) != nil {
		w.WriteHeader(http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = io.WriteString(w, f.reply(request))
}

func (f *frail) newSessionID() string {
	f.opened++
	switch f.fault {
	case "same-id":
		return "the-session"
	case "counts":
		return "session-" + strconv.Itoa(f.opened)
	}
	return rand.Text()
}

// admit keeps the sessions. It returns the status of a request that gets no reply, or else 0.
func (f *frail) admit(w http.ResponseWriter, r *http.Request, initializes bool) int {
	f.mu.Lock()
	defer f.mu.Unlock()
	switch session := r.Header.Get("Mcp-Session-Id"); {
	case r.Header.Get("Origin") != "" && f.fault == "exit-origin", session != "" && !f.sessions[session] && f.fault == "exit-session":
		os.Exit(1) //nolint:gocritic // the lock ends with the process
	case r.Header.Get("Origin") != "" && f.fault != "any-origin":
		return http.StatusForbidden
	case r.Method == http.MethodGet:
		return http.StatusMethodNotAllowed
	case initializes && f.fault == "one-client" && len(f.sessions) > 0:
		return http.StatusBadRequest
	case initializes:
		if f.fault == "evicts" {
			clear(f.sessions)
		}
		id := f.newSessionID()
		f.sessions[id] = true
		w.Header().Set("Mcp-Session-Id", id)
	case session == "", !f.sessions[session] && f.fault == "wrong-status":
		return http.StatusBadRequest
	case !f.sessions[session]:
		return http.StatusNotFound
	case r.Method == http.MethodDelete && f.fault == "keeps-ended":
		return http.StatusOK
	case r.Method == http.MethodDelete && f.fault == "refuses-delete":
		return http.StatusMethodNotAllowed
	case r.Method == http.MethodDelete:
		delete(f.sessions, session)
		if f.fault == "ends-all" {
			clear(f.sessions)
		}
		return http.StatusOK
	}
	return 0
}
