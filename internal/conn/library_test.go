package conn

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	library "github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// When one of these fails, mcp-go has mended what this package works around.

func TestLibraryInterfaceRoundsNumbersOutsideResults(t *testing.T) {
	const big = "9007199254740993"
	var response library.JSONRPCResponse
	var notification mcp.JSONRPCNotification
	for text, into := range map[string]any{
		`{"id":1,"error":{"code":1,"message":"m","data":` + big + `}}`: &response,
		`{"method":"m","params":{"n":` + big + `}}`:                    &notification,
	} {
		if err := json.Unmarshal([]byte(text), into); err != nil {
			t.Fatal(err)
		}
		if again, _ := json.Marshal(into); strings.Contains(string(again), big) {
			t.Errorf("%s came through whole", text)
		}
	}
}

func TestLibraryOldSSEDropsAServersRequest(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			t.Error("the ping was answered")
			return
		}
		w.Header().Set("Content-Type", eventStreamType)
		_, _ = fmt.Fprint(w, "event: endpoint\ndata: /post\n\n", `data: {"jsonrpc":"2.0","id":1,"method":"ping"}`, "\n\n")
	}))
	defer server.Close()
	client, err := library.NewSSE(server.URL, library.WithSSELogger(slog.New(slog.DiscardHandler)))
	if err != nil {
		t.Fatal(err)
	}
	defer client.Close()
	if _, ok := any(client).(library.BidirectionalInterface); ok {
		t.Error("it takes a handler for requests")
	}
	read, done := context.WithCancel(t.Context())
	client.SetConnectionLostHandler(func(error) { done() })
	if err := client.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	<-read.Done()
}
