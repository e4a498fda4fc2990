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

// text is a string that is a value somewhere in a document. Its Start is an offset in the document.
type text struct{ rawjson.Scalar }

func (t text) isHeader() bool { return t.Parent() == "headers" || t.Parent() == "http_headers" }

func (t text) isVariable() bool { return t.Parent() == "env" || t.Parent() == "environment" }

// credentials returns the places in the text that hold a credential, or stand where one would.
func (t text) credentials() []secret.Span {
	var spans []secret.Span
	if t.InArray {
		spans = secret.FindInArg(t.Earlier, t.Previous, t.Text)
	} else {
		spans = secret.Find(t.Text)
	}
	if !t.InArray && len(spans) == 0 && t.Parent() != "env_http_headers" && secret.NameIsSecret(t.Name()) {
		spans = []secret.Span{{End: len(t.Text), Kind: "a credential"}}
	}
	var defaults []secret.Span
	for ref := range entry.References(t.Text) {
		next := sort.Search(len(spans), func(i int) bool { return spans[i].End > ref.Start })
		if standsForOne := next < len(spans) && spans[next].Start <= ref.Start; ref.Default != "" && (standsForOne || secret.NameIsSecret(ref.Name)) {
			defaults = append(defaults, secret.Span{Start: ref.End - 1 - len(ref.Default), End: ref.End - 1, Kind: "a credential as a default"})
		}
	}
	if spans == nil {
		return defaults
	}
	return slices.Concat(secret.Tokens(t.Text), spans, defaults)
}

// texts yields every string value under root.
func texts(root document.Node) iter.Seq[text] {
	return func(yield func(text) bool) {
		for s := range rawjson.Scalars(root.Raw()) {
			s.Start += root.Offset()
			if !s.IsName && !s.IsNumber && !yield(text{s}) {
				return
			}
		}
	}
}
