package check

import (
	"slices"
	"strings"
	"testing"
)

func FuzzNoLaterArgumentHidesPrivileged(f *testing.F) {
	for _, seed := range []string{"-itv ~:/h --mount type=bind,src=/,dst=/s i", `-v C:\:/c -v ${HOME}:/h -e A=1 --net=host i -v`, "- -- -v=${ i sh -c a\tb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, rest string) {
		words := strings.Split("docker run --privileged "+rest, " ")
		if rules := rulesBroken(command(words...)); !slices.Contains(rules, rulePrivileged) {
			t.Fatalf("%q breaks only %v", words, rules)
		}
	})
}
