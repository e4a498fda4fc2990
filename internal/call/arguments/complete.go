package arguments

import (
	"strings"

	"mcpbus/internal/base/rawjson"
)

// Completion is a way to go on with a KEY=VALUE word.
type Completion struct {
	Word, Description string
	Repeats           bool // the key fills an array, so it may be given again
}

// Complete returns the keys at the level that word has reached, each ending in "=" or, for an object, in ".".
// Once word has a key, it returns that key with each value that the schema lists.
func Complete(schema rawjson.Value, word string) (completions []Completion) {
	key, _, hasValue := strings.Cut(word, "=")
	s, rest := shapeOf(schema), key
	for {
		name, deeper, nested := strings.Cut(rest, ".")
		if !nested || s.declares(rest) || !s.declares(name) {
			break
		}
		s, rest = s.property(name), deeper
	}
	if hasValue {
		return s.property(rest).completeValue(key + "=")
	}
	const maxKeys = 500 // each costs a search of the schema
	for _, name := range s.names() {
		if !strings.HasPrefix(name, rest) || strings.Contains(name, "=") || len(completions) == maxKeys {
			continue
		}
		property, ending := s.property(name), "="
		if len(property.names()) > 0 {
			ending = "."
		}
		description := property.describe(0)
		if texts := property.keyword("description"); len(texts) > 0 {
			description += ": " + rawjson.String(texts[0])
		}
		completions = append(completions, Completion{strings.TrimSuffix(key, rest) + name + ending, description, property.allows(kindArray)})
	}
	return completions
}

func (s shape) completeValue(prefix string) (completions []Completion) {
	if s.allows(kindArray) {
		s = s.element(0)
	}
	for _, choice := range s.choices() {
		switch choice.Kind() {
		case '"':
			completions = append(completions, Completion{Word: prefix + rawjson.String(choice)})
		case '0':
			completions = append(completions, Completion{Word: prefix + string(choice)})
		}
	}
	if s.allows(kindBoolean) {
		completions = append(completions, Completion{Word: prefix + "true"}, Completion{Word: prefix + "false"})
	}
	return completions
}
