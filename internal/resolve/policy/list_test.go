package policy

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestAListFindsTheRuleThatASearchOfEveryRuleFinds(t *testing.T) {
	const path = `(/(a|b|\$\{V\})?){0,2}(\?q)?`
	ruleText := rapid.OneOf(
		rapid.StringMatching(`\{'serverName':'[ab]{1,2}'\}`),
		rapid.StringMatching(`\{'serverCommand':\['npx'(,'(a|b|\$\{V\})')?\]\}`),
		rapid.StringMatching(`\{'serverPackage':'(npm:)?[ab*]{1,2}'\}`),
		rapid.StringMatching(`\{'serverUrl':'(https|\*)://(a|\*|\$\{V\})\.test(:8|:\*)?`+path+`\*?'\}`))
	serverText := rapid.StringMatching(`[ab]=(npx( a| b| \$\{V\})?|https://(a|b|\$\{V\})\.test(:8)?` + path + `)`)
	rapid.Check(t, func(r *rapid.T) {
		list := ruleText.Draw(r, "rule")
		for _, text := range rapid.SliceOfN(ruleText, fewRules, fewRules+3).Draw(r, "rules") {
			list += "," + text
		}
		l := scene{file: "{'deniedMcpServers':[" + list + "]}", launch: map[string]string{"V": "a"}}.policy(t).files[0].deny
		for _, text := range rapid.SliceOfN(serverText, 20, 20).Draw(r, "servers") {
			judged := server(text)
			s := newSubject(&judged, judged.Entry)
			s.open = s.hasVariable()
			for _, matches := range []func(*rule, *subject) bool{(*rule).allows, (*rule).denies} {
				want, got := slices.IndexFunc(l.rules, func(one rule) bool { return matches(&one, s) }), -1
				if found := l.first(matches, s); found != nil {
					got = found.index
				}
				if got != want {
					r.Fatalf("%s: got rule %d, want %d", text, got, want)
				}
			}
		}
	})
}
