package format

import (
	"bytes"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"mcpbus/internal/base/phrase"
)

// Neutralize spells out the characters of text that would control a terminal. Newlines and tabs stay.
func Neutralize(text string) string { return string(appendNeutral(nil, []byte(text), spellForPeople)) }

// NeutralizeJSON is Neutralize for JSON, which keeps its meaning.
func NeutralizeJSON(text []byte) string { return string(appendNeutral(nil, text, spellForJSON)) }

// Lines returns text as neutralised lines, the first after one prefix and the others after another.
func Lines(first, others, text string) string {
	return Neutralize(first + strings.ReplaceAll(strings.TrimRight(text, "\r\n"), "\n", "\n"+others) + "\n")
}

// WithoutLogCommands spells out the bracket of the commands that GitHub's and Azure's runners read anywhere in a line.
// JSON keeps its meaning.
func WithoutLogCommands(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, "##[", `##\u005b`), "##vso[", `##vso\u005b`)
}

func spellForPeople(dst []byte, r rune) []byte {
	quoted := strconv.QuoteRuneToASCII(r)
	return append(dst, quoted[1:len(quoted)-1]...)
}

func spellForJSON(dst []byte, r rune) []byte {
	const hex = "0123456789abcdef"
	return append(dst, '\\', 'u', hex[r>>12&0xf], hex[r>>8&0xf], hex[r>>4&0xf], hex[r&0xf])
}

// appendNeutral appends text with its controls spelled out, CRLF as LF, and bytes that aren't UTF-8 as U+FFFD.
func appendNeutral(dst, text []byte, spell func([]byte, rune) []byte) []byte {
	start := 0
	for at := 0; at < len(text); {
		if c := text[at]; c >= ' ' && c < 0x7f {
			at++
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		if broken := r == utf8.RuneError && size == 1; broken || phrase.ControlsTerminal(r) {
			dst, start = append(dst, text[start:at]...), at+size
			if broken {
				dst = utf8.AppendRune(dst, r)
			} else if !bytes.HasPrefix(text[at:], []byte("\r\n")) {
				dst = spell(dst, r)
			}
		}
		at += size
	}
	return append(dst, text[start:]...)
}

// neutralWriter neutralises what passes through it, however the text is split between writes.
type neutralWriter struct {
	out        io.Writer
	held, safe []byte
}

func (w *neutralWriter) Write(text []byte) (int, error) {
	for rest := text; len(rest) > 0; {
		size := min(len(rest), chunkSize)
		w.held, rest = append(w.held, rest[:size]...), rest[size:]
		end := len(w.held)
		if last := runeStart(w.held, end-1); w.held[last] == '\r' || !utf8.FullRune(w.held[last:]) {
			end = last
		}
		if err := w.release(end); err != nil {
			return 0, err
		}
	}
	return len(text), nil
}

// Close writes what was held back to see how it goes on.
func (w *neutralWriter) Close() error { return w.release(len(w.held)) }

func (w *neutralWriter) release(end int) error {
	w.safe = appendNeutral(w.safe[:0], w.held[:end], spellForPeople)
	w.held = append(w.held[:0], w.held[end:]...)
	_, err := w.out.Write(w.safe)
	return err
}

// runeStart returns the offset at which the character that holds text[at] starts.
func runeStart(text []byte, at int) int {
	for back := at; back >= 0 && back > at-utf8.UTFMax; back-- {
		if utf8.RuneStart(text[back]) {
			return back
		}
	}
	return at
}
