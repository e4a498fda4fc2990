package catalog

import (
	"cmp"
	"os"
	"path/filepath"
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
	Open  bool // an offer is only the start of a word, so the shell must add no space
	Path  bool // the word ends in an absolute path, which the shell may have expanded from ~ and must then complete itself
}

// Offer is a word, and a sentence about it.
type Offer struct{ Word, Description string }

// Add offers a whole word if it fits. Names come from servers and repositories, so one that a shell or terminal
// might take for more than text is left out.
func (o *Offers) Add(word, description string) { o.add(word, description, false) }

func (o *Offers) add(word, description string, open bool) {
	risky := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.:/@+=,% ", r)
	}
	if word != "" && strings.HasPrefix(word, o.Word) && word[0] != '-' && !strings.HasPrefix(word, "_activeHelp_") && !strings.ContainsFunc(word, risky) {
		o.Found = append(o.Found, Offer{word, FirstSentence(description)})
		o.Open = o.Open || open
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

// URIs offers a server's resources, and its templates up to their first variable.
func (o *Offers) URIs(server resolve.Record) {
	for _, kind := range [...]conn.ListKind{conn.Resources, conn.Templates} {
		for _, item := range kept(o.Cache, server, kind) {
			uri, _, open := strings.Cut(rawjson.GetString(item, kind.Key), "{")
			o.add(uri, cmp.Or(rawjson.GetString(item, "description"), rawjson.GetString(item, "name")), open)
		}
	}
}

// Files offers the files whose paths go on from what follows prefix in the word. Hidden ones need their dot typed.
func (o *Offers) Files(prefix string) {
	dir, begun := filepath.Split(strings.TrimPrefix(o.Word, prefix))
	o.Path = filepath.IsAbs(dir) || strings.HasPrefix(dir, "~")
	entries, _ := os.ReadDir(cmp.Or(dir, "."))
	for _, entry := range entries {
		name := entry.Name()
		if !strings.HasPrefix(name, begun) || begun == "" && name[0] == '.' {
			continue
		}
		if info, err := os.Stat(dir + name); err == nil && info.IsDir() {
			o.add(prefix+dir+name+"/", "", true)
		} else {
			o.Add(prefix+dir+name, "")
		}
	}
}

// Arguments offers the keys of a tool or prompt that are not among those given, or the values of one.
// For a key that takes any text, those are file names.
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
	schema := rawjson.Get(item, "inputSchema")
	key, _, hasValue := strings.Cut(o.Word, "=")
	completions := arguments.Complete(schema, o.Word)
	for argument := range rawjson.Elements(rawjson.Get(item, "arguments")) {
		completions = append(completions, arguments.Completion{Word: rawjson.GetString(argument, "name") + "=", Description: rawjson.GetString(argument, "description")})
	}
	for _, next := range completions {
		sets := func(word string) bool { return strings.HasSuffix(next.Word, "=") && strings.HasPrefix(word, next.Word) }
		if next.Repeats || !slices.ContainsFunc(given, sets) {
			o.add(next.Word, next.Description, !hasValue)
		}
	}
	if hasValue && arguments.TakesText(schema, key) {
		o.Files(key + "=")
	}
}
