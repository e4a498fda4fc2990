package resolve_test

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"testing"

	"mcpbus/internal/base/web"
	"mcpbus/internal/resolve"
)

func TestSocket(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("VS Code uses pipes there")
	}
	dir := t.TempDir()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "unix", filepath.Join(dir, "s"))
	if err != nil {
		t.Fatal(err)
	}
	echo := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Host+r.RequestURI) })
	server := httptest.Server{Listener: listener, Config: &http.Server{Handler: echo}}
	server.Start()
	defer server.Close()

	source := fmt.Appendf(nil, `{"servers": {"s": {"url": "unix://%s/s#/mcp?a=1"}}}`, dir)
	gate, err := resolve.Open(resolve.Input{WorkDir: dir, Configs: []resolve.Config{{Path: resolve.Stdin, Source: source}}})
	if err != nil {
		t.Fatal(err)
	}
	resolution, err := gate.Resolve()
	if err != nil {
		t.Fatal(err)
	}
	target, err := resolution.Admit("s")
	if err != nil {
		t.Fatal(err)
	}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, target.Entry().URL, nil)
	response, err := web.NewTransport(nil).Via(target.Socket()).RoundTrip(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	if body, _ := io.ReadAll(response.Body); string(body) != "localhost/mcp?a=1" {
		t.Errorf("the server saw %q", body)
	}
}
