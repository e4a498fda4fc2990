package format

import (
	"bytes"
	"io"
	"iter"
	"unicode/utf16"
	"unicode/utf8"

	"mcpbus/internal/base/rawjson"
)

const chunkSize = 64 << 10

// unquoter gives the content of a JSON string piece by piece, so that a large one is never copied whole.
type unquoter struct {
	rest    []byte // still escaped
	scratch []byte
}

// unquote reads a valid JSON string. Any other value reads as empty.
func unquote(quoted rawjson.Value) *unquoter {
	if len(quoted) < 2 || quoted[0] != '"' {
		return &unquoter{}
	}
	return &unquoter{rest: quoted[1 : len(quoted)-1]}
}

// pieces yields the content. Each piece holds whole characters, and is valid until the next.
func (u *unquoter) pieces() iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for len(u.rest) > 0 && yield(u.next()) {
		}
	}
}

func (u *unquoter) next() []byte {
	text, end := u.rest, len(u.rest)
	if end > chunkSize {
		end = runeStart(text, chunkSize)
	}
	at := bytes.IndexByte(text[:end], '\\')
	if at < 0 {
		u.rest = text[end:]
		return text[:end]
	}
	// No escape is shorter than what it stands for, but the last may reach past end.
	if cap(u.scratch) < end+utf8.UTFMax {
		u.scratch = make([]byte, end+utf8.UTFMax)
	}
	piece := u.scratch[:cap(u.scratch)]
	size := copy(piece, text[:at])
	for at < end {
		c := text[at]
		at++
		if c == '\\' {
			if text[at] == 'u' {
				r, length := unicodeEscape(text[at-1:])
				size += utf8.EncodeRune(piece[size:], r)
				at += length - 1
				continue
			}
			c = shortEscapes[text[at]]
			at++
		}
		piece[size] = c
		size++
	}
	u.rest = text[at:]
	return piece[:size]
}

var shortEscapes = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unicodeEscape reads \uXXXX, or a surrogate pair of them.
func unicodeEscape(text []byte) (r rune, length int) {
	r = hexRune(text[2:6])
	if utf16.IsSurrogate(r) && bytes.HasPrefix(text[6:], []byte(`\u`)) {
		if pair := utf16.DecodeRune(r, hexRune(text[8:12])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func hexRune(digits []byte) (r rune) {
	for _, c := range digits {
		r = r<<4 | rune(c&0xf+c>>6*9)
	}
	return r
}

// WriteText writes the content of a JSON string. With endLine, it adds a newline unless that ends with one.
func WriteText(w io.Writer, quoted rawjson.Value, endLine bool) error {
	last := byte(0)
	for piece := range unquote(quoted).pieces() {
		if _, err := w.Write(piece); err != nil {
			return err
		}
		last = piece[len(piece)-1]
	}
	if !endLine || last == '\n' {
		return nil
	}
	_, err := io.WriteString(w, "\n")
	return err
}
