package lock

import (
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/tooltext"
)

// holdsText reports whether a member of a definition or of a schema is there to be read.
func holdsText(name string) bool {
	switch name {
	case "title", "description", "$comment", "examples", "example", "markdownDescription", "enumNames", "enumDescriptions":
		return true
	}
	return false
}

// isProse reports whether a string could say something wherever it stands, such as in a default, an enum or a key.
func isProse(text string) bool {
	const mostWordsOfAName = 7
	return strings.ContainsFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || r > '~' && (phrase.IsInvisible(r) || unicode.Is(unicode.Lo, r)) // some scripts need no spaces
	}) || strings.Count(text, "_") >= mostWordsOfAName
}

// noteNewText lists the text that a difference brings, and makes one that is otherwise compatible count as text.
func (d *Difference) noteNewText() {
	if d.Impact == Text && d.Now.Kind() == '"' && tooltext.Reveal(rawjson.String(d.Now)) == rawjson.String(d.Now) {
		return // Now says it all
	}
	known := map[string]bool{}
	for s := range rawjson.Scalars(d.Was) {
		known[s.Text] = true
	}
	note := func(text string) {
		if text != "" && !known[text] {
			known[text] = true
			d.Texts = append(d.Texts, appendVisible(nil, tooltext.Reveal(text)))
		}
	}
	if key := d.newKey(); isProse(key) {
		note(key)
	}
	for s := range rawjson.Scalars(d.Now) {
		if isProse(s.Text) || !s.IsName && !s.IsNumber && (d.Impact == Text || holdsText(s.Name())) {
			note(s.Text)
		}
	}
	if d.Texts != nil && d.Impact == Compatible {
		d.Impact = Text
	}
}

// newKey returns the name of the item or member that a difference adds, if it adds one.
func (d *Difference) newKey() string {
	switch {
	case d.Was != nil || d.Now == nil:
		return ""
	case d.Path == "":
		return d.Name
	}
	return jsontext.Pointer(d.Path).LastToken()
}

// newTexts returns the text to show for a difference, each as JSON.
func (d *Difference) newTexts() (texts []string) {
	if d.Texts == nil && d.Impact == Text && d.Now != nil {
		return []string{string(d.Now)}
	}
	for _, text := range d.Texts {
		texts = append(texts, string(text))
	}
	return texts
}
