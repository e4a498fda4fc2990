package doctor

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/web"
	"mcpbus/internal/resolve/entry"
)

const (
	networkHelper    = "network.helper"
	networkProxy     = "network.proxy"
	networkDNS       = "network.dns"
	networkTCP       = "network.tcp"
	networkTLS       = "network.tls"
	networkRedirects = "network.redirects"
	networkHTTP      = "network.http"
	networkStream    = "network.stream"
	networkLogin     = "network.login"
	networkOAuth     = "network.oauth"
)

// expiresSoon is how near the end of a certificate is worth a warning. Some are issued for less than a week.
const expiresSoon = 48 * time.Hour

// checkNetwork reports each layer up to the one that failed. It returns a failure that belongs to none of them.
func (e *exam) checkNetwork(ctx context.Context, failure *fault.Error, lists []listing) *fault.Error {
	address, err := url.Parse(e.entry.URL)
	if err != nil {
		return failure
	}
	address.Scheme = strings.Replace(address.Scheme, "ws", "http", 1)
	seen := e.network.route()
	e.omit(networkHelper, networkRedirects, networkStream)
	if address.Scheme == "http" {
		e.omit(networkTLS)
	}
	socket := e.Target.Socket().Path
	if socket != "" {
		e.omit(networkProxy, networkDNS)
	}
	if e.Account == nil {
		e.omit(networkLogin, networkOAuth)
	}
	proxy, _ := web.Proxy(address)
	failedLayer := seen.failedLayer(failure, proxy != nil)
	if failedLayer == networkHelper {
		e.failWith(networkHelper, failure, "run it by hand").detail(lastLines(failure.Stderr, tailLines)...)
		return nil
	}
	if _, runs := e.Target.Helper(); runs {
		e.pass(networkHelper, "its headersHelper printed headers")
	}
	for _, layer := range []struct {
		name string
		pass func()
	}{
		{networkProxy, func() { e.passProxy(proxy) }},
		{networkDNS, func() { e.passDNS(seen, address, proxy) }},
		{networkTCP, func() { e.pass(networkTCP, "connected to %s", seen.peer).took(seen.tcp.took) }},
		{networkTLS, func() { e.passTLS(seen) }},
		{networkRedirects, func() { e.passRedirects(seen) }},
		{networkHTTP, func() { e.passHTTP(seen.last) }},
	} {
		if layer.name == failedLayer {
			e.failLayer(ctx, failedLayer, failure, address)
			return nil
		}
		if socket != "" && (layer.name == networkProxy || layer.name == networkDNS) {
			continue
		}
		// A stored login can fail before anything is sent.
		if seen.tcp.done || failedLayer != networkLogin && failedLayer != "" {
			layer.pass()
		}
	}
	if failedLayer == networkLogin {
		e.checkLogin(ctx, failure)
		return nil
	}
	if failure == nil {
		e.checkStream()
		if refused := slices.IndexFunc(lists, func(l listing) bool { return refusesCredentials(l.failure) }); refused >= 0 {
			e.checkLogin(ctx, lists[refused].failure)
		} else {
			e.checkLogin(ctx, nil)
		}
	}
	return failure
}

// failedLayer returns the check that a failure belongs to, or "" if it is none of the network's.
func (r route) failedLayer(failure *fault.Error, proxied bool) string {
	switch {
	case failure == nil:
		return ""
	case refusesCredentials(failure):
		return networkLogin
	case failure.Code == "helper_failed", failure.Code == "invalid_header":
		return networkHelper
	case failure.Code == "proxy_failed", failure.HTTPStatus == http.StatusProxyAuthRequired, proxied && !r.tcp.done:
		return networkProxy
	case failure.Code == "dns_failed", !r.dns.began.IsZero() && !r.dns.done:
		return networkDNS
	case !r.tcp.began.IsZero() && !r.tcp.done:
		return networkTCP
	case failure.Code == "tls_failed", !r.tls.began.IsZero() && !r.tls.done:
		return networkTLS
	case failure.Code == fault.CodeRedirected, failure.Kind == fault.Blocked:
		return networkRedirects
	case failure.Kind == fault.RPC, failure.Code == "unsupported_version", failure.Code == codeWrongID, !r.tcp.done:
		return ""
	}
	return networkHTTP
}

func (x exchange) String() string {
	return strings.TrimSuffix(fmt.Sprintf("HTTP %d %s, %s", x.status, http.StatusText(x.status), x.contentType), ", ")
}

func (e *exam) passProxy(proxy *url.URL) {
	if proxy == nil {
		e.pass(networkProxy, "none")
	} else {
		e.pass(networkProxy, "through %s://%s", proxy.Scheme, proxy.Host)
	}
}

func (e *exam) passDNS(seen route, address, proxy *url.URL) {
	switch {
	case proxy != nil:
		e.pass(networkDNS, "the proxy looks up %s", address.Hostname())
	case seen.dns.done:
		e.pass(networkDNS, "%s is %s", address.Hostname(), strings.Join(seen.addresses, ", ")).took(seen.dns.took)
	default:
		e.pass(networkDNS, "%s needs no lookup", address.Hostname())
	}
}

func (e *exam) passTLS(seen route) {
	if len(seen.session.PeerCertificates) == 0 {
		return
	}
	leaf := seen.session.PeerCertificates[0]
	check := e.pass(networkTLS, "%s; the certificate is from %s, and valid until %s",
		tls.VersionName(seen.session.Version), e.clip(leaf.Issuer.String()), leaf.NotAfter.Format(time.DateOnly)).took(seen.tls.took)
	if time.Until(leaf.NotAfter) < expiresSoon {
		check.fix("renew the certificate").Status = Warn
	}
}

