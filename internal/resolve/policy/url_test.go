package policy

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/resolve/entry"
)

func match(pattern, text string) (allowed, denied bool) {
	p := parsePattern(pattern)
	u := (&subject{url: text}).parsedURL()
	return p.allows(u), p.denies(u)
}

// Each case is a pattern, the URLs that it matches, those that it only denies, and those that it misses.
var patternCases = [][4]string{
	{"*", "https://a.example:8443/x wss://b.test nonsense", "", ""},
	{"*://*:*/*", "https://a.example/x ws://b.test:1", "", "nonsense https://"},
	{"", "", "", "https://a.example"},

	{"HTTPS://a.example", "https://a.example/x hTTps://a.example", "", "http://a.example wss://a.example"},
	{"*://a.example", "http://a.example wss://a.example/x", "", "http://a.example:8080"},
	{"http*://a.example/*", "", "", "http://a.example/ https://a.example/"},
	{"a.example", "", "", "https://a.example"},
	{"*.a.example", "", "", "https://s.a.example"},
	{"*a.example*", "", "", "https://a.example/"},

	{"https://u:p@a.example/x#f", "https://a.example/x https://other:pw@a.example/x#g", "", ""},
	{"https://a.example/*", "https://b.test@a.example/ https:a.example https://a.example\\@b.test/", "",
		"https://a.example@b.test/ https://b.test\\@a.example/ https://b.test\\.a.example/ https://b.test/a.example/ https://b.test#@a.example/ https://b.test?@a.example/"},

	{"https://A.Example./*", "https://a.example https://A.EXAMPLE./x https://%61.example/x https://ａ.example https://a。example", "", "https://a.example../x https://s.a.example"},
	{"*://BÜCHER.example", "https://xn--bcher-kva.example ws://bücher.example", "", "https://bucher.example"},
	{"https://*.bücher.example", "https://s.xn--bcher-kva.example https://a_b.bücher.example https://-a.b%C3%BCcher.example", "", ""},
	{"http://127.1:*", "http://127.0.0.1 http://2130706433:1 http://0x7f.1 http://0177.0.0.1", "", "http://localhost http://[::1]"},
	{"http://[::1]:*", "http://[0:0::1]:80 http://[::1]:9", "", "http://127.0.0.1"},
	{"http://10.*.0.1:8080/*", "http://10.5.0.1:8080 http://0xa.7.1:8080/x", "", "http://10.5.0.2:8080 http://10.5.0.1"},
	{"http://10.0.*", "http://10.0.0.1 http://0xa.0.3.4:81", "", "http://110.0.0.1"},
	{"https://*.a.example/*", "https://s.a.example https://t.s.a.example:8443/x https://xn--.a.example https://~1.a.example", "", "https://a.example https://b.test/.a.example/ https://xa.example"},
	{"https://a.example*", "https://a.example https://a.example.b.test:1/x", "", "https://s.a.example"},
	{"https://%2A.example", "", "", "https://a.example"},

	{"https://a.example:443/*", "https://a.example https://a.example:443", "", "https://a.example:8443"},
	{"https://a.example/*", "https://a.example:443/", "", "https://a.example:8443/ http://a.example/"},
	{"https://*.a.example:443", "https://s.a.example:8443 https://s.a.example", "", ""},
	{"https://*.a.example:8443", "https://s.a.example:8443", "", "https://s.a.example"},
	{"https://a.example:*", "https://a.example https://a.example:1", "", ""},
	{"https://a.example:84*", "https://a.example:8443 https://a.example:84", "", "https://a.example https://a.example:884"},
	{"https://a.example:4*", "https://a.example:4000", "", "https://a.example:443"},
	{"*://a.example:443", "http://a.example:443", "", "https://a.example:443 https://a.example"},
	{"*://a.example:80", "https://a.example:80", "", "http://a.example:80 http://a.example"},
	{"*://a.example:*/*", "https://a.example:8443/x http://a.example ws://a.example:1/?q", "", "https://b.test"},

	{"https://a.example", "https://a.example/any/thing?q=1", "", ""},
	{"https://a.example/", "https://a.example https://a.example/", "https://a.example/?q https://a.example//", "https://a.example/x"},
	{"https://a.example/mcp", "https://a.example/mcp https://a.example/x/../mcp https://a.example/./mcp#f",
		"https://a.example/mcp/ https://a.example/mcp// https://a.example/mcp?q=1 https://a.example/mcp/?q=1",
		"https://a.example/MCP https://a.example/%6dcp https://a.example//mcp https://a.example/mcp/x https://a.example/x/mcp"},
	{"https://a.example/%5E", "https://a.example/^", "", ""},
	{"https://a.example/mcp/", "https://a.example/mcp/", "https://a.example/mcp", ""},
	{"https://a.example/mcp/*", "https://a.example/mcp/ https://a.example/mcp/x/y?q=1 https://a.example/mcp/..%2Fadmin", "",
		"https://a.example/mcp https://a.example/mcpx https://a.example/mcp/../admin https://a.example/mcp/%2e%2E/admin https://a.example/mcp/..\\admin"},
	{"https://a.example/*/mcp", "https://a.example/x/y/mcp https://a.example/x?y=/mcp", "https://a.example/x/mcp/ https://a.example/x/mcp?q", ""},
	{"https://a.example/*/mcp/", "https://a.example/x/mcp/", "", "https://a.example/x/mcp"},
	{"https://a.example/mcp?k=*", "https://a.example/mcp?k=1", "", "https://a.example/mcp https://a.example/mcpxk=1 https://a.example/mcp/?k=1"},
}

