package phrase

import (
	"math"
	"unicode"

	"golang.org/x/text/width"
)

// Fit returns the start of text that takes at most limit cells of a terminal, and how many it takes.
func Fit(text string, limit int) (head string, used int) {
	for at, r := range text {
		cells := 1
		if r >= 0x300 {
			if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
				cells = 2
			} else if unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf) {
				cells = 0
			}
		}
		if used+cells > limit {
			return text[:at], used
		}
		used += cells
	}
	return text, used
}

// Width returns how many cells of a terminal text takes.
func Width(text string) int {
	_, used := Fit(text, math.MaxInt)
	return used
}