func (e *exam) passRedirects(seen route) {
	if len(seen.redirects) > 0 {
		first := seen.redirects[0]
		e.warn(networkRedirects, "each request is redirected (HTTP %d) to %s", first.status, e.clip(first.location)).
			fix("configure that URL: it saves a round trip, and not every client follows")
	}
}

func (e *exam) passHTTP(answer exchange) {
	check := e.pass(networkHTTP, "%s", answer).took(answer.took)
	if e.info.Transport == entry.SSE && e.entry.Type != entry.SSE {
		check.Message += `; this is the older HTTP+SSE, so an entry for it needs "type": "sse"`
	}
	if kind := strings.ToLower(answer.contentType); e.info.Transport == entry.HTTP && answer.status == http.StatusOK &&
		!strings.HasPrefix(kind, "application/json") && !strings.HasPrefix(kind, "text/event-stream") {
		check.Message += "; mcpbus reads the reply all the same, but hosts refuse its Content-Type"
		check.fix("send Content-Type: application/json, or text/event-stream for a stream").Status = Fail
	}
}

func (e *exam) failLayer(ctx context.Context, layer string, failure *fault.Error, address *url.URL) {
	check := e.failWith(layer, failure, "see the server's log")
	_, wrongName := errors.AsType[x509.HostnameError](failure)
	invalid, isInvalid := errors.AsType[x509.CertificateInvalidError](failure)
	switch {
	case layer == networkTLS && wrongName:
		check.fix("use a name that the certificate is for, or have one issued for %s", address.Hostname())
	case layer == networkTLS && isInvalid && invalid.Reason == x509.Expired:
		check.fix("renew the certificate, or correct this machine's clock")
	case failure.HTTPStatus == http.StatusProxyAuthRequired:
		check.fix("put the proxy's user and password in HTTPS_PROXY or HTTP_PROXY")
	case failure.Kind == fault.Timeout && layer != networkHTTP:
		check.fix("check the network or VPN, and whether a firewall drops the connection or wants a proxy")
	case layer == networkTCP && e.Target.Socket().Path != "":
		check.fix("start the program that serves the socket %s", e.Target.Socket().Path)
	case layer != networkHTTP:
	case failure.HTTPStatus == http.StatusForbidden:
		check.fix(`if it wants a key or another header, put that in the entry's "headers" or try it with -H; else ask its owner for access`)
	case failure.HTTPStatus == http.StatusTooManyRequests, failure.Code == fault.CodeSessionExpired: // the URL is right
	case failure.HTTPStatus >= http.StatusInternalServerError:
		check.fix("the server, or a gateway before it, is failing: see its log")
	case e.Target.Socket().Path == "":
		e.suggestEndpoint(ctx, check, *address)
	}
}

// suggestEndpoint tries the other transports and the usual paths, beside the configured one and at the root, all at the same origin.
func (e *exam) suggestEndpoint(ctx context.Context, check *Check, address url.URL) {
	own := strings.TrimSuffix(address.Path, "/")
	paths := []string{address.Path, own, own + "/"}
	if last := path.Base(own); last != "mcp" && last != "sse" {
		paths = append(paths, own+"/mcp", own+"/sse")
	}
	paths = append(paths, path.Join("/", path.Dir(own), "mcp"), path.Join("/", path.Dir(own), "sse"), "/mcp", "/sse")

	ctx, stop := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	var fixes []chan string
	for i, candidate := range paths {
		for _, transport := range []string{entry.HTTP, entry.SSE, entry.WS} {
			moved := address
			moved.Path, moved.RawPath = candidate, ""
			if transport == entry.WS {
				moved.Scheme = strings.Replace(moved.Scheme, "http", "ws", 1)
			}
			target, err := e.Target.At(transport, moved.String())
			if err != nil || slices.Contains(paths[:i], candidate) || i == 0 && transport == e.entry.Type {
				continue
			}
			fix := make(chan string, 1)
			fixes = append(fixes, fix)
			running.Go(func() {
				defer close(fix)
				if info, err := e.tryOut(ctx, target, sidePatience); err == nil {
					fix <- fmt.Sprintf(`it answers as "type": %q, "url": %q; configure that`, info.Transport, moved.String())
				}
			})
		}
	}
	for _, fix := range fixes {
		if found := <-fix; found != "" {
			check.Fix = found
			return
		}
	}
}

// checkStream judges the optional GET, on which a legacy server may announce changes.
func (e *exam) checkStream() {
	if e.info.Modern || e.info.Transport != entry.HTTP {
		return
	}
	const fix = "answer GET at once, with 405 or with the headers of an event stream: some hosts stall, or reconnect without end"
	select {
	case <-e.network.streamSeen:
	case <-time.After(sidePatience):
		e.warn(networkStream, "the optional GET for its event stream got no answer in %s", span(sidePatience)).fix(fix)
		return
	}
	switch answer := e.network.route().stream; {
	case answer.status == http.StatusMethodNotAllowed:
		e.pass(networkStream, "it offers no event stream, and says so with HTTP 405").took(answer.took)
	case answer.status == http.StatusOK && strings.HasPrefix(answer.contentType, "text/event-stream"):
		e.pass(networkStream, "it opens an event stream on GET").took(answer.took)
	default:
		e.warn(networkStream, "the optional GET for its event stream got %s", answer).took(answer.took).fix(fix)
	}
}
