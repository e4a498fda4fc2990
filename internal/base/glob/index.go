package glob

import (
	"slices"
	"strings"
)

// boundary marks where a text starts and ends, so that a literal can be tied to either.
const boundary = "\x00"

// Whole returns the literal by which an Index finds that very text.
func Whole(text string) string { return boundary + text + boundary }

// Literals returns what an Index may find the pattern by. A nil pattern has none.
func (p Pattern) Literals() []string {
	if p == nil {
		return nil
	}
	literals := slices.Clone(p)
	literals[0] = boundary + literals[0]
	literals[len(p)-1] += boundary
	return literals
}

// Index finds, among many numbered rules, the few that a text could match, so that a long list is not tried
// rule by rule on each of many texts. The zero Index is empty. Once filled it is safe for concurrent use.
type Index struct {
	rules   map[string][]int // by literal, in ascending order
	lengths [][]int          // of the literals, by their first byte
}

// Add enters a rule that matches only where each of the literals occurs. With none, it is always tried.
// Rules come in ascending order, and one may come again with other literals.
func (x *Index) Add(rule int, literals ...string) {
	if x.rules == nil {
		x.rules, x.lengths = map[string][]int{}, make([][]int, 256)
	}
	// One literal is enough, and the one that the fewest rules share tells most.
	key := boundary
	for _, literal := range literals {
		if len(literal) == 0 || literal == boundary {
			continue
		}
		shared, least := len(x.rules[literal]), len(x.rules[key])
		if key == boundary || shared < least || shared == least && len(literal) > len(key) {
			key = literal
		}
	}
	x.rules[key] = append(x.rules[key], rule)
	if !slices.Contains(x.lengths[key[0]], len(key)) {
		x.lengths[key[0]] = append(x.lengths[key[0]], len(key))
	}
}

// First returns the lowest rule that matches, or -1. It tries only those whose literal is in one of the texts.
func (x *Index) First(texts []string, matches func(rule int) bool) int {
	if x.rules == nil {
		return -1
	}
	first, tried := -1, map[string]bool{}
	text := Whole(strings.Join(texts, boundary))
	for start := range len(text) {
		for _, length := range x.lengths[text[start]] {
			if start+length > len(text) {
				continue
			}
			literal := text[start : start+length]
			rules := x.rules[literal]
			if rules == nil || tried[literal] {
				continue
			}
			tried[literal] = true
			if at := slices.IndexFunc(rules, matches); at >= 0 && (first < 0 || rules[at] < first) {
				first = rules[at]
			}
		}
	}
	return first
}
