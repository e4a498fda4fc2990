package check

import (
	"iter"
	"slices"
	"sort"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
)

// text is a string that is a value somewhere in a document.
type text struct {
	value    string
	offset   int
	key      string // its own, or its array's
	parent   string // the key of the object that holds that key
	inArray  bool
	previous string // the element before it
}

func (t text) isHeader() bool { return t.parent == "headers" || t.parent == "http_headers" }

func (t text) isVariable() bool { return t.parent == "env" || t.parent == "environment" }

// credentials returns the places in the text that hold a credential, or stand where one would.
func (t text) credentials() []secret.Span {
	spans := secret.Find(t.value)
	if t.inArray {
		spans = secret.FindInArgs([]string{t.previous, t.value})[1]
	} else if len(spans) == 0 && t.parent != "env_http_headers" && secret.NameIsSecret(t.key) {
		spans = []secret.Span{{End: len(t.value), Kind: "a credential"}}
	}
	var defaults []secret.Span
	for ref := range entry.References(t.value) {
		next := sort.Search(len(spans), func(i int) bool { return spans[i].End > ref.Start })
		if standsForOne := next < len(spans) && spans[next].Start <= ref.Start; ref.Default != "" && (standsForOne || secret.NameIsSecret(ref.Name)) {
			defaults = append(defaults, secret.Span{Start: ref.End - 1 - len(ref.Default), End: ref.End - 1, Kind: "a credential as a default"})
		}
	}
	if spans == nil {
		return defaults
	}
	return slices.Concat(secret.Tokens(t.value), spans, defaults)
}

// texts yields every string value under root.
func texts(root document.Node) iter.Seq[text] {
	return func(yield func(text) bool) {
		for s := range rawjson.Scalars(root.Raw()) {
			if !s.IsName && !s.IsNumber && !yield(text{s.Text, root.Offset() + s.Start, s.Name(), s.Parent(), s.InArray, s.Previous}) {
				return
			}
		}
	}
}
