package testscripts

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"

	"mcpbus/internal/base/rawjson"
)

func init() { programs["oddhttp"] = serveOddHTTP }

// serveOddHTTP is a legacy server with nothing to offer. At /plain it mislabels its replies, and at /forgetful it knows no session.
func serveOddHTTP() {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request, _ := io.ReadAll(r.Body)
		id, reply := rawjson.Get(request, "id"), `"error":{"code":-32601,"message":"no"}`
		switch {
		case r.Method != http.MethodPost:
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		case r.URL.Path == "/forgetful" && r.Header.Get("Mcp-Session-Id") != "":
			http.Error(w, "no such session", http.StatusNotFound)
			return
		case id == nil:
			w.WriteHeader(http.StatusAccepted)
			return
		case rawjson.GetString(request, "method") == "initialize":
			w.Header().Set("Mcp-Session-Id", "1")
			reply = `"result":{"protocolVersion":"2025-11-25","capabilities":{},"serverInfo":{"name":"odd","version":"1"}}`
		}
		if r.URL.Path != "/plain" {
			w.Header().Set("Content-Type", "application/json")
		}
		_, _ = fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,%s}`, id, reply)
	}))
	fmt.Println(server.URL)
	select {}
}
