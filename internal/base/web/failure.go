package web

import (
	"crypto/tls"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"mcpbus/internal/base/fault"
)

// The codes of a request that got no answer.
const (
	CodeProxyFailed   = "proxy_failed"
	CodeDNSFailed     = "dns_failed"
	CodeConnectFailed = "connect_failed"
	CodeTLSFailed     = "tls_failed"
)

// Failure says which layer failed: DNS, the proxy, TCP or TLS.
func Failure(address *url.URL, err error) *fault.Error {
	if failure, ok := errors.AsType[*fault.Error](err); ok {
		return failure
	}
	err = fault.WithoutURL(err)
	failed := func(code, what, hint string) *fault.Error {
		return fault.New(fault.Unreachable, code, "%s: %w", what, err).WithHint("%s", hint)
	}
	operation, _ := errors.AsType[*net.OpError](err)
	_, isDNS := errors.AsType[*net.DNSError](err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	_, notTLS := errors.AsType[tls.RecordHeaderError](err)
	switch {
	case operation != nil && operation.Op == "proxyconnect":
		return failed(CodeProxyFailed, "cannot reach the proxy", "check HTTPS_PROXY, HTTP_PROXY and NO_PROXY")
	case isDNS:
		return failed(CodeDNSFailed, "DNS cannot resolve "+address.Hostname(), "check the host's name, and the network or VPN")
	case untrusted:
		return failed(CodeTLSFailed, "the TLS certificate of "+address.Host+" is not trusted", "for a private CA, name its certificate with --cacert")
	case notTLS || errors.Is(err, http.ErrSchemeMismatch):
		return failed(CodeTLSFailed, address.Host+" does not speak TLS", "use http:// or ws:// for this port")
	case strings.Contains(err.Error(), "tls: "):
		return failed(CodeTLSFailed, "the TLS handshake with "+address.Host+" failed", "see the server's log; mcpbus speaks TLS 1.2 and 1.3")
	case operation != nil && operation.Op == "dial" && operation.Net == "unix":
		return failed(CodeConnectFailed, "cannot connect to the socket", "check that the server is running, and the socket's path")
	case operation != nil && operation.Op == "dial":
		return failed(CodeConnectFailed, "cannot connect to "+address.Host, "check that the server is running, and the URL's host and port")
	case strings.HasPrefix(err.Error(), "net/http: invalid header"):
		return fault.New(fault.BadFile, "invalid_header", "%w", err).WithHint("a header's name can hold no space, and its value no line break")
	}
	return failed(fault.CodeConnectionLost, "the connection to "+address.Host+" broke off", "see the server's log")
}

// RetryAfter returns the seconds that a Retry-After header asks for, or nil.
func RetryAfter(headers http.Header) *int {
	header := headers.Get("Retry-After")
	if seconds, err := strconv.ParseUint(header, 10, 31); err == nil {
		return new(int(seconds))
	}
	if date, err := http.ParseTime(header); err == nil {
		return new(int(max(0, (time.Until(date)+time.Second-1)/time.Second)))
	}
	return nil
}
