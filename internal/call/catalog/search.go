package catalog

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"mcpbus/internal/base/rawjson"
)

// What a word scores, by the best place in which it is found.
const (
	inArgumentText = 2
	inDescription  = 3
	inArgumentName = 3
	inSummary      = 4 // the description's first sentence
	inServer       = 5
	inName         = 6
	asNamePart     = 8
)

// match is how well a tool answers a query.
type match struct {
	tool      rawjson.Value
	places    []int // for each word, what it scores
	missing   int   // 1 unless every word is found
	score     float64
	nameParts int
}

// Search returns the tools that have any of the words in their name, title, server, description or arguments.
// Those with every word come first. Beyond that, a word counts for more the better its place and the fewer tools
// have it. Case, punctuation and a plural s don't count.
func Search(tools []rawjson.Value, query string) []rawjson.Value {
	words := wordsOf(query)
	toolsWith := make([]int, len(words))
	var matches []match
	for _, tool := range tools {
		texts := textsOf(tool)
		m := match{tool: tool, places: make([]int, len(words)), nameParts: len(texts.nameParts)}
		for i, word := range words {
			m.places[i] = texts.place(word)
			toolsWith[i] += min(m.places[i], 1)
		}
		if slices.ContainsFunc(m.places, func(place int) bool { return place > 0 }) {
			matches = append(matches, m)
		}
	}
	for i := range matches {
		matches[i].weigh(toolsWith, len(tools))
	}
	// Of two names that hold the words, the one with less besides is the better match.
	slices.SortStableFunc(matches, func(a, b match) int {
		return cmp.Or(a.missing-b.missing, cmp.Compare(b.score, a.score), a.nameParts-b.nameParts)
	})
	found := make([]rawjson.Value, len(matches))
	for i, m := range matches {
		found[i] = m.tool
	}
	return found
}

func (m *match) weigh(toolsWith []int, tools int) {
	for i, place := range m.places {
		if place == 0 {
			m.missing = 1
		} else {
			m.score += float64(place) * math.Log(1+float64(tools)/float64(toolsWith[i]))
		}
	}
}

// HasWords reports whether a query has anything to look for.
func HasWords(query string) bool { return len(wordsOf(query)) > 0 }

// wordsOf leaves out the words that only join others, unless they are all there is.
func wordsOf(query string) []string {
	words := stems(strings.TrimPrefix(query, "mcp__"))
	telling := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
		return strings.Contains(" a an and at by for from i in it my of on or the to with ", " "+word+" ")
	})
	if len(telling) == 0 {
		return words
	}
	return telling
}

type texts struct {
	nameParts                 []string
	name, server, description string
	schema                    rawjson.Value
}

func textsOf(tool rawjson.Value) (t texts) {
	for key, value := range rawjson.Members(tool) {
		switch string(rawjson.Text(key)) {
		case "name":
			t.nameParts = stems(splitCamelCase(rawjson.String(value)))
			fallthrough
		case "title":
			t.name += " " + strings.ToLower(rawjson.String(value))
		case "server":
			t.server = strings.ToLower(rawjson.String(value))
		case "description":
			t.description = strings.ToLower(rawjson.String(value))
		case "inputSchema":
			t.schema = value
		}
	}
	return t
}

// place is 0 if the word is not found.
func (t texts) place(word string) (best int) {
	switch {
	case slices.Contains(t.nameParts, word):
		return asNamePart
	case strings.Contains(t.name, word):
		return inName
	case strings.Contains(t.server, word):
		return inServer
	}
	if holds(t.description, word) {
		if before, _, _ := strings.Cut(t.description, word); strings.Contains(before, ". ") || strings.Contains(before, "\n") {
			return inDescription
		}
		return inSummary
	}
	for name, schema := range rawjson.Members(rawjson.Get(t.schema, "properties")) {
		if strings.Contains(strings.ToLower(rawjson.String(name)), word) {
			return inArgumentName
		}
		if holds(strings.ToLower(rawjson.GetString(schema, "description")), word) {
			best = inArgumentText
		}
	}
	return best
}

// holds looks for a word in lower-case text. One as short as "pr" must stand alone, or most texts would hold it.
func holds(text, word string) bool {
	return strings.Contains(text, word) && (len(word) > 2 || slices.Contains(stems(text), word))
}

// stems splits text into lower-case words, less the endings in which singular and plural differ.
func stems(text string) []string {
	const minStem, minPlural = 4, 3
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) })
	for i, word := range words {
		for _, ending := range [...]string{"ies", "es", "s", "e", "y"} {
			// Short words keep their e, or "file" would find "filter".
			if stem, found := strings.CutSuffix(word, ending); found && (len(stem) >= minStem || ending == "s" && len(stem) >= minPlural) {
				words[i] = stem
				break
			}
		}
	}
	return words
}

func splitCamelCase(name string) string {
	var split strings.Builder
	previous := ' '
	for _, r := range name {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			split.WriteByte(' ')
		}
		split.WriteRune(r)
		previous = r
	}
	return split.String()
}
