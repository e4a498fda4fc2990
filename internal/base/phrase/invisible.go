package phrase

import "unicode"

// IsUnprintable reports whether a character must be escaped for a person to review one line of text.
func IsUnprintable(r rune) bool { return !unicode.IsPrint(r) || r == unicode.ReplacementChar }

// IsInvisible reports whether a character takes no room of its own: a control, a format character or a selector.
func IsInvisible(r rune) bool {
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// ControlsTerminal reports whether a character would move a terminal's cursor or reorder its text.
// A newline and a tab do not count.
func ControlsTerminal(r rune) bool {
	return r < ' ' && r != '\n' && r != '\t' || r >= 0x7f && r <= 0x9f || r >= 0x61c && r <= 0x2069 && unicode.Is(unicode.Bidi_Control, r)
}
