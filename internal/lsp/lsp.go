// Package lsp asks language servers about code. It never edits a file, and it never passes off what a
// server says before it is ready as an answer.
//
// Paths are absolute. Lines and columns count from 1, in characters, whatever the server counts in.
package lsp

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/language"
)

// Spec says which server to start, and on what. It may hold secrets.
type Spec struct {
	Name       string              `json:"name"`
	Definition language.Definition `json:"definition"`
	Dir        string              `json:"dir"`
	Environ    []string            `json:"environ"`
	Root       string              `json:"root"` // the workspace
}

// Key tells apart servers that would answer differently. The folder that a server starts in counts only
// if its command line could refer to it, so that one server serves a whole project.
func (s Spec) Key() string {
	d := s.Definition
	dir := ""
	if slices.ContainsFunc(d.Entry().Argv(), func(word string) bool {
		return !filepath.IsAbs(word) && disk.StampOf(filepath.Join(s.Dir, word)).Exists()
	}) {
		dir = s.Dir
	}
	sum := sha256.Sum256(rawjson.MustMarshal([]any{d.Entry(), d.Languages, d.InitializationOptions.String(), d.Settings.String(), dir, s.Root}))
	return hex.EncodeToString(sum[:])
}

// Kind is what a query asks.
type Kind string

// The kinds.
const (
	Definition     Kind = "definition"
	References     Kind = "references"
	Implementation Kind = "implementation"
	Hover          Kind = "hover"
	FileSymbols    Kind = "symbols"
	Search         Kind = "search" // for symbols, in the whole workspace
	Diagnostics    Kind = "diagnostics"
	Ready          Kind = "ready" // nothing: it only waits until the server has loaded the workspace
)

// Query is one question.
type Query struct {
	Kind   Kind    `json:"kind"`
	Places []Place `json:"places,omitempty"` // a file alone has no line
	Text   string  `json:"text,omitempty"`   // to search for
	// UsesOnly leaves the declaration out of the references.
	UsesOnly bool `json:"usesOnly,omitzero"`
	// Settle is how long a server that doesn't say when it has finished must have been silent.
	Settle  time.Duration `json:"-"`
	Timeout time.Duration `json:"-"`
}

// Answer holds the part that the query's kind calls for.
type Answer struct {
	Places      []Place      `json:"places,omitempty"`
	Symbols     []Symbol     `json:"symbols,omitempty"`
	Diagnostics []Diagnostic `json:"diagnostics,omitempty"`
	Hover       *HoverText   `json:"hover,omitzero"`
	Warnings    []string     `json:"warnings,omitempty"` // what the server wanted its user to see
}

func (a *Answer) empty() bool {
	return a.Places == nil && a.Symbols == nil && a.Diagnostics == nil && (a.Hover == nil || a.Hover.Contents == "")
}

// Span is a stretch of a file. Its end is just past its last character.
type Span struct {
	Line      int `json:"line"`
	Column    int `json:"column"`
	EndLine   int `json:"endLine"`
	EndColumn int `json:"endColumn"`
}

// Place is a span and its file, which is a URI if the server means something that isn't on disk.
type Place struct {
	File string `json:"file"`
	Span `json:",inline"`
}

// Compare orders places by file and position.
func (p Place) Compare(q Place) int {
	return cmp.Or(strings.Compare(p.File, q.File), p.Line-q.Line, p.Column-q.Column, p.EndLine-q.EndLine, p.EndColumn-q.EndColumn)
}

// Symbol is a named thing. Its place is that of its name, so that it can be asked about.
type Symbol struct {
	Name      string `json:"name"`
	Kind      string `json:"kind"`
	Container string `json:"container,omitempty"`
	Detail    string `json:"detail,omitempty"`
	Place     `json:",inline"`
	Extent    *Span `json:"extent,omitzero"` // the whole declaration
}

// Diagnostic is a problem that a server finds.
type Diagnostic struct {
	Place    `json:",inline"`
	Severity finding.Severity `json:"severity"`
	Message  string           `json:"message"`
	Code     string           `json:"code,omitempty"`
	Source   string           `json:"source,omitempty"`
	Server   string           `json:"server"`
	Related  []Related        `json:"related,omitempty"`
}

// Related is another place that a diagnostic speaks of.
type Related struct {
	Place   `json:",inline"`
	Message string `json:"message"`
}

// HoverText is what a server shows about a place. Contents is empty if it has nothing to say.
type HoverText struct {
	Place    `json:",inline"`
	Kind     string `json:"kind"` // markdown or plaintext
	Contents string `json:"contents"`
}

// Join returns the answers of several servers as one, with places and diagnostics in order and each once.
func Join(answers []Answer) (all Answer) {
	for _, a := range answers {
		all.Places = append(all.Places, a.Places...)
		all.Symbols = append(all.Symbols, a.Symbols...)
		all.Diagnostics = append(all.Diagnostics, a.Diagnostics...)
		all.Hover = cmp.Or(all.Hover, a.Hover)
	}
	slices.SortFunc(all.Places, Place.Compare)
	all.Places, all.Diagnostics = slices.Compact(all.Places), sortDiagnostics(all.Diagnostics)
	return all
}

// Shorten spells the answer's paths from dir, where they lie under it.
func (a *Answer) Shorten(dir string) {
	shorten := func(p *Place) {
		if disk.Contains(dir, p.File) {
			p.File, _ = filepath.Rel(dir, p.File)
		}
	}
	for i := range a.Places {
		shorten(&a.Places[i])
	}
	for i := range a.Symbols {
		shorten(&a.Symbols[i].Place)
	}
	for i := range a.Diagnostics {
		shorten(&a.Diagnostics[i].Place)
		for j := range a.Diagnostics[i].Related {
			shorten(&a.Diagnostics[i].Related[j].Place)
		}
	}
	if a.Hover != nil {
		shorten(&a.Hover.Place)
	}
}

// position and span are the protocol's: from 0, in the server's units.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type span struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

type location struct {
	URI   string `json:"uri"`
	Range span   `json:"range"`
}

type documentID struct {
	URI     string `json:"uri"`
	Version int    `json:"version,omitzero"`
}

// offered reports whether a capability, which may be a boolean or an object of options, is on.
func offered(capability rawjson.Value) bool {
	return rawjson.IsTrue(capability) || capability.Kind() == '{'
}
