package glob_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"mcpbus/internal/base/glob"
)

func agreesWithARegularExpression(t rapid.TB, pattern, text string) {
	expression := regexp.MustCompile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
	if want := expression.MatchString(text); glob.New(pattern).Matches(text) != want {
		t.Fatalf("%q and %q: want %v", pattern, text, want)
	}
}

func TestMatching(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		agreesWithARegularExpression(t, rapid.StringMatching(`[ab?*]{0,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab/*]{0,8}`).Draw(t, "text"))
	})
}

func FuzzMatching(f *testing.F) {
	f.Add("a*[b]*a", "a/[b]a")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		if utf8.ValidString(pattern) && utf8.ValidString(text) {
			agreesWithARegularExpression(t, pattern, text)
		}
	})
}
