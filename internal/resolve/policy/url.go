package policy

import (
	"strings"

	"mcpbus/internal/base/glob"
	"mcpbus/internal/resolve/entry"
)

// urlPattern is a parsed serverUrl.
type urlPattern struct {
	everything bool   // a lone *
	flaw       string // why it matches nothing
	scheme     string // "*" for any
	host, port glob.Pattern
	path       glob.Pattern // over path and query; nil for any
	hasQuery   bool
}

// wildcardMark carries a * through the URL parser, which leaves lower-case letters alone in every part.
const wildcardMark = "zqwildcardqz"

// letterMark keeps a label from being read as a number.
const letterMark = "zqletterqz"

func parsePattern(text string) urlPattern {
	if text == "*" {
		return urlPattern{everything: true}
	}
	scheme, rest, ok := strings.Cut(text, "://")
	if !ok {
		return urlPattern{flaw: "it has no scheme"}
	}
	anyScheme := scheme == "*"
	if anyScheme {
		scheme = "https"
	} else if strings.Contains(scheme, "*") {
		return urlPattern{flaw: "a scheme is either literal or exactly *"}
	}

	authority, tail := rest, ""
	if at := strings.IndexAny(rest, `/\?#`); at >= 0 {
		authority, tail = rest[:at], rest[at:]
	}
	// The parser can't read a port with a wildcard, and would drop :443 from the stand-in for *://.
	port := ""
	if at := strings.LastIndexByte(authority, ':'); at > strings.LastIndexAny(authority, "]@") && (anyScheme || strings.Contains(authority[at:], "*")) {
		authority, port = authority[:at], authority[at+1:]
	}
	parse := func(authority string) (entry.URL, error) {
		return entry.ParseURL(scheme + "://" + strings.ReplaceAll(authority+tail, "*", wildcardMark))
	}
	u, err := parse(authority)
	// The parser takes a host whose last label is a number for an address, which 10.*.0.1 is not.
	if dot := strings.LastIndexByte(authority, '.'); err != nil && dot >= 0 && strings.Contains(authority[:dot], "*") {
		u, err = parse(authority[:dot+1] + letterMark + authority[dot+1:])
		u.Host = strings.Replace(u.Host, letterMark, "", 1)
	}
	if err != nil || strings.Trim(port, "0123456789*") != "" {
		return urlPattern{flaw: "it is not a valid URL"}
	}

	p := urlPattern{scheme: u.Scheme, host: glob.Split(u.Host, wildcardMark), port: glob.New(port + u.Port), hasQuery: u.Query != ""}
	if anyScheme {
		p.scheme = "*"
	}
	if p.host.HasWildcard() && p.port.String() == "" {
		p.port = glob.New("*")
	}
	if p.hasQuery || tail != "" && tail[0] != '#' && tail[0] != '?' {
		p.path = glob.Split(u.Path+u.Query, wildcardMark)
	}
	return p
}

// allows reports whether an allowlist's pattern matches. u is nil for a URL that doesn't parse.
func (p *urlPattern) allows(u *entry.URL) bool {
	return p.everything || p.matchesOrigin(u) && (p.path == nil || p.path.Matches(u.Path+u.Query))
}

// denies is allows, and also catches a query or trailing slashes added to the path.
func (p *urlPattern) denies(u *entry.URL) bool {
	if p.allows(u) {
		return true
	}
	if p.hasQuery || !p.matchesOrigin(u) {
		return false
	}
	trimmed := strings.TrimRight(u.Path, "/")
	if !p.path.HasWildcard() {
		return strings.TrimRight(p.path[0], "/") == trimmed
	}
	return p.path.Matches(u.Path) || p.path.Matches(trimmed)
}

func (p *urlPattern) matchesOrigin(u *entry.URL) bool {
	return u != nil && p.flaw == "" && (p.scheme == "*" || p.scheme == u.Scheme) && p.host.Matches(u.Host) && p.port.Matches(u.Port)
}
