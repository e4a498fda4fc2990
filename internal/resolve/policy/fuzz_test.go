package policy

import (
	"net/url"
	"strings"
	"testing"

	"mcpbus/internal/resolve/entry"
)

func FuzzURLPatterns(f *testing.F) {
	for _, c := range patternCases {
		for text := range strings.FieldsSeq(c[1]) {
			f.Add(c[0], text)
		}
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if allowed, denied := match(pattern, text); allowed && !denied {
			t.Fatalf("%q allows %q, but doesn't deny it", pattern, text)
		}
		if allowed, _ := match("https://a.example/mcp/*", text); allowed {
			judged, _ := entry.ParseURL(text)
			dialled, err := url.Parse(judged.Href)
			if err == nil && (strings.TrimSuffix(dialled.Host, ".") != "a.example" || !strings.HasPrefix(dialled.Path, "/mcp/")) {
				t.Fatalf("%q is allowed, but Go would dial %s", text, dialled)
			}
		}
	})
}
