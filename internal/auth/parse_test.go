package auth

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"testing"

	"mcpbus/internal/base/rawjson"

	"pgregory.net/rapid"
)

func TestBearerParams(t *testing.T) {
	for header, want := range map[string]map[string]string{
		``:       {},
		`Bearer`: {},
		`Bearer scope="a b", resource_metadata="https://x/y?a=1,2"`:    {"scope": "a b", "resource_metadata": "https://x/y?a=1,2"},
		`bearer Error=insufficient_scope,scope = "a"`:                  {"error": "insufficient_scope", "scope": "a"},
		`Bearer resource_metadata=https://x/y?a=1 scope="a"`:           {"resource_metadata": "https://x/y?a=1", "scope": "a"},
		`Basic realm="Bearer scope=\"no\"", Bearer scope="yes"`:        {"scope": "yes"},
		`Negotiate YWJj==, Bearer scope="a", DPoP scope="b", algs="c"`: {"scope": "a"},
		`Bearer error_description="say \"scope=x\", twice"`:            {"error_description": `say "scope=x", twice`},
		`Bearer scope="unterminated\`:                                  {"scope": `unterminated\`},
	} {
		if got := bearerParams(header); !maps.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", header, got, want)
		}
	}
}

func TestBearerParamsSurviveQuoting(t *testing.T) {
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`)
	text := rapid.StringOf(rapid.RuneFrom([]rune(`aB ,="\`)))
	rapid.Check(t, func(t *rapid.T) {
		want := rapid.MapOf(rapid.StringMatching(`[a-z_]{1,8}`), text).Draw(t, "params")
		parts := []string{`Basic realm="` + quote.Replace(text.Draw(t, "realm")) + `", Bearer`}
		for name, value := range want {
			parts = append(parts, name+`="`+quote.Replace(value)+`",`)
		}
		header := strings.Join(parts, " ")
		if got := bearerParams(header + ` DPoP other="x"`); !maps.Equal(got, want) {
			t.Fatalf("%s: got %q", header, got)
		}
		if got := bearerParams(text.Draw(t, "noise")); len(got) > 0 {
			t.Fatalf("parameters without a Bearer challenge: %q", got)
		}
	})
}

func TestAListInMetadataMayBeOneString(t *testing.T) {
	var issuer Issuer
	err := rawjson.Unmarshal([]byte(`{"scopes_supported":"a b","code_challenge_methods_supported":null,"grant_types_supported":["c d"]}`), &issuer)
	if got := fmt.Sprintf("%q %q", issuer.Scopes, issuer.GrantTypes); err != nil || got != `["a" "b"] ["c d"]` || !issuer.OmitsPKCE() {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestCovers(t *testing.T) {
	server := canonical("https://Example.com:443/team/mcp?key=1")
	for resource, want := range map[string]bool{
		"https://example.com":             true,
		"https://example.com/":            true,
		"HTTPS://EXAMPLE.COM/team":        true,
		"https://example.com/team/mcp/":   true,
		"https://example.com/te":          false,
		"https://example.com/team/mcp/x":  false,
		"http://example.com":              false,
		"https://example.com:8443":        false,
		"https://example.com.other.test":  false,
		"https://example.com@other.test/": false,
		"example.com":                     false,
		"":                                false,
	} {
		if covers(resource, server) != want {
			t.Errorf("covers(%q) is not %v", resource, want)
		}
	}
}

func TestMetadataPlaces(t *testing.T) {
	for _, c := range []struct{ got, want []string }{
		{issuerMetadataURLs("https://a.test/t1/"), []string{
			"https://a.test/.well-known/oauth-authorization-server/t1",
			"https://a.test/.well-known/openid-configuration/t1",
			"https://a.test/t1/.well-known/openid-configuration",
		}},
		{issuerMetadataURLs("https://a.test/"), []string{
			"https://a.test/.well-known/oauth-authorization-server",
			"https://a.test/.well-known/openid-configuration",
		}},
		{resourceMetadataURLs(canonical("wss://a.test/mcp?key=secret")), []string{
			"https://a.test/.well-known/oauth-protected-resource/mcp",
			"https://a.test/.well-known/oauth-protected-resource",
		}},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestPlainHTTPIsOnlyBetweenLoopbackParties(t *testing.T) {
	for _, c := range []struct {
		server, endpoint string
		allowed          bool
	}{
		{"https://a.test", "https://b.test/token", true},
		{"http://localhost:1", "http://127.0.0.1:2/token", true},
		{"http://localhost:1", "http://b.test/token", false},
		{"https://a.test", "http://127.0.0.1:2/token", false},
		{"http://a.test", "http://a.test/token", false},
		{"https://a.test", "javascript://b.test/%0aalert(1)", false},
	} {
		err := new(Store).Account(Server{URL: c.server}, nil).checkEndpoint(c.endpoint, false)
		if (err == nil) != c.allowed {
			t.Errorf("%s naming %s: %v", c.server, c.endpoint, err)
		}
	}
}

func TestPastedQuery(t *testing.T) {
	for _, line := range []string{
		"http://localhost:1/callback?code=a%2Fb&state=s", " 'http://localhost:1/callback?state=s&code=a%2Fb'\r",
		"localhost:1/callback?code=a%2Fb&state=s#_=_", "code=a%2Fb&state=s",
	} {
		if address, query := splitPasted(line); !(&callback{uri: "http://localhost:1/callback"}).isAt(address) || query.Get("code") != "a/b" || query.Get("state") != "s" {
			t.Errorf("%q: got %v", line, query)
		}
	}
}

func TestAResourceCoversOnlyWholeSegmentsFromTheStart(t *testing.T) {
	segments := rapid.SliceOfN(rapid.SampledFrom([]string{"/a", "/ab", "/A"}), 0, 3)
	rapid.Check(t, func(t *rapid.T) {
		resource, server := segments.Draw(t, "resource"), segments.Draw(t, "server")
		address := func(path []string) string {
			return "https://a.test" + strings.Join(path, "") + rapid.SampledFrom([]string{"", "/"}).Draw(t, "end")
		}
		if want := len(resource) <= len(server) && slices.Equal(resource, server[:len(resource)]); covers(address(resource), canonical(address(server))) != want {
			t.Fatalf("want %v", want)
		}
	})
}

func pastesBack(t rapid.TB, code, state string) {
	line := " 'http://localhost:1/callback?" + url.Values{"code": {code}, "state": {state}}.Encode() + "#_'\r"
	if _, query := splitPasted(line); query.Get("code") != code || query.Get("state") != state {
		t.Fatalf("%q gave %q", line, query)
	}
}

func TestAnyCodeSurvivesPasting(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) { pastesBack(t, rapid.String().Draw(t, "code"), rapid.String().Draw(t, "state")) })
}
