package policy

import (
	"slices"
	"strings"

	"mcpbus/internal/base/glob"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/launcher"
)

// fewRules is the length up to which a list is searched rule by rule, which is quicker than asking the index.
const fewRules = 8

// ruleList is an allowlist or a denylist. It is indexed, so that its length doesn't slow the judging of a server.
type ruleList struct {
	rules []rule
	kinds []string // those that its rules have
	index glob.Index
}

// add takes rules whose variables are filled in.
func (l *ruleList) add(rules []rule) {
	for i := range rules {
		r := &rules[i]
		for _, literals := range r.literals() {
			l.index.Add(len(l.rules)+i, literals...)
		}
		if !l.has(r.kind) {
			l.kinds = append(l.kinds, r.kind)
		}
	}
	l.rules = append(l.rules, rules...)
}

func (l *ruleList) has(kind string) bool { return slices.Contains(l.kinds, kind) }

// pinsTarget reports whether any rule goes by what a server of that sort runs or dials, rather than by its name.
func (l *ruleList) pinsTarget(remote bool) bool {
	if remote {
		return l.has(byURL)
	}
	return l.has(byCommand) || l.has(byPackage)
}

// first returns the first rule that matches any of the readings, or nil.
func (l *ruleList) first(matches func(*rule, *subject) bool, readings ...*subject) *rule {
	holds := func(i int) bool {
		return slices.ContainsFunc(readings, func(s *subject) bool { return matches(&l.rules[i], s) })
	}
	if len(l.rules) <= fewRules {
		for i := range l.rules {
			if holds(i) {
				return &l.rules[i]
			}
		}
		return nil
	}
	var texts []string
	for _, s := range readings {
		texts = append(texts, l.textsOf(s)...)
	}
	at := l.index.First(texts, holds)
	if at < 0 {
		return nil
	}
	return &l.rules[at]
}

// textsOf returns all that the list's rules compare of a server.
func (l *ruleList) textsOf(s *subject) []string {
	texts := append([]string{s.Name, s.url}, s.argv...)
	if l.has(byURL) && s.parsedURL() != nil {
		texts = append(texts, urlTexts(s.parsedURL())...)
	}
	if l.has(byPackage) && s.argv != nil {
		pkg, _ := s.launched()
		for _, pkg := range append([]launcher.Package{pkg}, s.mentions()...) {
			texts = append(texts, pkg.Name)
		}
	}
	return texts
}

// literals returns, for each way in which the rule can match, what must then occur in the server's texts.
func (r *rule) literals() (ways [][]string) {
	switch r.kind {
	case byName:
		ways = append(ways, wholes(r.written))
	case byCommand:
		ways = append(ways, wholes(r.command))
		if !slices.Equal(r.command, r.written) {
			ways = append(ways, wholes(r.written))
		}
	case byPackage:
		for _, name := range r.pkg.names {
			ways = append(ways, name.Literals())
		}
	case byURL:
		if r.url.flaw == "" {
			ways = append(ways, r.url.literals())
		}
		// An unexpanded URL matches a rule with the same text, at least up to the end of its first variable.
		if start := strings.Index(r.written[0], "${"); start >= 0 {
			end := start + strings.IndexByte(r.written[0][start:], '}') + 1
			ways = append(ways, []string{r.written[0][:end]})
		}
	}
	return ways
}

func wholes(texts []string) []string {
	literals := make([]string, len(texts))
	for i, text := range texts {
		literals[i] = glob.Whole(text)
	}
	return literals
}

// urlTexts returns the parts of a URL that a pattern is compared with.
func urlTexts(u *entry.URL) []string {
	target := u.Path + u.Query
	return []string{u.Host, u.Port, target, u.Path, strings.TrimRight(target, "/"), strings.TrimRight(u.Path, "/")}
}

// literals returns what occurs in the urlTexts of each URL that the pattern allows or denies.
func (p *urlPattern) literals() []string {
	path := p.path
	if len(path) == 1 {
		path = glob.Pattern{strings.TrimRight(path[0], "/")}
	}
	return slices.Concat(p.host.Literals(), p.port.Literals(), path.Literals())
}
