package skill

import (
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

func TestFrontmatterIsComparedFieldByField(t *testing.T) {
	for _, c := range [][3]string{
		{"\ufeff---\r\nname: a\r\n---\r\nbody", `{"name":"a"}`, ""},
		{"---\nm: {v: 1.0, l: [x, ~]}\nd: >\n  a\n  b\n---", `{"d":"a b\n","m":{"l":["x",null],"v":1}}`, ""},
		{"---\na: yes\nb: yes\nc: 2024-01-02\nd: 2024-01-02\n---\n", `{"a":true,"b":"yes","c":"2024-01-02","d":"2024-01-02T00:00:00.000Z"}`, ""},
		{"---\na: &x [1]\nb: *x\n---\n", `{"a":[1],"b":[1]}`, ""},
		{"---\nname: a\n---\n", `{"name":"b"}`, `field "name"`},
		{"---\nname: a\n---\n", `{"name":"a","hooks":{}}`, `field "hooks"`},
		{"---\nm: {a: 1, b: 2}\n---\n", `{"m":{"a":1}}`, `field "m"`},
		{"---\nname: a\n<<: {hooks: x}\n---\n", `{"name":"a"}`, `field "hooks"`},
		{"---\na:\n---\n", `{"a":false}`, `field "a"`},
		{"---\nname: a\nname: b\n---\n", `{"name":"a"}`, "line 3"},
		{"---\nname: a\n", `{"name":"a"}`, "no frontmatter"},
		{"text\n---\nname: a\n---\n", `{"name":"a"}`, "no frontmatter"},
	} {
		if got := compareFrontmatter([]byte(c[0]), rawjson.Value(c[1])); !strings.Contains(got, c[2]) || got != "" && c[2] == "" {
			t.Errorf("%q against %s: got %q, want %q", c[0], c[1], got, c[2])
		}
	}
}

func TestAnAcceptedPathStaysInsideTheFolder(t *testing.T) {
	s := &Skill{root: "skill://a/"}
	part := rapid.SampledFrom([]string{"/", "/", ".", "..", "%2e", "%2F", "%5c", `\`, "b", "C:", "%00", "%", ".git", ".GIT"})
	rapid.Check(t, func(t *rapid.T) {
		path, ok := s.pathOf(s.root + strings.Join(rapid.SliceOfN(part, 0, 6).Draw(t, "parts"), ""))
		if ok && (!filepath.IsLocal(path) || strings.ContainsAny(path, "\\:\x00") || strings.Contains(strings.ToLower("/"+path+"/"), "/.git/")) {
			t.Fatalf("accepted %q", path)
		}
	})
}
