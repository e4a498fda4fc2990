package arguments

import (
	"cmp"
	"strconv"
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
	s, rest := shapeOf(schema).holderOf(key)
	if hasValue {
		return s.member(rest).completeValue(key + "=")
	}
	if s.holdsObjects() && !strings.Contains(rest, ".") {
		return []Completion{{Word: strings.TrimSuffix(key, rest) + cmp.Or(rest, "0") + ".", Description: s.element(0).describe(0)}}
	}
	const maxKeys = 500 // each costs a search of the schema
	for _, name := range s.names() {
		if !strings.HasPrefix(name, rest) || strings.Contains(name, "=") || len(completions) == maxKeys {
			continue
		}
		property, ending := s.property(name), "="
		if len(property.names()) > 0 {
			ending = "."
		} else if property.holdsObjects() {
			ending = ".0."
		}
		description := property.describe(0)
		if texts := property.keyword("description"); len(texts) > 0 {
			description += ": " + rawjson.String(texts[0])
		}
		completions = append(completions, Completion{strings.TrimSuffix(key, rest) + name + ending, description, property.allows(kindArray)})
	}
	return completions
}

// TakesText reports whether a key's value may be any text, and so a path.
func TakesText(schema rawjson.Value, key string) bool {
	holder, name := shapeOf(schema).holderOf(key)
	s := holder.member(name)
	if s.allows(kindArray) {
		s = s.element(0)
	}
	return s.anyText && !strings.HasSuffix(key, ":")
}

// holderOf follows a key's dots as far as the schema declares them, and returns the rest of the key.
func (s shape) holderOf(key string) (holder shape, rest string) {
	for {
		name, deeper, nested := strings.Cut(key, ".")
		if _, isIndex := s.index(name); !nested || s.declares(key) || !s.declares(name) && !isIndex {
			return s, key
		}
		s, key = s.member(name), deeper
	}
}

// member is a property, or an element if the name is an index.
func (s shape) member(name string) shape {
	if index, ok := s.index(name); ok {
		return s.element(index)
	}
	return s.property(name)
}

func (s shape) index(name string) (index int, ok bool) {
	index, err := strconv.Atoi(name)
	return index, err == nil && index >= 0 && s.allows(kindArray)
}

func (s shape) holdsObjects() bool { return s.allows(kindArray) && len(s.element(0).names()) > 0 }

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
