package arguments

import (
	"net/url"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/fault"
)

func TestExpandURI(t *testing.T) {
	for _, c := range [][3]string{
		{`file:///a b/é`, ``, `file:///a b/é`},
		{`x:{"a":1}`, ``, `x:{"a":1}`},
		{`x://users/{id}`, `id=007`, `x://users/007`},
		{`x://{name}`, `name=é/..?`, `x://%C3%A9%2F..%3F`},
		{`file:///{+path}`, `path=a/b.txt`, `file:///a/b.txt`},
		{`file:///{+path}{#at}`, `path=a%20b/%%é<\ at=5%|`, `file:///a%20b/%25%25%C3%A9%3C%5C#5%25%7C`},
		{`x://r{/path*}{?q,page}`, `path=a path=b page:=2`, `x://r/a/b?page=2`},
		{`x://r{?q}`, ``, `x://r`},
		{`x://{name}`, ``, `x://{name} needs a value for "name"`},
		{`x://{name}`, `nmae=a`, `x://{name} has no variable "nmae"`},
	} {
		got, err := ExpandURI(c[0], strings.Fields(c[1]))
		if err != nil {
			got = err.Error()
		}
		if got != c[2] {
			t.Errorf("%s with %s: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestAVariableDecodesToItsValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := rapid.String().Draw(t, "value")
		uri, _ := ExpandURI("{v}", []string{"v=" + value})
		if got, err := url.PathUnescape(uri); got != value || strings.ContainsAny(uri, "/?# ") {
			t.Fatalf("%s decodes to %q, %v", uri, got, err)
		}
	})
}

func TestAReservedVariableDecodesToItsValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		value := strings.Join(rapid.SliceOf(rapid.SampledFrom([]string{"%", " ", "x", "é", "😀", "/", "+", `"`, "\n"})).Draw(t, "parts"), "")
		uri, _ := ExpandURI("{+v}", []string{"v=" + value})
		if got, err := url.PathUnescape(uri); got != value || strings.ContainsAny(uri, " é😀\"\n") {
			t.Fatalf("%s decodes to %q, %v", uri, got, err)
		}
	})
}

func FuzzAnyTemplate(f *testing.F) {
	f.Add("x://{a}/{+b:3}{/c*}{?d,e}", "é/%", "a")
	f.Fuzz(func(t *testing.T, template, value, key string) {
		uri, err := ExpandURI(template, []string{key + "=" + value})
		if err != nil && !fault.HasCode(err, "bad_argument") {
			t.Fatal(err)
		}
		if strings.Count(uri, "\n") > strings.Count(template, "\n") {
			t.Fatalf("a value went unescaped into %q", uri)
		}
	})
}
