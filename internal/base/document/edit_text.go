package document

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// EditedText is a file's content being edited. It is always one valid JSON value, with any mark and space around it.
// Paths are member names, and follow the last of a repeated name, as the host does.
type EditedText struct {
	path  string
	bytes []byte
}

// newText takes content that has parsed, or is blank.
func newText(path string, content []byte) *EditedText {
	t := &EditedText{path: path, bytes: content}
	if root := t.root(); root.start >= root.end {
		t.bytes = slices.Concat(bytes.TrimRight(content, space), []byte("{}"+t.style(container{}).newline))
	}
	return t
}

func (t *EditedText) root() span {
	start := len(t.bytes) - len(bytes.TrimPrefix(t.bytes, []byte(byteOrderMark)))
	return span{t.skip(start, space), len(bytes.TrimRight(t.bytes, space))}
}

// Get returns the value at path, or nil.
func (t *EditedText) Get(path ...string) rawjson.Value {
	return rawjson.Get(t.slice(t.root()), path...)
}

// descend returns the deepest object on the way to path's last name, and the names that remain from there.
func (t *EditedText) descend(path []string) (parent container, rest []string, s style, err error) {
	if err := CheckStorable(t.path, path...); err != nil {
		return parent, nil, s, err
	}
	at := t.root()
	for i := range path {
		if t.bytes[at.start] != '{' {
			return parent, nil, s, t.wrongKind(path[:i], "an object")
		}
		parent = t.open(at)
		if i == 0 {
			s = t.style(parent)
		}
		member, found := parent.find(path[i])
		rest, at = path[i:], member.value
		if !found {
			break
		}
	}
	return parent, rest, s, nil
}

// CheckStorable refuses a name that is not UTF-8. A JSON file would hold another in its place, which nothing looks up.
func CheckStorable(file string, names ...string) error {
	for _, name := range names {
		if !utf8.ValidString(name) {
			return fault.New(fault.BadFile, "not_utf8", "%q is not UTF-8, so %s can't hold it", name, file).
				WithHint("nothing was changed; give it a name in UTF-8")
		}
	}
	return nil
}

func (t *EditedText) wrongKind(path []string, kind string) error {
	subject := "the top level"
	if len(path) > 0 {
		subject = strings.Join(path, ".")
	}
	return fault.New(fault.BadFile, "wrong_type", "%s: %s is not %s", t.path, subject, kind).
		WithHint("nothing was changed; correct that value or remove it")
}

// Set puts a compact value at path, making the objects that lead there.
func (t *EditedText) Set(value rawjson.Value, path ...string) error {
	parent, rest, s, err := t.descend(path)
	if err != nil {
		return err
	}
	if member, found := parent.find(rest[0]); found {
		t.replace(member.value, s.render(value, t.margin(member.start)))
		return nil
	}
	for _, name := range slices.Backward(rest[1:]) {
		value = rawjson.Object(rawjson.Field{Name: name, Value: value})
	}
	if label := string(rawjson.Quote(rest[0])) + s.colon; len(parent.parts) == 0 {
		t.insertFirst(parent, s, label, value)
	} else {
		t.insertLast(parent, s, label, value)
	}
	return nil
}

// Delete removes the member at path, and any earlier one of that name, which would take its place.
func (t *EditedText) Delete(path ...string) error {
	parent, rest, _, err := t.descend(path)
	if err == nil && len(rest) == 1 {
		t.remove(parent, func(p part) bool { return p.name == rest[0] })
	}
	return err
}

// Include adds to the list of strings at path the items that are not there.
func (t *EditedText) Include(items []string, path ...string) error {
	if err := CheckStorable(t.path, items...); err != nil {
		return err
	}
	list, s, err := t.list(path)
	if err != nil {
		return err
	}
	present := map[string]bool{}
	for element := range rawjson.Elements(t.Get(path...)) {
		if element.Kind() == '"' {
			present[rawjson.String(element)] = true
		}
	}
	var missing []rawjson.Value
	for _, item := range items {
		if !present[item] {
			present[item], missing = true, append(missing, rawjson.Quote(item))
		}
	}
	switch {
	case missing == nil:
	case list == nil:
		return t.Set(rawjson.Array(missing), path...)
	case len(list.parts) == 0:
		t.insertFirst(*list, s, "", missing[0])
		return t.Include(items, path...)
	default:
		t.insertLast(*list, s, "", missing...)
	}
	return nil
}

// Exclude takes items out of the list of strings at path, if they are there.
func (t *EditedText) Exclude(items []string, path ...string) error {
	list, _, err := t.list(path)
	if list != nil {
		sorted := slices.Sorted(slices.Values(items))
		t.remove(*list, func(p part) bool {
			_, found := slices.BinarySearch(sorted, rawjson.String(t.slice(p.span)))
			return found && t.bytes[p.start] == '"'
		})
	}
	return err
}

// list returns the array at path, or nil if nothing is there.
func (t *EditedText) list(path []string) (*container, style, error) {
	parent, rest, s, err := t.descend(path)
	if err != nil {
		return nil, s, err
	}
	member, found := parent.find(rest[0])
	if !found {
		return nil, s, nil
	}
	if t.bytes[member.value.start] != '[' {
		return nil, s, t.wrongKind(path, "an array")
	}
	list := t.open(member.value)
	return &list, s, nil
}
