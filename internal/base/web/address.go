// Package web is what every HTTP request of mcpbus shares: the transport, the reading of its errors, and the
// rules for origins, loopback and redirects.
package web

import (
	"net/netip"
	"net/url"
	"strconv"
	"strings"
)

// Origin returns the scheme and host of u, in lower case and without a default port. A WebSocket's are its handshake's.
func Origin(u *url.URL) (scheme, host string) {
	scheme, usualPort := u.Scheme, -1
	switch scheme {
	case "http", "ws":
		scheme, usualPort = "http", 80
	case "https", "wss":
		scheme, usualPort = "https", 443
	}
	host = lowerASCII(strings.TrimSuffix(u.Host, ":"+u.Port()))
	if port, _ := strconv.Atoi(u.Port()); u.Port() != "" && port != usualPort {
		host += ":" + strconv.Itoa(port)
	}
	return scheme, host
}

// lowerASCII leaves other letters alone: strings.ToLower turns İ into i, and DNS does not.
func lowerASCII(text string) string {
	return strings.Map(func(r rune) rune {
		if 'A' <= r && r <= 'Z' {
			return r + 'a' - 'A'
		}
		return r
	}, text)
}

// SameOrigin reports whether two URLs have one scheme, host and port. As in a browser, a final dot makes another host.
func SameOrigin(a, b *url.URL) bool {
	spell := func(u *url.URL) string {
		scheme, host := Origin(u)
		if address, err := netip.ParseAddr(u.Hostname()); err == nil {
			host = strings.Replace(host, lowerASCII(u.Hostname()), address.String(), 1)
		}
		return scheme + "://" + host
	}
	return spell(a) == spell(b)
}

// IsLoopback reports whether what is sent to a host, given without a port, stays on this machine.
// That holds for 0.0.0.0 too, and Transport sees to it for the names under localhost (RFC 6761).
func IsLoopback(host string) bool {
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	return isLocalhost(host) || err == nil && (address.IsLoopback() || address.Unmap().IsUnspecified())
}

func isLocalhost(host string) bool {
	return strings.HasSuffix("."+strings.TrimSuffix(lowerASCII(host), "."), ".localhost")
}

// IsPage reports whether u is an http or https URL with a host.
func IsPage(u *url.URL) bool { return u.Host != "" && (u.Scheme == "http" || u.Scheme == "https") }

// IsPrivate reports whether nobody on the way can read or change an exchange with u.
func IsPrivate(u *url.URL) bool {
	scheme, _ := Origin(u)
	return scheme == "https" || scheme == "http" && IsLoopback(u.Hostname())
}

// MayLeadTo reports whether the server at from may send us to another. Plain HTTP is only for two on this machine.
func MayLeadTo(from, to *url.URL) bool {
	return IsPrivate(to) && (to.Scheme == "https" || IsLoopback(from.Hostname()))
}
