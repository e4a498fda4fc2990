package fault

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate that word is most likely a typo for, or "" if none is close.
func Nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	best, bestDistance := "", min(len(word)/3+2, len(word))
	containing := ""
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		if containing == "" && len(word) > 2 && strings.Contains(lower, word) {
			containing = candidate
		}
		if max(len(lower)-len(word), len(word)-len(lower)) >= bestDistance {
			continue
		}
		if distance := levenshtein.ComputeDistance(word, lower); distance < bestDistance {
			best, bestDistance = candidate, distance
		}
	}
	if best == "" {
		return containing
	}
	return best
}

// Suggest sets the hint to the candidate nearest to word. If none is close, the hint stays.
func (e *Error) Suggest(word string, candidates []string) *Error {
	if nearest := Nearest(word, candidates); nearest != "" {
		e.WithHint("did you mean %q?", nearest)
	}
	return e
}
