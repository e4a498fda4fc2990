package entry

import (
	"regexp"
	"strings"
	"testing"

	"mcpbus/internal/base/document"
)

func FuzzExpansionAgreesWithARegularExpression(f *testing.F) {
	reference := regexp.MustCompile(`\$\{([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}`)
	f.Add("a${B}${C:-${D}}$${E:-}${1}${")
	f.Fuzz(func(t *testing.T, text string) {
		want := reference.ReplaceAllString(text, "<$1>")
		if got := Replace(text, func(r Reference) (string, bool) { return "<" + r.Name + ">", true }); got != want {
			t.Fatalf("%q gave %q, want %q", text, got, want)
		}
	})
}

func FuzzNoEntryShowsASecretVariable(f *testing.F) {
	const value = "Zq8vK2mW9xLp4Tn7"
	f.Add(`{"command":"${API_TOKEN}","args":["-p${API_TOKEN}","${X:-y}"],"env":{"A":"/${API_TOKEN}"},"timeout":1}`)
	f.Add(`{"type":"http","url":"https://u:${API_TOKEN}@h/?q=${API_TOKEN}","headers":{"A":"b"},"headersHelper":"x","oauth":{"clientId":"c","callbackPort":1,"scopes":"s"}}`)
	f.Fuzz(func(t *testing.T, source string) {
		d, err := document.Parse("f", []byte(source), document.Strict)
		if err != nil || !d.Root().Exists() || strings.Contains(source, value) {
			return
		}
		e, _ := Parse(d.Root(), Options{})
		expansion := e.Expand(func(name string) (string, bool) { return value, name == "API_TOKEN" })
		masked, _ := expansion.Masked()
		for field, text := range masked.Texts() {
			if strings.Contains(text, value) {
				t.Fatalf("%v of %s is %q", field, source, text)
			}
		}
		for _, problem := range expansion.Problems(d.Root()) {
			if strings.Contains(problem.String(), value) {
				t.Fatalf("%s has the problem %v", source, problem)
			}
		}
	})
}
