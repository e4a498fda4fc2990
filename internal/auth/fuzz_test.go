package auth

import (
	"mime"
	"slices"
	"strings"
	"testing"
)

// A media type's parameters have the grammar of a challenge's.
func FuzzChallengesAgreeWithMediaTypes(f *testing.F) {
	f.Add(`scope="a, b=\"c\""`)
	f.Add(`Error = x`)
	f.Fuzz(func(t *testing.T, param string) {
		got := bearerParams(`Basic realm="Bearer x=y", Bearer ` + param)
		_, want, err := mime.ParseMediaType("a/b;" + param)
		if err != nil || len(want) != 1 || strings.ContainsAny(strings.ReplaceAll(param, `\"`, ""), `\*;`) || strings.ContainsFunc(param, func(r rune) bool { return r < ' ' || r > '~' }) {
			return
		}
		for name, value := range want {
			if got[name] != value {
				t.Fatalf("%q gave %q, want %q", param, got, want)
			}
		}
	})
}

func FuzzPastedQuery(f *testing.F) {
	f.Add("a/b?#'", "s")
	f.Fuzz(func(t *testing.T, code, state string) { pastesBack(t, code, state) })
}

func FuzzCovers(f *testing.F) {
	f.Add("https://A.test:443/team/")
	f.Fuzz(func(t *testing.T, resource string) {
		if u := canonical(resource); covers(resource, canonical("https://a.test/team/mcp")) &&
			(rootOf(u) != "https://a.test" || !slices.Contains([]string{"", "/team", "/team/mcp"}, strings.TrimSuffix(u.Path, "/"))) {
			t.Fatalf("%q covers it", resource)
		}
	})
}
