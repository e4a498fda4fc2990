package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"strings"
	"sync"
	"time"
)

// Transport is the transport under every HTTP request.
type Transport struct {
	base   *http.Transport
	jar    http.CookieJar // for WithCookies
	socket Socket
	peers  sync.Map // of each https host, a *peer
}

// NewTransport returns a Transport with proxies from the environment, and the given TLS settings, which may be nil.
func NewTransport(settings *tls.Config) *Transport {
	settings = cmp.Or(settings.Clone(), &tls.Config{MinVersion: tls.VersionTLS12})
	settings.GetClientCertificate = chooseCertificate(settings.Certificates)
	jar, _ := cookiejar.New(nil) // which never fails
	return &Transport{jar: jar, base: &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return Proxy(request.URL) },
		DialContext:         dial,
		TLSClientConfig:     settings,
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: 256,
		// Shorter than the five seconds after which Node and uvicorn hang up, so that no call meets a dying connection.
		IdleConnTimeout: 4 * time.Second,
	}}
}

// Socket is a Unix socket, and the host that stands for it in URLs.
type Socket struct{ Host, Path string }

// Via makes a Transport that is not yet in use reach the socket's host there, and returns it. The zero Socket changes nothing.
func (t *Transport) Via(socket Socket) *Transport {
	t.socket = socket
	t.base.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if socket.Path != "" && address == socket.Host+":80" {
			return new(net.Dialer).DialContext(ctx, "unix", socket.Path)
		}
		return dial(ctx, network, address)
	}
	return t
}

// Proxy returns the proxy that the environment names for u, or nil. There is none for this machine.
func Proxy(u *url.URL) (*url.URL, error) {
	if IsLoopback(u.Hostname()) {
		return nil, nil
	}
	return http.ProxyFromEnvironment(&http.Request{URL: u})
}

// dial keeps the names under localhost from DNS, which could answer anything.
func dial(ctx context.Context, network, address string) (net.Conn, error) {
	if host, port, _ := net.SplitHostPort(address); isLocalhost(host) {
		address = net.JoinHostPort("localhost", port)
	}
	return new(net.Dialer).DialContext(ctx, network, address)
}

// CloseIdleConnections closes those that no request is using.
func (t *Transport) CloseIdleConnections() { t.base.CloseIdleConnections() }

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Scheme != "https" {
		return t.sendOnce(request)
	}
	known, _ := t.peers.LoadOrStore(request.URL.Host, new(peer))
	p, _ := known.(*peer)
	ctx := request.Context()
	response, err := t.sendOnce(request.WithContext(context.WithValue(ctx, peerKey{}, p)))
	if err == nil {
		p.served.Store(true)
	} else if ctx.Err() == nil {
		err = p.blameCertificate(err)
	}
	return response, err
}

// maxResends bounds how often a request that HTTP/2 turned away is sent again.
const maxResends = 20

// sendOnce sends a body again only if the server says that it never looked at it. Given GetBody, net/http would
// also do so, without end, after HTTP/2's PROTOCOL_ERROR, and after a broken connection if there is an Idempotency-Key.
func (t *Transport) sendOnce(request *http.Request) (*http.Response, error) {
	once := *request
	once.GetBody = nil
	if t.socket.Path != "" && cmp.Or(once.Host, once.URL.Host) == t.socket.Host {
		once.Host = "localhost" // the name that servers which guard against DNS rebinding accept
	}
	for resends := 0; ; resends++ {
		attempt := once
		response, err := t.base.RoundTrip(&attempt)
		if err == nil {
			return response, nil
		}
		if request.GetBody == nil || resends == maxResends || !unprocessed(err) {
			return nil, withoutAdvice(err)
		}
		if once.Body, err = request.GetBody(); err != nil {
			return nil, err
		}
	}
}

// unprocessed reports whether err is one of the two refusals of RFC 9113, section 8.7, or says that the
// connection was closing before the request had a stream. net/http exports none of them.
func unprocessed(err error) bool {
	text := err.Error()
	if strings.HasPrefix(text, cannotRetry) {
		return strings.Contains(text, "REFUSED_STREAM") || strings.Contains(text, "graceful shutdown GOAWAY")
	}
	return text == "net/http: cannot rewind body after connection loss"
}

// cannotRetry starts the error in which net/http wraps, in advice for programmers, a cause that it would resend for.
const cannotRetry = "http2: Transport: cannot retry err ["

func withoutAdvice(err error) error {
	if rest, wrapped := strings.CutPrefix(err.Error(), cannotRetry); wrapped {
		cause, _, _ := strings.Cut(rest, "] after ")
		return errors.New(cause)
	}
	return err
}
