package web

import (
	"net/http"
	"net/url"
	"strings"
)

// WithCookies returns the transport with cookies, which only the origin of server sets and gets. They last as long as
// t does. A request's own cookie wins over one of the same name. Each new cookie is shown to taken before its
// response is returned.
func (t *Transport) WithCookies(server *url.URL, taken func(*http.Cookie)) http.RoundTripper {
	return &cookieTransport{t, server, taken}
}

type cookieTransport struct {
	next   *Transport
	server *url.URL
	taken  func(*http.Cookie)
}

func (t *cookieTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	// A jar by itself would share cookies among a host's ports, and with its subdomains.
	if !SameOrigin(request.URL, t.server) {
		return t.next.RoundTrip(request)
	}
	if stored := t.next.jar.Cookies(request.URL); len(stored) > 0 {
		request = request.Clone(request.Context())
		request.Header.Set("Cookie", withStored(strings.Join(request.Header.Values("Cookie"), "; "), stored))
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	for _, line := range response.Header.Values("Set-Cookie") {
		t.store(request.URL, line)
	}
	return response, nil
}

// withStored adds to a Cookie header the cookies whose names it lacks. AddCookie would strip the quotes from JSON.
func withStored(header string, stored []*http.Cookie) string {
	named := map[string]bool{}
	for pair := range strings.SplitSeq(header, ";") {
		name, _, _ := strings.Cut(pair, "=")
		named[strings.TrimSpace(name)] = true
	}
	for _, cookie := range stored {
		if !named[cookie.Name] {
			named[cookie.Name] = true
			header += "; " + cookie.Name + "=" + cookie.Value
		}
	}
	return strings.TrimPrefix(header, "; ")
}

// store keeps the cookie of a Set-Cookie header. Its value may be any text, as in a browser.
func (t *cookieTransport) store(from *url.URL, line string) {
	pair, attributes, _ := strings.Cut(line, ";")
	name, value, isPair := strings.Cut(pair, "=")
	cookie, err := http.ParseSetCookie(name + "=;" + attributes)
	if !isPair || err != nil {
		return
	}
	cookie.Value = strings.TrimSpace(value)
	t.taken(&http.Cookie{Name: cookie.Name, Value: strings.Trim(cookie.Value, `"`)})
	// A server behind a proxy names its own host and path, so the cookie also counts as if it named neither.
	cookie.Domain = ""
	t.next.jar.SetCookies(from, []*http.Cookie{cookie})
	if !strings.HasPrefix(from.Path+"/", strings.TrimSuffix(cookie.Path, "/")+"/") {
		cookie.Path = ""
		t.next.jar.SetCookies(from, []*http.Cookie{cookie})
	}
}