func TestURLPatterns(t *testing.T) {
	for _, c := range patternCases {
		for column, want := range [][2]bool{{true, true}, {false, true}, {false, false}} {
			for text := range strings.FieldsSeq(c[column+1]) {
				if allowed, denied := match(c[0], text); [2]bool{allowed, denied} != want {
					t.Errorf("%q and %s: allows %v and denies %v, want %v", c[0], text, allowed, denied, want)
				}
			}
		}
	}
}

func joined(pieces string, most int) *rapid.Generator[string] {
	return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Fields(pieces)), 0, most), func(parts []string) string { return strings.Join(parts, "") })
}

var oddURL = rapid.Map(joined(`good.example evil.test . / \ @ : # ? %2e %2f %40 .. 443 8 mcp [ ] ü`, 8), func(rest string) string { return "https://" + rest })

func TestWhatIsAllowedIsWhatGoDials(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.SampledFrom([]string{"", "https://good.example", "https://good.example/mcp/"}).Draw(t, "start")
		if odd := oddURL.Draw(t, "url"); text == "" {
			text = odd
		} else {
			text += strings.TrimPrefix(odd, "https://")
		}
		if allowed, _ := match("https://good.example/mcp/*", text); allowed {
			judged, _ := entry.ParseURL(text)
			dialled, err := url.Parse(judged.Href)
			if err == nil && (strings.TrimSuffix(dialled.Host, ".") != "good.example" || !strings.HasPrefix(dialled.Path, "/mcp/")) {
				t.Fatalf("allowed, but Go would dial %s", dialled)
			}
		}
	})
}

func TestAURLAndItsCanonicalFormAreJudgedAlike(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, pattern := oddURL.Draw(t, "url"), rapid.SampledFrom(patternCases).Draw(t, "case")[0]
		allowed, denied := match(pattern, text)
		if allowed && !denied {
			t.Fatal("a pattern denies less than it allows")
		}
		u, err := entry.ParseURL(text)
		if err != nil {
			return
		}
		if again, _ := entry.ParseURL(u.Href); again != u {
			t.Fatalf("%+v reads back as %+v", u, again)
		}
		if itself, _ := match(u.Href, text); !itself {
			t.Fatalf("%s doesn't match itself", u.Href)
		}
	})
}
