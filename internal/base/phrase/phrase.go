// Package phrase words the small parts of messages and hints.
package phrase

import (
	"strconv"
	"strings"
	"unicode"
)

// Count returns a number with its noun, as in "1 file" and "2 files".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Clip cuts a text of more than limit bytes, and marks the cut. Mask it first, or half of a secret may show.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}

// OneLine returns the words of a text with one space between them.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// ShellWord returns a name or a path as one word of a command that a hint suggests.
func ShellWord(name string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-:./@=", r)
	}
	if name == "" || name[0] == '=' || strings.ContainsFunc(name, special) {
		return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'"
	}
	return name
}
