package doctor

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

const (
	firstTag, lastTag = 0xE0000, 0xE007F // invisible twins of ASCII
	blackFlag         = "\U0001F3F4"
	shownRunes        = 5
)

// checkText looks in every string of a value, keys included, for characters that a model reads and a person doesn't see.
func (e *exam) checkText(found flaws, owner string, value rawjson.Value) {
	var runes []rune
	var spelled strings.Builder
	for s := range rawjson.Scalars(value) {
		more, text := hidden(s.Text)
		runes = append(runes, more...)
		spelled.WriteString(text)
	}
	const fix = "remove them; if the server isn't yours, don't use it until you know why they are there"
	if spelled.Len() > 0 {
		found.note(flaw{toolsText, Fail, "invisible tag characters spell out text that only the model sees", fix}, "%s: %q", owner, e.clip(spelled.String()))
	}
	if len(runes) == 0 {
		return
	}
	slices.Sort(runes)
	runes = slices.Compact(runes)
	found.note(flaw{toolsText, Warn, "there are characters that a person doesn't see", fix},
		"%s: %s", owner, strings.Trim(fmt.Sprintf("%U", runes[:min(len(runes), shownRunes)]), "[]"))
}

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
		case r >= firstTag && r <= lastTag:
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

func asTags(text string) string { return strings.Map(func(r rune) rune { return r + firstTag }, text) }
