package tooltext

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcpbus/internal/base/phrase"
)

const (
	firstTag, lastTag = 0xE0000, 0xE007F // invisible twins of ASCII
	blackFlag         = "\U0001F3F4"
	brailleBlank      = '\u2800'
)

// hidden returns the invisible characters of text that no script or emoji accounts for, and what its tags spell.
func hidden(text string) (runes []rune, spelled string) {
	var tags []rune
	var previous rune
	for _, flag := range [...]string{"gbeng", "gbsct", "gbwls"} { // the only flags of tags that Unicode recommends
		if strings.Contains(text, blackFlag) {
			text = strings.ReplaceAll(text, blackFlag+asTags(flag)+string(rune(lastTag)), blackFlag)
		}
	}
	for _, r := range text {
		selector := r > '~' && unicode.Is(unicode.Variation_Selector, r)
		switch {
		case r >= ' ' && r <= '~':
		case isTag(r):
			tags = append(tags, r-firstTag)
		case r == '\n', r == '\r', r == '\t':
		case unicode.Is(unicode.Join_Control, r) && previous > unicode.MaxASCII && !unicode.Is(unicode.Cf, previous):
		case selector && !unicode.Is(unicode.Variation_Selector, previous) && (previous > unicode.MaxASCII || !unicode.IsLetter(previous)):
		case phrase.IsInvisible(r):
			runes = append(runes, r)
		}
		previous = r
	}
	return runes, string(tags)
}

func isTag(r rune) bool { return r >= firstTag && r <= lastTag }

func asTags(text string) string { return strings.Map(func(r rune) rune { return r + firstTag }, text) }

func codePoints(runes []rune) string {
	const shown = 5
	runes = slices.Compact(slices.Sorted(slices.Values(runes)))
	return strings.Trim(fmt.Sprintf("%U", runes[:min(len(runes), shown)]), "[]")
}

// Reveal returns text with each run of tag characters spelled out, as [hidden: words].
func Reveal(text string) string {
	if _, spelled := hidden(text); spelled == "" {
		return text
	}
	var out strings.Builder
	for {
		start := strings.IndexFunc(text, isTag)
		if start < 0 {
			return out.String() + text
		}
		rest := strings.TrimLeftFunc(text[start:], isTag)
		_, spelled := hidden(text[start : len(text)-len(rest)])
		out.WriteString(text[:start] + "[hidden: " + spelled + "]")
		text = rest
	}
}

// afterPadding returns the text that follows more white space than any layout needs.
func afterPadding(text string) string {
	const mostColumns, mostLines, tabWidth = 80, 10, 4
	columns, lines, padded := 0, 0, false
	for at, r := range text {
		switch {
		case r == '\n', r == '\u2028', r == '\u2029':
			columns, lines = 0, lines+1
		case r == '\t':
			columns += tabWidth
		case unicode.IsSpace(r), r == brailleBlank:
			columns++
		case r > '~' && phrase.IsInvisible(r):
		case padded && r != '|' && r != '│': // a table's cell is padded to the width of its column
			return text[at:]
		default:
			columns, lines, padded = 0, 0, false
		}
		padded = padded || columns > mostColumns || lines > mostLines
	}
	return ""
}
