package web

import (
	"net/http"
	"net/url"
	"slices"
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
		own := request.Cookies()
		request = request.Clone(request.Context())
		for _, cookie := range stored {
			if !slices.ContainsFunc(own, func(c *http.Cookie) bool { return c.Name == cookie.Name }) {
				request.AddCookie(cookie)
			}
		}
	}
	response, err := t.next.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	cookies := response.Cookies()
	for _, cookie := range cookies {
		t.taken(cookie)
	}
	t.next.jar.SetCookies(request.URL, cookies)
	return response, nil
}
