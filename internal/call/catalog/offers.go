package catalog

import (
	"slices"
	"strings"
	"unicode"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

// Offers collects the completions of a word.
type Offers struct {
	Cache disk.Dir
	Word  string
	Found []Offer
}

// Offer is a whole word, and a sentence about it.
type Offer struct{ Word, Description string }

// Add offers a word if it fits. Names come from servers and repositories, so one that a shell or terminal
// might take for more than text is left out.
func (o *Offers) Add(word, description string) {
	risky := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:/@+=, ", r)
	}
	if word != "" && strings.HasPrefix(word, o.Word) && word[0] != '-' && !strings.HasPrefix(word, "_activeHelp_") && !strings.ContainsFunc(word, risky) {
		o.Found = append(o.Found, Offer{word, FirstSentence(description)})
	}
}

// Names offers a server's tools or prompts. spell turns each name into the word to offer.
func (o *Offers) Names(server resolve.Record, kind conn.ListKind, spell func(string) string) {
	for _, item := range kept(o.Cache, server, kind) {
		if word := spell(rawjson.GetString(item, "name")); strings.HasPrefix(word, o.Word) {
			o.Add(word, rawjson.GetString(item, "description"))
		}
	}
}

// Arguments offers the keys of a tool or prompt that are not among those given, or the values of one.
func (o *Offers) Arguments(server resolve.Record, kind conn.ListKind, name string, given []string) {
	var item rawjson.Value
	for _, listed := range kept(o.Cache, server, kind) {
		if own := rawjson.GetString(listed, "name"); own == name {
			item = listed
			break
		} else if resolve.QualifiedName("", own) == resolve.QualifiedName("", name) {
			item = listed
		}
	}
	completions := arguments.Complete(rawjson.Get(item, "inputSchema"), o.Word)
	for argument := range rawjson.Elements(rawjson.Get(item, "arguments")) {
		completions = append(completions, arguments.Completion{Word: rawjson.GetString(argument, "name") + "=", Description: rawjson.GetString(argument, "description")})
	}
	for _, next := range completions {
		sets := func(word string) bool { return strings.HasSuffix(next.Word, "=") && strings.HasPrefix(word, next.Word) }
		if next.Repeats || !slices.ContainsFunc(given, sets) {
			o.Add(next.Word, next.Description)
		}
	}
}
