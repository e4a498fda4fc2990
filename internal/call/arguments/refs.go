package arguments

import (
	"path"
	"slices"
	"strings"

	"mcpbus/internal/base/rawjson"
)

// maxBases bounds the inner schemas from which a pointer is tried.
const maxBases = 100

// targets are the parts of a document that a reference can reach other than by a pointer from the root.
type targets struct {
	named map[string]rawjson.Value // by $id, and by "#" and anchor
	bases []*rawjson.Refs          // schemas that were pasted in with their own definitions
}

// ref returns the reference that a schema makes, or nil. A dynamic one is read as a plain one.
func (n *node) ref() rawjson.Value {
	for _, keyword := range [...]string{"$ref", "$dynamicRef", "$recursiveRef"} {
		if ref := n.keyword(keyword); ref.Kind() == '"' {
			return ref
		}
	}
	return nil
}

// follow returns what a reference names within the document, or nil.
func (r *reader) follow(ref string) rawjson.Value {
	if target := r.refs.Follow(ref); target != nil {
		return target
	}
	if r.targets.named == nil {
		r.targets.named = map[string]rawjson.Value{}
		r.targets.collect(r.refs.Root, 0)
	}
	id, fragment, _ := strings.Cut(ref, "#")
	if fragment != "" && fragment[0] != '/' {
		return r.targets.named["#"+fragment]
	}
	bases := r.targets.bases
	if id != "" {
		bases = []*rawjson.Refs{{Root: r.targets.named[id]}, {Root: r.targets.named[path.Base(id)]}}
	}
	for _, base := range bases {
		if target := base.Follow("#" + fragment); target != nil {
			return target
		}
	}
	return nil
}

func (t *targets) collect(value rawjson.Value, depth int) {
	if depth > maxSchemaNesting {
		return
	}
	for element := range rawjson.Elements(value) {
		t.collect(element, depth+1)
	}
	for name, member := range rawjson.Members(value) {
		switch keyword, text := rawjson.String(name), rawjson.String(member); {
		case text != "" && (keyword == "$id" || keyword == "id"):
			id := strings.TrimSuffix(text, "#")
			t.named[id], t.named[path.Base(id)] = value, value
		case text != "" && (keyword == "$anchor" || keyword == "$dynamicAnchor"):
			t.named["#"+text] = value
		case slices.Contains([]string{"$defs", "definitions"}, keyword) && len(t.bases) < maxBases:
			t.bases = append(t.bases, &rawjson.Refs{Root: value})
		}
		t.collect(member, depth+1)
	}
}
