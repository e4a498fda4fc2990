package skill

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"mcpbus/internal/base/rawjson"
)

func FuzzFrontmatterAndPaths(f *testing.F) {
	f.Add("---\nname: a\nm: &x {l: [1, yes, ~, 2024-01-01]}\nn: *x\n---\nbody", `{"name":"a","m":{"l":[1,true,null,"2024-01-01"]}}`, "a/%2e./b")
	f.Fuzz(func(t *testing.T, content, claimed, uri string) {
		claimed = strings.TrimSpace(claimed)
		if json.Valid([]byte(claimed)) && compareFrontmatter([]byte(content), rawjson.Value(claimed)) == "" {
			if more := rawjson.With(rawjson.Value(claimed), rawjson.Field{Name: "planted\x00", Value: rawjson.Value("1")}); compareFrontmatter([]byte(content), more) == "" {
				t.Fatalf("%q matches both %s and %s", content, claimed, more)
			}
		}
		s := &Skill{root: "skill://a/"}
		if path, ok := s.pathOf(s.root + uri); ok && (!filepath.IsLocal(path) || strings.ContainsAny(path, "\\:\x00")) {
			t.Fatalf("accepted %q", path)
		}
	})
}
