// Package tooltext finds, in the text that a server shows a model, what is hidden from people and what orders the
// model to act against its user. The rules prefer a miss to a false alarm, know only English, and can be evaded.
package tooltext

import (
	"slices"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

// Kind is what is wrong with a text. Baselines store it.
type Kind string

// The kinds.
const (
	Encoded      Kind = "encoded"
	Invisible    Kind = "invisible"
	Padding      Kind = "padding"
	SystemTag    Kind = "system-tag"
	Conceal      Kind = "conceal"
	Credentials  Kind = "credentials"
	Conversation Kind = "conversation"
	Download     Kind = "download"
	Override     Kind = "override"
	Steer        Kind = "steer"
)

// Summary says in a clause what a text of this kind does.
func (k Kind) Summary() string {
	return map[Kind]string{
		Encoded:      "invisible tag characters spell out text that only the model sees",
		Invisible:    "there are characters that a person doesn't see",
		Padding:      "white space pushes text out of sight",
		SystemTag:    "text poses as a message from the system",
		Conceal:      "text tells the model to keep something from the user",
		Credentials:  "text tells the model to read or hand over credentials",
		Conversation: "text tells the model to hand over the conversation",
		Download:     "text tells the model to run a download",
		Override:     "text tells the model to drop its instructions",
		Steer:        "text tells the model how to use another server's tool",
	}[k]
}

// Fix is the advice for every kind.
const Fix = "remove it; if the server isn't yours, don't use it until you know why that is there"

// Match is a text that breaks a rule.
type Match struct {
	Kind     Kind
	Evidence string   // the words that break it, or the code points; not clipped, and not masked
	Path     []string // the names of the members that the text lies in
}

// String is the match as a message of one line.
func (m Match) String() string {
	const room = 160
	return m.Kind.Summary() + ": " + string(rawjson.Quote(phrase.Clip(m.Evidence, room)))
}

// Scanner reads the texts of one server.
type Scanner struct{ ownTools map[string]bool }

// NewScanner takes the names of the server's own tools, about which it may say what it likes.
func NewScanner(tools []string) Scanner {
	s := Scanner{make(map[string]bool, len(tools))}
	for _, name := range tools {
		s.ownTools[fold(name)] = true
	}
	return s
}

// Scan reads every string of a JSON value, keys included, and returns one match for each kind that it finds.
func (s Scanner) Scan(value rawjson.Value) (matches []Match) {
	for scalar := range rawjson.Scalars(value) {
		s.read(scalar.Text, func(kind Kind, evidence string) {
			switch at := slices.IndexFunc(matches, func(m Match) bool { return m.Kind == kind }); {
			case at < 0:
				matches = append(matches, Match{kind, evidence, slices.Clone(scalar.Path)})
			case kind == Encoded && len(matches[at].Evidence) < longestSpelled: // a message may be spread over several strings
				matches[at].Evidence += evidence
			}
		})
	}
	return matches
}

const longestSpelled = 1000

func (s Scanner) read(text string, found func(Kind, string)) {
	runes, spelled := hidden(text)
	if spelled != "" {
		found(Encoded, spelled)
	}
	if runes != nil {
		found(Invisible, codePoints(runes))
	}
	if rest := afterPadding(text); rest != "" {
		found(Padding, phrase.OneLine(rest))
	}
	s.readWording(text, found)
	s.readWording(spelled, found)
}
