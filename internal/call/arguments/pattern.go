package arguments

import (
	"slices"
	"strings"
	"time"

	"github.com/dlclark/regexp2"
)

const (
	maxPatternTime  = 200 * time.Millisecond
	maxSlowPatterns = 5       // after which a schema's patterns are all left to the server
	maxMatchedSize  = 1 << 20 // matching takes many times a text's size in memory
)

// pattern is a regular expression of ECMA-262, compiled at first use.
type pattern struct {
	*reader
	source   string
	compiled *regexp2.Regexp
	unusable bool
}

func (r *reader) pattern(source string) *pattern {
	if r.patterns[source] == nil {
		r.patterns[source] = &pattern{reader: r, source: source}
	}
	return r.patterns[source]
}

func compilePattern(source string) (*regexp2.Regexp, error) {
	return regexp2.Compile(source, regexp2.ECMAScript|regexp2.Unicode)
}

func (p *pattern) String() string { return p.source }

// MatchString lets text pass where the library can't tell, and notes that doubt. A pattern that was too slow isn't tried again.
func (p *pattern) MatchString(text string) bool {
	p.spend(1)
	if p.compiled == nil && !p.unusable {
		var err error
		source, isECMA := forLibrary(p.source)
		p.compiled, err = compilePattern(source)
		p.unusable = err != nil || !isECMA || hasSurrogates(p.source)
		if !p.unusable {
			p.compiled.MatchTimeout = maxPatternTime
		}
	}
	if !p.unusable && p.slowPatterns < maxSlowPatterns && len(text) <= maxMatchedSize {
		matches, err := p.compiled.MatchString(text)
		if err == nil {
			return matches
		}
		p.unusable = true
		p.slowPatterns++
	}
	p.doubted = p
	return true
}

// hasSurrogates reports whether a pattern spells characters as UTF-16 pairs, which the library would never match.
func hasSurrogates(source string) bool {
	source = strings.ToLower(source)
	return slices.ContainsFunc([]string{`\ud8`, `\ud9`, `\uda`, `\udb`}, func(half string) bool { return strings.Contains(source, half) })
}

// forLibrary spells out \b and \B, which are ASCII in ECMA-262 but not in the library. It also reports whether the
// pattern is free of what Go, Rust, Python or PCRE mean otherwise, and the library would take for plain characters.
func forLibrary(source string) (_ string, isECMA bool) {
	const boundary, inside = `(?:(?<=\w)(?!\w)|(?<!\w)(?=\w))`, `(?:(?<=\w)(?=\w)|(?<!\w)(?!\w))`
	var spelled strings.Builder
	for rest, inClass := source, false; rest != ""; {
		starts := func(prefixes ...string) bool {
			return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(rest, prefix) })
		}
		token := rest[:1]
		if token == `\` && len(rest) > 1 {
			token = rest[:2]
		}
		switch {
		case starts(`\x{`), len(token) == 2 && strings.Contains("CEGHKLNQRUVXaeghilo<>", token[1:]),
			inClass && starts("[:", "&&", "-["), !inClass && starts("[]", "[^]]", "{,"):
			return source, false
		case token == `\b` && !inClass:
			spelled.WriteString(boundary)
		case token == `\B` && !inClass:
			spelled.WriteString(inside)
		default:
			spelled.WriteString(token)
			inClass = token == "[" || inClass && token != "]"
		}
		rest = rest[len(token):]
	}
	return spelled.String(), true
}
