package entry

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// checkURL requires that Go asks for the very path that was judged.
func checkURL(t rapid.TB, text string) {
	judged, _ := ParseURL(text)
	if dialled, err := url.Parse(judged.Href); err == nil && judged.Scheme == "https" && strings.TrimSuffix(dialled.RequestURI(), "?") != strings.TrimSuffix(judged.Path+judged.Query, "?") {
		t.Fatalf("%s is judged as %s%s, but Go asks for %s", text, judged.Path, judged.Query, dialled.RequestURI())
	}
}

func TestWhatIsJudgedIsWhatGoAsksFor(t *testing.T) {
	for c := range 256 {
		checkURL(t, "https://a.example/mcp/..%2Fadmin/"+string(rune(c))+"x")
	}
	joined := func(pieces string) *rapid.Generator[string] {
		return rapid.Map(rapid.SliceOfN(rapid.SampledFrom(strings.Fields(pieces)), 0, 5), func(parts []string) string { return strings.Join(parts, "") })
	}
	rapid.Check(t, func(t *rapid.T) {
		checkURL(t, "https://"+joined("a example xn-- . - 0x f 1 A").Draw(t, "host")+joined("/ / / mcp V1 _ - .. ? %2F |").Draw(t, "path"))
	})
}

func FuzzURLs(f *testing.F) {
	f.Add("https://a.example/mcp")
	f.Add(`https://u@bücher.example:443\a/%2e./|?q#f`)
	f.Fuzz(func(t *testing.T, text string) { checkURL(t, text) })
}
