package secret

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

const (
	// headLength is how much of a value's start the index files it under.
	headLength = 4
	// pieceLength is how much of a random key is recognised by itself, as when a logger has wrapped the key.
	pieceLength = 8
	// maxPieces bounds the index. Later values are recognised only whole.
	maxPieces = 1 << 16
)

// index finds any number of values in one pass over a text.
type index struct {
	short   int
	pieces  *index           // of the random values; nil in itself
	tiny    []string         // shorter than a head
	starts  [1 << 12]bool    // by the hash of a head, to pass over most of a text without a lookup
	lengths map[string][]int // of the forms with that head
	forms   map[string]bool
}

func newIndex(short int, values []string) *index {
	x := emptyIndex(short)
	x.pieces = emptyIndex(short)
	for _, value := range values {
		x.add(value)
	}
	return x
}

func emptyIndex(short int) *index {
	return &index{short: cmp.Or(short, shortValue), lengths: map[string][]int{}, forms: map[string]bool{}}
}

func hashHead(text string) uint32 {
	return (uint32(text[0]) | uint32(text[1])<<8 | uint32(text[2])<<16 | uint32(text[3])<<24) * 2654435761 >> 20
}

func (x *index) add(value string) {
	x.addForms(formsOf(value))
	x.pieces.addForms(piecesOf(value, maxPieces-len(x.pieces.forms)))
}

func (x *index) addForms(forms []string) {
	for _, form := range forms {
		if x.forms[form] || strings.TrimSpace(form) == "" {
			continue
		}
		x.forms[form] = true
		if len(form) < headLength {
			x.tiny = append(x.tiny, form)
		} else if head := form[:headLength]; !slices.Contains(x.lengths[head], len(form)) {
			x.starts[hashHead(head)], x.lengths[head] = true, append(x.lengths[head], len(form))
		}
	}
}

// formsOf returns what stands for a value once escapes are undone: itself, its lines, and its base64.
func formsOf(value string) []string {
	forms := []string{value, strings.TrimSpace(value), strings.ReplaceAll(value, " ", "+"), url.QueryEscape(value)}
	if decoded, err := url.PathUnescape(value); err == nil {
		forms = append(forms, decoded)
	}
	for line := range strings.Lines(value) {
		line = strings.TrimSpace(line)
		if len(line) >= shortValue {
			forms = append(forms, line)
		}
	}
	// Inside a longer text, as in a Basic header, base64's groups of three may start at any of a value's first bytes.
	const shortestEncoded = 8
	for skip := 0; skip < 3 && len(value) >= shortestEncoded; skip++ {
		rest := []byte(value[skip:])
		for _, encoding := range [...]*base64.Encoding{base64.RawStdEncoding, base64.RawURLEncoding} {
			encoded := encoding.EncodeToString(rest)
			forms = append(forms, encoded, encoded[:len(rest)*4/3])
		}
	}
	return forms
}

// piecesOf returns up to limit stretches of the random parts of a value. Words, as in a URL or a
// token's prefix, give none, since they also stand in other text.
func piecesOf(value string, limit int) (pieces []string) {
	const shortestKey, longestWord = 16, 24
	for part := range strings.FieldsFuncSeq(value, func(r rune) bool { return r > 'z' || !isWordByte(byte(r)) && !isBase64(byte(r)) }) {
		unbroken := len(part) > longestWord && runEnd(part, 0, isAlphanumeric) == len(part)
		if len(part) < shortestKey || !unbroken && changes(part)*4 < len(part) {
			continue
		}
		for at := 0; at+pieceLength <= len(part) && len(pieces) < limit; at++ {
			piece := part[at : at+pieceLength]
			if unbroken && strings.Trim(piece, piece[:1]) != "" || changes(piece) > 0 {
				pieces = append(pieces, piece)
			}
		}
	}
	return pieces
}

func (x *index) findWithPieces(text string) []Span {
	return append(x.find(text), x.pieces.find(text)...)
}

func (x *index) find(text string) (spans []Span) {
	found := func(start, end int) {
		last := len(spans) - 1
		switch {
		case end-start < x.short && (start > 0 && isAlphanumeric(text[start-1]) || end < len(text) && isAlphanumeric(text[end])):
		case last >= 0 && spans[last].Start <= start && start < spans[last].End: // as xxxxxx does in a run of x
			spans[last].End = max(spans[last].End, end)
		default:
			spans = append(spans, Span{Start: start, End: end, Kind: "a known secret"})
		}
	}
	for at := 0; at+headLength <= len(text); at++ {
		head := text[at : at+headLength]
		if !x.starts[hashHead(head)] {
			continue
		}
		for _, length := range x.lengths[head] {
			if at+length <= len(text) && x.forms[text[at:at+length]] {
				found(at, at+length)
			}
		}
	}
	for _, form := range x.tiny {
		for at := 0; ; {
			next := strings.Index(text[at:], form)
			if next < 0 {
				break
			}
			at += next + len(form)
			found(at-len(form), at)
		}
	}
	return spans
}
