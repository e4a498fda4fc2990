package web

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/resolve/entry"
)

func parse(address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil {
		panic(err)
	}
	return u
}

// agreesWithBrowsers fails if SameOrigin joins what the WHATWG parser keeps apart or, if exact, parts what that joins.
func agreesWithBrowsers(t rapid.TB, a, b string, exact bool) {
	var ours [2]*url.URL
	var theirs [2]string
	for i, address := range [...]string{a, b} {
		parsed, err := entry.ParseURL(address)
		ours[i], _ = url.Parse(address)
		if err != nil || ours[i] == nil || !IsPage(ours[i]) {
			return
		}
		theirs[i] = strings.Join(strings.SplitN(parsed.Href, "/", 4)[:3], "/")
		if ours[i].User != nil {
			return
		}
	}
	if got, want := SameOrigin(ours[0], ours[1]), theirs[0] == theirs[1]; got != want && (got || exact) {
		t.Fatalf("SameOrigin(%s, %s) is %v", a, b, got)
	}
}

func TestOriginsAreThoseOfABrowser(t *testing.T) {
	address := rapid.Custom(func(t *rapid.T) string {
		return rapid.SampledFrom([]string{"http://", "HTTP://", "https://"}).Draw(t, "scheme") +
			rapid.SampledFrom([]string{"i.test", "I.Test", "İ.test", "i.test.", "[::a]", "[0:0::A]"}).Draw(t, "host") +
			rapid.SampledFrom([]string{"", ":", ":80", ":080", ":443", ":0", ":8080"}).Draw(t, "port")
	})
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfN(address, 12, 12).Draw(t, "addresses")
		for _, a := range all {
			for _, b := range all {
				agreesWithBrowsers(t, a, b, true)
			}
		}
	})
}

func FuzzSameOrigin(f *testing.F) {
	f.Add("https://A.test:443/x", "https://a.test")
	f.Add("http://[::1]:080", "http://[0::1]:")
	f.Fuzz(func(t *testing.T, a, b string) { agreesWithBrowsers(t, a, b, false) })
}

func TestLoopback(t *testing.T) {
	for want, hosts := range map[bool]string{
		true:  "localhost LocalHost localhost. app.localhost app.localhost. 127.0.0.1 127.9.9.9 ::1 [::1] ::ffff:127.0.0.1 0.0.0.0 ::",
		false: "localhost.test notlocalhost localhost.. 127.0.0.1.test 10.0.0.1 ::2 localhoſt",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if IsLoopback(host) != want {
				t.Errorf("IsLoopback(%q) is not %v", host, want)
			}
		}
	}
}

func TestRedirects(t *testing.T) {
	for _, c := range []struct {
		documents      bool
		first, next    string
		earlier        int
		refusedBecause string
	}{
		{false, "POST https://a.test/mcp", "POST https://A.test:443/mcp/", 2, ""},
		{false, "POST https://a.test/mcp", "POST https://a.test/mcp/", 3, "2 other redirects"},
		{false, "POST https://a.test", "GET https://a.test", 1, "into a GET"},
		{false, "GET https://a.test", "GET https://b.test", 1, "another origin"},
		{true, "POST https://a.test", "POST https://b.test", 1, "another origin"},
		{true, "GET https://a.test?key=1", "GET https://b.test", 1, ""},
		{true, "GET https://a.test", "GET http://a.test", 1, "not https"},
		{true, "GET https://a.test", "GET http://localhost:1", 1, "not https"},
		{true, "GET http://localhost:2", "GET http://127.0.0.1:1", 1, ""},
	} {
		request := func(line string) *http.Request {
			method, address, _ := strings.Cut(line, " ")
			return &http.Request{Method: method, URL: parse(address), Header: http.Header{"Referer": {c.first}}}
		}
		var via []*http.Request
		for range c.earlier {
			via = append(via, request(c.first))
		}
		next := request(c.next)
		err := Redirects{Limit: 2, Documents: c.documents}.Check(next, via)
		if (err == nil) != (c.refusedBecause == "") || !strings.Contains(fmt.Sprint(err), c.refusedBecause) || len(next.Header) > 0 {
			t.Errorf("%v: %v, with %v", c, err, next.Header)
		}
	}
}
