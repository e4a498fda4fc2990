package serve

import (
	"strings"
	"testing"
)

// FuzzTemplate requires that no template, which any server may list, brings the gateway down.
func FuzzTemplate(f *testing.F) {
	f.Add("file:///{+path}{?a,b*}", "file:///a/b?a=1")
	f.Add("x://{"+strings.Repeat("a,", 1000)+"a}", "x://1")
	f.Add("x://{"+strings.Repeat("a,", 1001)+"a}", "x://1")
	f.Fuzz(func(t *testing.T, template, uri string) {
		if pattern := patternOf(template); pattern != nil && pattern.MatchString(uri) {
			if literal, _, _ := strings.Cut(template, "{"); !strings.HasPrefix(uri, literal) {
				t.Errorf("%q claims %q", template, uri)
			}
		}
	})
}
