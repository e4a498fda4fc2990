package lock

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

// maxDepth bounds the nesting of a definition, and so the indentation of the file.
const maxDepth = 128

var errTooDeep = errors.New("is nested more than 128 levels deep")

// definition returns what is locked of an item of a kind, if there is one, in its one spelling: compact, keys
// sorted, strings passed through clean (which may be nil) and quoted alike. Digits stay as they are.
func definition(kind string, item rawjson.Value, clean func(string) string) (rawjson.Value, error) {
	if item == nil {
		return nil, nil
	}
	c := canonical{Tokens: rawjson.TokensOf(item), list: listOf(kind), clean: clean, text: make([]byte, 0, len(item))}
	if !c.value(0) {
		return nil, errTooDeep
	}
	return c.text, nil
}

// unlocked tells the members that stay out. The key is stored beside the item. Icons and _meta are not shown to a
// model and often differ from run to run, and a resource's size and time follow its content.
func (c *canonical) unlocked(name []byte, depth int) bool {
	resource := c.list.kind == "resource"
	switch string(name) {
	case c.list.source.Key, "icons", "_meta":
		return depth == 0
	case "size":
		return resource && depth == 0
	case "lastModified":
		return resource && depth == 1
	}
	return false
}

// canonical writes a value as it reads it, and then sorts the members of each object where they stand.
type canonical struct {
	rawjson.Tokens
	list          list
	clean         func(string) string
	text, scratch []byte
}

// value reports false if it is nested too deep.
func (c *canonical) value(depth int) bool {
	switch token := c.Next(); {
	case depth > maxDepth:
		return false
	case token[0] == '"':
		c.text = appendString(c.text, token, c.clean)
	case token[0] == '{':
		return c.object(depth)
	case token[0] == '[':
		c.text = append(c.text, '[')
		for c.More() {
			if !c.value(depth + 1) {
				return false
			}
			c.text = append(c.text, ',')
		}
		c.close()
	default:
		c.text = append(c.text, token...)
	}
	return true
}

func (c *canonical) object(depth int) bool {
	c.text = append(c.text, '{')
	var room [8]member
	members, start, sorted := room[:0], len(c.text), true
	for c.More() {
		at := len(c.text)
		c.text = appendString(c.text, c.Next(), c.clean)
		name := rawjson.Text(c.text[at:])
		if c.unlocked(name, depth) {
			c.text = c.text[:at]
			c.Skip()
			continue
		}
		c.text = append(c.text, ':')
		if !c.value(depth + 1) {
			return false
		}
		c.text = append(c.text, ',')
		sorted = sorted && (len(members) == 0 || bytes.Compare(members[len(members)-1].name, name) < 0)
		members = append(members, member{name, c.text[at:]})
	}
	if !sorted {
		c.scratch = c.scratch[:0]
		for _, m := range sortMembers(members) {
			c.scratch = append(c.scratch, m.text...)
		}
		c.text = append(c.text[:start], c.scratch...)
	}
	c.close()
	return true
}

// close ends a container whose parts were each followed by a comma.
func (c *canonical) close() { c.text = append(bytes.TrimSuffix(c.text, []byte(",")), c.Next()...) }

func appendString(dst []byte, quoted rawjson.Value, clean func(string) string) []byte {
	switch {
	case clean != nil:
		return appendVisible(dst, clean(rawjson.String(quoted)))
	case slices.ContainsFunc(quoted, func(c byte) bool { return c == '\\' || c >= unicode.MaxASCII }):
		return appendVisible(dst, rawjson.String(quoted))
	}
	return append(dst, quoted...)
}

// member is a name, and the text that goes with it.
type member struct{ name, text []byte }

// sortMembers sorts by name. Of repeated names the last wins.
func sortMembers(members []member) []member {
	slices.Reverse(members)
	slices.SortStableFunc(members, func(a, b member) int { return bytes.Compare(a.name, b.name) })
	return slices.CompactFunc(members, func(a, b member) bool { return bytes.Equal(a.name, b.name) })
}

// appendVisible quotes text with its invisible characters escaped: a model reads them, so whoever reviews
// the lock must see them.
func appendVisible(dst []byte, text string) []byte {
	if !strings.ContainsFunc(text, invisible) {
		return rawjson.AppendQuote(dst, text)
	}
	for _, r := range string(rawjson.Quote(text)) {
		if !invisible(r) {
			dst = append(dst, string(r)...)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			dst = fmt.Appendf(dst, `\u%04x`, unit)
		}
	}
	return dst
}

func invisible(r rune) bool {
	return r >= unicode.MaxASCII && (phrase.IsInvisible(r) || unicode.In(r, unicode.Zl, unicode.Zp, unicode.Co))
}

// same reports whether two canonical values are equal, as 1 and 1.0 are.
func same(a, b rawjson.Value) bool {
	if string(a) == string(b) {
		return true
	}
	for x, y := rawjson.TokensOf(a), rawjson.TokensOf(b); x.Peek() != 0 || y.Peek() != 0; {
		if one, other := x.Next(), y.Next(); string(one) != string(other) {
			if order, ok := rawjson.CompareNumbers(one, other); !ok || order != 0 {
				return false
			}
		}
	}
	return true
}

// identity returns a text that is equal for canonical values that are the same.
func identity(v rawjson.Value) string {
	var text []byte
	for tokens := rawjson.TokensOf(v); tokens.Peek() != 0; text = append(text, ' ') {
		token := tokens.Next()
		if value := rawjson.Number(token); value != nil {
			text = value.Append(text, 'p', 0)
		} else {
			text = append(text, token...)
		}
	}
	return string(text)
}
