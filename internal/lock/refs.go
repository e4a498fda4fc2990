package lock

import (
	"bytes"
	"slices"

	"mcpbus/internal/base/rawjson"
)

// followRefs compares what two different references lead to, so that a definition that was only moved or
// renamed breaks nothing. Equal references need no following: definitions are compared where they stand.
func (s *schemaDiff) followRefs(p place, was, now rawjson.Value) bool {
	const maxFollowed = 1000
	wasRef, nowRef := rawjson.Get(was, "$ref"), rawjson.Get(now, "$ref")
	if string(wasRef) == string(nowRef) {
		return false
	}
	key := [2]string{string(was), string(now)}
	wasInline, wasFound := inline(was, s.wasRoot)
	nowInline, nowFound := inline(now, s.nowRoot)
	if !wasFound || !nowFound || len(s.followed) >= maxFollowed {
		return false
	}
	s.report(p.at("$ref"), neutral, wasRef, nowRef, "%s", describe("$ref", wasRef, nowRef))
	if !s.followed[key] {
		s.followed[key] = true
		s.compare(p, wasInline, nowInline)
	}
	return true
}

// inline replaces a schema's $ref by its target, which must be in the same document.
func inline(schema rawjson.Value, root *rawjson.Refs) (_ rawjson.Value, found bool) {
	ref := rawjson.Get(schema, "$ref")
	if ref == nil {
		return schema, true
	}
	target := root.Follow(rawjson.String(ref))
	var siblings []rawjson.Field
	for name, value := range rawjson.Members(rawjson.With(schema, rawjson.Field{Name: "$ref"})) {
		siblings = append(siblings, rawjson.Field{Name: rawjson.String(name), Value: value})
	}
	const maxSiblings = 64
	if target.Kind() != '{' || len(siblings) > maxSiblings {
		return nil, false
	}
	return rawjson.With(target, siblings...), true
}

// refersOpaquely reports whether a schema has a reference in a place where a narrower part need not make a narrower whole.
func refersOpaquely(schema rawjson.Value, root *rawjson.Refs) bool {
	if !bytes.Contains(schema, []byte(`"$ref"`)) {
		return false
	}
	for name, part := range rawjson.Members(schema) {
		keyword := rawjson.String(name)
		opaque := keyword == "not" || keyword == "if" || keyword == "contains" || keyword == "oneOf" && mayOverlap(part, root)
		if opaque && bytes.Contains(part, []byte(`"$ref"`)) || refersOpaquely(part, root) {
			return true
		}
	}
	return slices.ContainsFunc(slices.Collect(rawjson.Elements(schema)), func(part rawjson.Value) bool { return refersOpaquely(part, root) })
}
