package web

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"testing"
)

func TestCookiesStayWithTheServersOrigin(t *testing.T) {
	setting := func(cookie string) *httptest.Server {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Set-Cookie", cookie)
			_, _ = io.WriteString(w, r.Header.Get("Cookie"))
		}))
		t.Cleanup(server.Close)
		return server
	}
	server, otherPort := setting("node=a"), setting("other=b")
	origin, _ := url.Parse(server.URL)
	transport := NewTransport(nil).WithCookies(origin, func(*http.Cookie) {})
	for i, step := range []struct{ url, own, want string }{
		{server.URL, "", ""},
		{otherPort.URL, "", ""},
		{server.URL, "", "node=a"},
		{server.URL, "node=mine", "node=mine"},
	} {
		request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, step.url, nil)
		request.Header.Set("Cookie", step.own)
		response, err := transport.RoundTrip(request)
		if err != nil {
			t.Fatal(err)
		}
		got, _ := io.ReadAll(response.Body)
		_ = response.Body.Close()
		if string(got) != step.want {
			t.Errorf("request %d carried %q, want %q", i, got, step.want)
		}
	}
}

func TestCookiesComeBackThroughAProxy(t *testing.T) {
	for line, want := range map[string]string{
		"a=1; Domain=internal.example": "a=1", "a=1; Path=/backend": "a=1", `a={"n":"é, x"}; HttpOnly`: `a={"n":"é, x"}`, `a="1"`: `a="1"`, "a=1; Max-Age=0": "",
	} {
		var got string
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			got = r.Header.Get("Cookie")
			w.Header().Set("Set-Cookie", line)
		}))
		origin, _ := url.Parse(server.URL)
		transport := NewTransport(nil).WithCookies(origin, func(*http.Cookie) {})
		for range 2 {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/mcp", nil)
			response, err := transport.RoundTrip(request)
			if err != nil {
				t.Fatal(err)
			}
			_ = response.Body.Close()
		}
		server.Close()
		if got != want {
			t.Errorf("%s came back as %q", line, got)
		}
	}
}
