package catalog

import (
	"slices"
	"strings"
	"unicode"

	"mcpbus/internal/base/rawjson"
)

// What a word scores, by where it is found.
const (
	inArguments   = 1
	inDescription = 2
	inServer      = 4
	inName        = 8
	asNamePart    = 16
)

// Search returns the tools that have each of the words in their name, title, server, description or
// arguments, the best first. Case, punctuation and a plural s don't count.
func Search(tools []rawjson.Value, query string) []rawjson.Value {
	type match struct {
		tool         rawjson.Value
		score, extra int
	}
	words := wordsOf(query)
	var matches []match
	for _, tool := range tools {
		texts := textsOf(tool)
		if score := texts.score(words); score > 0 {
			matches = append(matches, match{tool, score, len(texts.nameParts)})
		}
	}
	// Of two names that hold the words, the one with less besides is the better match.
	slices.SortStableFunc(matches, func(a, b match) int {
		if a.score != b.score {
			return b.score - a.score
		}
		return a.extra - b.extra
	})
	found := make([]rawjson.Value, len(matches))
	for i, m := range matches {
		found[i] = m.tool
	}
	return found
}

// HasWords reports whether a query has anything to look for.
func HasWords(query string) bool { return len(wordsOf(query)) > 0 }

func wordsOf(query string) []string { return stems(strings.TrimPrefix(query, "mcp__")) }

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

// score is 0 unless each word is found.
func (t texts) score(words []string) (total int) {
	for _, word := range words {
		switch {
		case slices.Contains(t.nameParts, word):
			total += asNamePart
		case strings.Contains(t.name, word):
			total += inName
		case strings.Contains(t.server, word):
			total += inServer
		case strings.Contains(t.description, word):
			total += inDescription
		case t.hasArgument(word):
			total += inArguments
		default:
			return 0
		}
	}
	return total
}

func (t texts) hasArgument(word string) bool {
	for name, schema := range rawjson.Members(rawjson.Get(t.schema, "properties")) {
		if strings.Contains(strings.ToLower(rawjson.String(name)+" "+rawjson.GetString(schema, "description")), word) {
			return true
		}
	}
	return false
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
