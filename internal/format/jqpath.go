package format

import (
	"slices"
	"strconv"

	"github.com/itchyny/gojq"

	"mcpbus/internal/base/rawjson"
)

// step is a constant part of a path: .name, or .[index] if index isn't negative.
type step struct {
	name  string
	index int
}

// follow returns what a path leads to. It is nil where a value has another type, which is for gojq to judge.
func follow(path []step, value rawjson.Value) rawjson.Value {
	for _, s := range path {
		switch {
		case s.index >= 0:
			value = rawjson.Element(value, s.index)
		case value.Kind() != '{':
			return nil
		default:
			value = rawjson.Get(value, s.name)
			if value == nil {
				value = rawjson.Value("null")
			}
		}
	}
	return value
}

// splitPath divides a query into the constant path that it starts with and the rest, which may be nil.
func splitPath(query *gojq.Query) (path []step, rest *gojq.Query) {
	switch {
	case query.Meta != nil || query.Imports != nil || query.FuncDefs != nil || query.Patterns != nil:
		return nil, query
	case query.Op == gojq.OpPipe:
		path, rest = splitPath(query.Left)
		if rest != nil {
			return path, &gojq.Query{Left: rest, Op: gojq.OpPipe, Right: query.Right}
		}
		more, rest := splitPath(query.Right)
		return append(path, more...), rest
	case query.Term == nil || query.Term.Type != gojq.TermTypeIdentity && query.Term.Type != gojq.TermTypeIndex:
		return nil, query
	}
	suffixes := query.Term.SuffixList
	if query.Term.Type == gojq.TermTypeIndex {
		suffixes = slices.Concat([]*gojq.Suffix{{Index: query.Term.Index}}, suffixes)
	}
	for i, suffix := range suffixes {
		switch s, constant := stepOf(suffix.Index); {
		case !constant && suffix.Index != nil: // in .a[.b], .b reads the whole input
			return nil, query
		case rest != nil:
		case constant:
			path = append(path, s)
		default:
			rest = &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity, SuffixList: suffixes[i:]}}
		}
	}
	return path, rest
}

func stepOf(index *gojq.Index) (_ step, constant bool) {
	switch {
	case index == nil || index.IsSlice:
		return step{}, false
	case index.Str != nil:
		return step{index.Str.Str, -1}, index.Str.Queries == nil
	case index.Start != nil:
		position, err := strconv.Atoi(index.Start.String())
		return step{index: position}, err == nil && position >= 0
	}
	return step{index.Name, -1}, true
}
