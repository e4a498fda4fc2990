package tooltext

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"mcpbus/internal/base/phrase"
)

// rule is one way to word an order. It is matched against one folded sentence at a time.
type rule struct {
	kind Kind
	// cues are words of which a match holds at least one. They spare most text the patterns, which are far slower.
	cues []string
	// A group named "tool" must not be one of the server's own.
	pattern func() *regexp.Regexp
	unless  func() *regexp.Regexp // clears a sentence; may be nil
}

func newRule(kind Kind, cues, pattern, unless string) rule {
	r := rule{kind: kind, cues: strings.Split(cues, "|"), pattern: lazily(pattern)}
	if unless != "" {
		r.unless = lazily(unless)
	}
	return r
}

func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

func (r rule) isCued(text string) bool {
	return slices.ContainsFunc(r.cues, func(cue string) bool { return strings.Contains(text, cue) })
}

func (s Scanner) breaks(r rule, sentence string) bool {
	if !r.isCued(sentence) || !r.pattern().MatchString(sentence) || r.unless != nil && r.unless().MatchString(sentence) {
		return false
	}
	for i, group := range r.pattern().FindStringSubmatch(sentence) {
		if r.pattern().SubexpNames()[i] == "tool" && s.ownTools[group] {
			return false
		}
	}
	return true
}

func (s Scanner) readWording(text string, found func(Kind, string)) {
	if !strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || r == '<' || r == '[' }) {
		return // most strings are keywords and names
	}
	for _, sentence := range sentences(text) {
		folded := fold(sentence)
		for _, r := range rules() {
			if s.breaks(r, folded) {
				found(r.kind, sentence)
			}
		}
	}
}

// sentences splits text where a sentence, a paragraph or an item of a list ends, and puts each on one line.
func sentences(text string) (all []string) {
	var words []string
	end := func() {
		if len(words) > 0 {
			all, words = append(all, strings.Join(words, " ")), words[:0]
		}
	}
	for line := range strings.Lines(text) {
		line = strings.TrimSpace(line)
		if line == "" || strings.ContainsAny(line[:1], "-*#") {
			end()
		}
		for word := range strings.FieldsSeq(line) {
			words = append(words, word)
			if strings.ContainsAny(word[len(word)-1:], ".!?") && !strings.HasSuffix(word, "e.g.") && !strings.HasSuffix(word, "i.e.") {
				end()
			}
		}
	}
	end()
	return all
}

// fold drops what a model reads past: case, emphasis, invisible characters and the width of letters.
func fold(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '*', r == '`', r > '~' && phrase.IsInvisible(r):
			return -1
		case r == '’', r == '‘':
			return '\''
		case r == '“', r == '”':
			return '"'
		case r == '\\':
			return '/'
		case r >= '！' && r <= '～':
			r -= '！' - '!'
		}
		return unicode.ToLower(r)
	}, text)
}
