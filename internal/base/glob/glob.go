// Package glob matches the patterns of Claude Code's rules, in which * is any text and nothing else is special.
package glob

import "strings"

// Pattern is the literal text between the wildcards. It has at least one part, unless it is nil.
type Pattern []string

// New reads a pattern whose wildcard is *.
func New(pattern string) Pattern { return Split(pattern, "*") }

// Split reads a pattern whose wildcard is other text.
func Split(pattern, wildcard string) Pattern { return strings.Split(pattern, wildcard) }

// HasWildcard reports whether more than one text fits.
func (p Pattern) HasWildcard() bool { return len(p) > 1 }

func (p Pattern) String() string { return strings.Join(p, "*") }

// Matches reports whether the whole of text fits. It never backtracks.
func (p Pattern) Matches(text string) bool {
	if !p.HasWildcard() {
		return text == p[0]
	}
	rest, ok := strings.CutPrefix(text, p[0])
	for _, part := range p[1 : len(p)-1] {
		if !ok {
			return false
		}
		_, rest, ok = strings.Cut(rest, part)
	}
	return ok && strings.HasSuffix(rest, p[len(p)-1])
}
