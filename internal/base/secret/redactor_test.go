package secret_test

import (
	"encoding/base64"
	"fmt"
	"html"
	"net/url"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
)

func inner(quoted string) string { return quoted[1 : len(quoted)-1] }

// spellings are the ways in which encoders write a text.
var spellings = []func(string) string{
	func(text string) string { return inner(string(rawjson.Quote(text))) },
	func(text string) string { return inner(strconv.QuoteToASCII(text)) },
	func(text string) (spelled string) {
		for _, unit := range utf16.Encode([]rune(text)) {
			spelled += fmt.Sprintf(`\u%04X`, unit)
		}
		return spelled
	},
	func(text string) (spelled string) {
		for _, c := range []byte(text) {
			spelled += fmt.Sprintf(`\x%02x`, c)
		}
		return spelled
	},
	url.PathEscape,
	html.EscapeString,
}

func TestAValueIsHiddenHoweverItIsEscaped(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.StringMatching(`Z[a-c"'\\ %ä😀/&<=]{5,12}Z`).Draw(t, "value")
		spelled := value
		for _, spell := range rapid.SliceOfN(rapid.SampledFrom(spellings), 0, 3).Draw(t, "spellings") {
			spelled = spell(spelled)
		}
		const before, after = `a\tb%20 `, ` &amp;\u00e4`
		if got := secret.NewRedactor(value).Redact(before + spelled + after); got != before+secret.Mask+after {
			t.Fatalf("%q became %q", spelled, got)
		}
	})
}

func TestOtherFormsOfAValue(t *testing.T) {
	const value = "päss/Geheim9"
	redactor := secret.NewRedactor(value)
	for text, want := range map[string]string{
		`'p\xe4ss/Geheim9'`: `'***'`, `"p\u00e4ss\/Geheim9"`: `"***"`, "p%c3%a4ss%2fGeheim9": "***",
		base64.StdEncoding.EncodeToString([]byte("me:" + value)): "bWU6***==", phrase.Clip("got "+value, 14): "got ***…",
	} {
		if got := redactor.Redact(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestABoundarySplitsNoSecret(t *testing.T) {
	const value = "correct horse&9"
	redactor := secret.NewRedactor(value)
	pieces := []string{value + ",", url.PathEscape(value) + ",", " password=abc123 ", strings.Repeat(".", 100), " "}
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 20).Draw(t, "pieces"), "")
		at := redactor.Boundary(text, rapid.IntRange(0, len(text)).Draw(t, "at"))
		if got := redactor.Redact(text[:at]) + redactor.Redact(text[at:]); got != redactor.Redact(text) {
			t.Fatalf("cut at %d, %q became %q", at, text, got)
		}
	})
}

func TestOnlyOldLearnedValuesAreForgotten(t *testing.T) {
	redactor := secret.NewRedactor("configured")
	for i := range 20000 {
		redactor.Learn(fmt.Sprintf("cookie-%05d", i))
	}
	if got := redactor.Redact("configured cookie-00000 cookie-12000 cookie-19999"); got != "*** cookie-00000 *** ***" {
		t.Error(got)
	}
}

func TestRedactedJSONKeepsItsStructure(t *testing.T) {
	got := secret.NewRedactor("83749102", `a"b\c-d`, "7").RedactJSON(rawjson.Value(`{"code":7, "n":[183749102.5], "a\"b\\c-d":true, "token":"x", "key":"k"}`))
	if want := `{"code":7, "n":["1***.5"], "***":true, "token":"***", "key":"k"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
