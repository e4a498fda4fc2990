package entry

import (
	"errors"
	neturl "net/url"
	"strings"
	"sync"
	"unicode/utf8"

	whatwg "github.com/nlnwa/whatwg-url/url"
	"golang.org/x/net/idna"
)

// URL is a server's address as the WHATWG standard, and so the host, reads it.
type URL struct {
	Scheme string
	Host   string // canonical, without one trailing dot
	Port   string // empty for the scheme's default
	Path   string
	Query  string // with its "?"
	// Href is the canonical text, less the fragment. Dial this and nothing else: net/url finds another
	// host or path than the one judged in text such as https://good\@evil/.
	Href string
}

// errBadURL doesn't quote the URL, which may hold a secret.
var errBadURL = errors.New("not a valid absolute URL")

// The library refuses some domains that the standard accepts, such as a_b.bücher.example and xn--.example,
// which would slip past a denylist, and takes -1 for an address. So a domain is converted and checked
// beforehand, and its signs are hidden while the library looks at it.
var urlParser = sync.OnceValue(func() whatwg.Parser {
	hide, restore := strings.NewReplacer("~", "~0", "-", "~1", "+", "~2"), strings.NewReplacer("~0", "~", "~1", "-", "~2", "+")
	return whatwg.NewParser(
		// The standard leaves | as it is, but on meeting one net/url decodes the path's other escapes, %2F among them.
		whatwg.WithPathPercentEncodeSet(whatwg.PathPercentEncodeSet.Set('^', '|')),
		whatwg.WithPreParseHostFunc(func(_ *whatwg.Url, host string) string {
			if host == "" || host[0] == '[' && strings.Count(host, "[")+strings.Count(host, "]") == 2 {
				return host
			}
			if domain, ok := asciiDomain(host); ok {
				return hide.Replace(domain)
			}
			return "[" // no host at all
		}),
		whatwg.WithPostParseHostFunc(func(_ *whatwg.Url, host string) string { return restore.Replace(host) }),
	)
})

func asciiDomain(host string) (string, bool) {
	domain, err := neturl.PathUnescape(host)
	if err == nil && utf8.RuneCountInString(domain) < len(domain) && utf8.ValidString(domain) {
		domain, err = idna.New(idna.MapForLookup(), idna.StrictDomainName(false), idna.CheckHyphens(false)).ToASCII(domain)
	}
	return strings.ToLower(domain), err == nil && domain != "" && !strings.ContainsFunc(domain, isForbiddenInDomain)
}

func isForbiddenInDomain(r rune) bool {
	return r <= ' ' || r >= 0x7f || strings.ContainsRune(`#%/:<>?@[\]^|`, r)
}

// maxAuthority bounds the text before the path, on which the parser's time grows with the square.
const maxAuthority = 4096

// Address returns the URL of a remote entry, and whether its transport can dial it.
func (e Entry) Address() (URL, bool) {
	u, err := ParseURL(e.URL)
	socket := (e.Type == WS || e.Type == WSIDE) && (u.Scheme == "ws" || u.Scheme == "wss")
	return u, err == nil && (socket || u.Scheme == "http" || u.Scheme == "https")
}

// ParseURL reads an absolute URL.
func ParseURL(text string) (URL, error) {
	_, rest, _ := strings.Cut(text, ":")
	rest = strings.TrimLeft(rest, "/\\\t\r\n")
	if len(rest) > maxAuthority && !strings.ContainsAny(rest[:maxAuthority], `/?#`) {
		return URL{}, errBadURL
	}
	parsed, err := urlParser().Parse(text)
	if err != nil {
		return URL{}, errBadURL
	}
	return URL{
		Scheme: parsed.Scheme(),
		Host:   strings.TrimSuffix(strings.ToLower(parsed.Hostname()), "."),
		Port:   parsed.Port(),
		Path:   parsed.Pathname(),
		Query:  parsed.Search(),
		Href:   parsed.Href(true),
	}, nil
}
