package auth

import (
	"net/url"
	"strings"

	"mcpbus/internal/base/web"
)

// canonical returns the http(s) URL that all spellings of a server's address share. A malformed one comes back empty.
func canonical(address string) *url.URL {
	u, err := url.Parse(address)
	if err != nil {
		return &url.URL{}
	}
	u.Scheme, u.Host = web.Origin(u)
	u.User, u.Fragment, u.RawFragment = nil, "", ""
	if u.Path == "/" {
		u.Path = ""
	}
	return u
}

// covers reports whether a resource identifier names server or a path above it.
func covers(resource string, server *url.URL) bool {
	u := canonical(resource)
	return web.SameOrigin(u, server) && strings.HasPrefix(server.Path+"/", strings.TrimSuffix(u.Path, "/")+"/")
}

// withoutQuery returns u less its query, which may hold a key and is no part of a resource's name.
func withoutQuery(u *url.URL) string { return rootOf(u) + u.EscapedPath() }

func rootOf(u *url.URL) string { return u.Scheme + "://" + u.Host }

// resourceMetadataURLs lists the standard places of a server's metadata (RFC 9728), in order.
func resourceMetadataURLs(server *url.URL) []string {
	root := rootOf(server) + "/.well-known/oauth-protected-resource"
	path := server.EscapedPath()
	return union([]string{root + strings.TrimSuffix(path, "/"), root + path, root})
}

// issuerMetadataURLs lists the standard places of an issuer's metadata (RFC 8414, OpenID Connect), in order.
func issuerMetadataURLs(issuer string) []string {
	u := canonical(issuer)
	root, path := rootOf(u), strings.TrimSuffix(u.EscapedPath(), "/")
	return union([]string{
		root + "/.well-known/oauth-authorization-server" + path,
		root + "/.well-known/openid-configuration" + path,
		root + path + "/.well-known/openid-configuration",
	})
}

// sameIssuer compares identifiers from metadata. A final slash, which some frameworks add, leads to the same document.
func sameIssuer(a, b string) bool { return strings.TrimSuffix(a, "/") == strings.TrimSuffix(b, "/") }

// union returns each word of the lists once, in order of first appearance.
func union(lists ...[]string) []string {
	var all []string
	seen := map[string]bool{"": true}
	for _, list := range lists {
		for _, word := range list {
			if !seen[word] {
				seen[word] = true
				all = append(all, word)
			}
		}
	}
	return all
}
