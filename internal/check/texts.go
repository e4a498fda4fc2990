package check

import (
	"iter"
	"slices"
	"sort"

	"mcpbus/internal/document"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/secret"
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

// texts yields every string value under root, those of repeated keys included, in one pass at any depth.
func texts(root document.Node) iter.Seq[text] {
	return func(yield func(text) bool) {
		raw := root.Raw()
		var here text
		var outer []text
		isKey := false
		for at := 0; at < len(raw); at++ {
			switch raw[at] {
			case '{':
				outer, here, isKey = append(outer, here), text{parent: here.key}, true
			case '[':
				outer, isKey = append(outer, here), false
				here.inArray, here.previous = true, ""
			case '}', ']':
				here, outer = outer[len(outer)-1], outer[:len(outer)-1]
			case ',':
				isKey = !here.inArray
			case ':':
				isKey = false
			case '"':
				end := rawjson.StringEnd(raw, at)
				if value := rawjson.String(raw[at:end]); isKey {
					here.key = value
				} else {
					if here.value, here.offset = value, root.Offset()+at; !yield(here) {
						return
					}
					if here.inArray {
						here.previous = value
					}
				}
				at = end - 1
			}
		}
	}
}

func (t text) isHeader() bool { return t.parent == "headers" || t.parent == "http_headers" }

func (t text) isVariable() bool { return t.parent == "env" || t.parent == "environment" }

// credentials returns the places in the text that hold a credential, or stand where one would.
func (t text) credentials() []secret.Span {
	spans := secret.Find(t.value)
	if t.inArray {
		spans = secret.FindInArgs([]string{t.previous, t.value})[1]
	} else if len(spans) == 0 && t.parent != "env_http_headers" && secret.Holds(t.key) {
		spans = []secret.Span{{End: len(t.value), Kind: "a credential"}}
	}
	var defaults []secret.Span
	for ref := range entry.References(t.value) {
		next := sort.Search(len(spans), func(i int) bool { return spans[i].End > ref.Start })
		if standsForOne := next < len(spans) && spans[next].Start <= ref.Start; ref.Default != "" && (standsForOne || secret.Holds(ref.Name)) {
			defaults = append(defaults, secret.Span{Start: ref.End - 1 - len(ref.Default), End: ref.End - 1, Kind: "a credential as a default"})
		}
	}
	if spans == nil {
		return defaults
	}
	return slices.Concat(secret.Tokens(t.value), spans, defaults)
}
