package secret

import (
	"cmp"
	"html"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// maxEscapes is how many layers of escaping are undone, as of a URL in JSON in a JSON string.
const maxEscapes = 3

// An escaping is a way to spell characters. Encoders differ in which ones they escape, so text is unescaped
// and searched, rather than searched for each spelling.
type escaping struct {
	lead byte
	// decode returns what the escape at the start of text stands for, and its size, which is 0 if it is none.
	decode func(text string) (plain string, size int)
}

// findEscaped returns what find sees in text, and in what text is once up to depth layers of escapes are undone.
func findEscaped(text string, depth int, find func(string) []Span) []Span {
	spans := find(text)
	if depth == 0 {
		return spans
	}
	for _, e := range [...]escaping{{'\\', decodeBackslash}, {'%', decodePercent}, {'&', decodeEntity}, {'\x1b', decodeColor}} {
		if plain := e.undo(text); plain != text {
			spans = append(spans, e.locate(text, findEscaped(plain, depth-1, find))...)
		}
	}
	return spans
}

// next returns the first piece of a text, unescaped, and its size there: one escape, or all up to the next.
func (e escaping) next(text string) (plain string, size int) {
	if text[0] == e.lead {
		plain, size = e.decode(text)
		if size > 0 {
			return plain, size
		}
	}
	size = strings.IndexByte(text[1:], e.lead) + 1
	if size == 0 {
		size = len(text)
	}
	return text[:size], size
}

func (e escaping) undo(text string) string {
	if strings.IndexByte(text, e.lead) < 0 {
		return text
	}
	var all strings.Builder
	all.Grow(len(text))
	for text != "" {
		plain, size := e.next(text)
		all.WriteString(plain)
		text = text[size:]
	}
	return all.String()
}

// locate moves spans of e.undo(text) to their places in text.
func (e escaping) locate(text string, spans []Span) []Span {
	var offsets []*int
	for i := range spans {
		offsets = append(offsets, &spans[i].Start, &spans[i].End)
	}
	slices.SortFunc(offsets, func(a, b *int) int { return cmp.Compare(*a, *b) })
	for at, undone := 0, 0; len(offsets) > 0; {
		plain, size := e.next(text[at:])
		for ; len(offsets) > 0 && *offsets[0] <= undone+len(plain); offsets = offsets[1:] {
			if *offsets[0] == undone+len(plain) {
				*offsets[0] = at + size
			} else {
				*offsets[0] += at - undone
			}
		}
		at, undone = at+size, undone+len(plain)
	}
	return spans
}

// decodeBackslash reads the escapes of JSON, of string literals and of shells.
func decodeBackslash(text string) (string, int) {
	if len(text) > 1 && text[1] < utf8.RuneSelf && !isAlphanumeric(text[1]) {
		return text[1:2], 2
	}
	if len(text) >= 12 && text[1] == 'u' && text[6:8] == `\u` {
		high, _ := strconv.ParseUint(text[2:6], 16, 16)
		low, _ := strconv.ParseUint(text[8:12], 16, 16)
		if r := utf16.DecodeRune(rune(high), rune(low)); r != utf8.RuneError {
			return string(r), 12
		}
	}
	r, isCharacter, rest, err := strconv.UnquoteChar(text, 0)
	if err != nil {
		return "", 0
	}
	if isCharacter || r < utf8.RuneSelf {
		return string(r), len(text) - len(rest)
	}
	// \xc3\xa4 are the bytes of ä, and Python writes the character itself as \xe4.
	encoded := []byte{byte(r)}
	for more := rest; !utf8.FullRune(encoded) && strings.HasPrefix(more, `\`); {
		var next rune
		if next, _, more, err = strconv.UnquoteChar(more, 0); err != nil {
			break
		}
		encoded = append(encoded, byte(next))
		if utf8.Valid(encoded) {
			return string(encoded), len(text) - len(more)
		}
	}
	return string(r), len(text) - len(rest)
}

func decodePercent(text string) (string, int) {
	const size = len("%20")
	plain, err := url.PathUnescape(text[:min(len(text), size)])
	if err != nil {
		return "", 0
	}
	return plain, size
}

func decodeEntity(text string) (string, int) {
	size := strings.IndexByte(text[:min(len(text), len("&#x10ffff;"))], ';') + 1
	plain := html.UnescapeString(text[:size])
	if utf8.RuneCountInString(plain) != 1 {
		return "", 0
	}
	return plain, size
}

// decodeColor reads a terminal's code for a colour or the like, which stands for no text.
func decodeColor(text string) (string, int) {
	end := runEnd(text, len("\x1b["), func(c byte) bool { return isDigit(c) || c == ';' || c == ':' })
	if !strings.HasPrefix(text, "\x1b[") || end >= len(text) || text[end] != 'm' && text[end] != 'K' {
		return "", 0
	}
	return "", end + 1
}
