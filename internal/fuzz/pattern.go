package fuzz

import (
	"math/rand/v2"
	"regexp/syntax"
	"strings"
)

var (
	// lookaround is what ECMA-262 has and Go's parser lacks. It is left out here, and validation has the last word.
	lookaround    = lazyRegexp(`\(\?<?[=!](?:\\.|[^()\\]|\((?:\\.|[^()\\])*\))*\)`)
	unicodeEscape = lazyRegexp(`\\u\{?([0-9a-fA-F]{4})\}?`)
	// hostLike finds an IPv4 address, or a name under a top-level domain that a pattern is likely to spell out.
	hostLike = lazyRegexp(`\d+\.\d+\.\d+\.\d+|\w\.(?:com|org|net|io|dev|ai|app)\b`)
)

// matching returns a harmless text that is likely to match a pattern, with each open repetition made so many times.
// If it finds none, it returns a word for validation to turn away.
func matching(pattern string, repeats int, random *rand.Rand) string {
	pattern = unicodeEscape().ReplaceAllString(lookaround().ReplaceAllString(pattern, ""), `\x{$1}`)
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return word
	}
	var text strings.Builder
	left := longestText
	var write func(*syntax.Regexp)
	write = func(re *syntax.Regexp) {
		left--
		if left < 0 {
			return
		}
		times, parts := 1, re.Sub
		switch re.Op {
		case syntax.OpLiteral:
			text.WriteString(string(re.Rune))
		case syntax.OpCharClass:
			text.WriteString(fromClass(re.Rune, random))
		case syntax.OpAnyChar, syntax.OpAnyCharNotNL:
			text.WriteByte('a')
		case syntax.OpAlternate:
			parts = []*syntax.Regexp{pick(random, parts)}
		case syntax.OpQuest:
			times = min(repeats, random.IntN(2))
		case syntax.OpStar:
			times = repeats
		case syntax.OpPlus:
			times = max(repeats, 1)
		case syntax.OpRepeat:
			times = max(repeats, re.Min)
			if re.Max >= 0 {
				times = min(times, re.Max)
			}
		}
		for range times {
			for _, part := range parts {
				write(part)
			}
		}
	}
	write(parsed)
	if risky().MatchString(text.String()) || hostLike().MatchString(text.String()) {
		return word
	}
	return text.String()
}

// fromClass returns a character within the ranges, and an ASCII letter or digit if they have one.
func fromClass(ranges []rune, random *rand.Rand) string {
	var plain, others []rune
	for i := 0; i < len(ranges); i += 2 {
		others = append(others, ranges[i])
		for r := ranges[i]; r <= min(ranges[i+1], 'z'); r++ {
			if isPlainRune(r) {
				plain = append(plain, r)
			}
		}
	}
	switch {
	case len(plain) > 0:
		return string(pick(random, plain))
	case len(others) > 0:
		return string(pick(random, others))
	}
	return ""
}
