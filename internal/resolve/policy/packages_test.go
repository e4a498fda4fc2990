package policy

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/resolve/launcher"
)

// checkDeniesWhatItAllows holds because a deny rule errs the other way.
func checkDeniesWhatItAllows(t rapid.TB, pattern, line string) {
	p, flaw := parsePackagePattern(pattern)
	argv := strings.Fields(line)
	if pkg, doubt := launched(argv, nil); flaw == "" && doubt == "" && p.allows(pkg) && !slices.ContainsFunc(launcher.Mentioned(argv), p.denies) {
		t.Fatalf("%q allows %q, but doesn't deny it", pattern, line)
	}
}

func TestAPackageRuleDeniesWhatItAllows(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern := rapid.StringMatching(`(npm:|pypi:|image:)?(a|\*|A_b|@s/\*)((@|==|:)(1|1\.x|1\.\*|1\.0\.0|latest|\*))?`).Draw(t, "pattern")
		checkDeniesWhatItAllows(t, pattern, rapid.StringMatching(`(npx|uvx|docker run) (a|a-b|@s/a)((@|==|:)(1|1\.0\.0|latest))?`).Draw(t, "command"))
	})
}

func FuzzPackageRules(f *testing.F) {
	f.Add("npm:@s/*@1.x", "npx -y @s/a@1.2.3")
	f.Add("h:1/a:2.*", "docker run -i h:1/a:2.1")
	f.Add("A_b==1.*", "uvx a-b==1.0")
	f.Fuzz(func(t *testing.T, pattern, line string) { checkDeniesWhatItAllows(t, pattern, line) })
}
