package document

import (
	"bytes"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/rawjson"
)

// span is a range of the text.
type span struct{ start, end int }

// part is a member of an object or an element of an array.
type part struct {
	span    // from the name, if there is one, to the end of the value
	name    string
	nameEnd int
	value   span
}

// container is an object or array, with its parts.
type container struct {
	span
	parts []part
}

func (t *EditedText) slice(s span) rawjson.Value { return t.bytes[s.start:s.end] }

func (t *EditedText) skip(at int, set string) int {
	return len(t.bytes) - len(bytes.TrimLeft(t.bytes[at:], set))
}

const space = " \t\r\n"

func (t *EditedText) open(s span) container {
	c := container{span: s}
	at := s.start + 1
	for name, value := range rawjson.Members(t.slice(s)) {
		start := t.skip(at, space+",")
		valueStart := t.skip(start+len(name), space+":")
		at = valueStart + len(value)
		c.parts = append(c.parts, part{span{start, at}, rawjson.String(name), start + len(name), span{valueStart, at}})
	}
	for element := range rawjson.Elements(t.slice(s)) {
		start := t.skip(at, space+",")
		at = start + len(element)
		c.parts = append(c.parts, part{span: span{start, at}, value: span{start, at}})
	}
	return c
}

// find returns the part that a reader sees under name, which of repeated names is the last.
func (c container) find(name string) (part, bool) {
	for _, p := range slices.Backward(c.parts) {
		if p.name == name {
			return p, true
		}
	}
	return part{}, false
}

func (t *EditedText) replace(s span, with ...[]byte) {
	t.bytes = slices.Concat(t.bytes[:s.start], bytes.Join(with, nil), t.bytes[s.end:])
}

// style is how a file is laid out. A file on one line has no newline.
type style struct{ newline, indent, colon string }

// style takes the layout from the first member of the top-level object. With none it is the host's.
func (t *EditedText) style(root container) style {
	s := style{newline: "\n", indent: "  ", colon: ": "}
	if at := bytes.IndexAny(t.bytes, "\r\n"); at >= 0 && t.bytes[at] == '\r' {
		s.newline = "\r"
		if bytes.HasPrefix(t.bytes[at:], []byte("\r\n")) {
			s.newline = "\r\n"
		}
	}
	if len(root.parts) == 0 {
		return s
	}
	first := root.parts[0]
	if t.bytes[first.nameEnd] == ':' && first.nameEnd+1 == first.value.start {
		s.colon = ":"
	}
	if bytes.ContainsAny(t.bytes[root.start:first.start], "\r\n") {
		s.indent = string(bytes.TrimPrefix(t.margin(first.start), t.margin(root.start)))
	} else if !bytes.ContainsAny(t.slice(root.span), "\r\n") {
		s.newline = ""
	}
	return s
}

// margin returns the indentation of the line that holds at.
func (t *EditedText) margin(at int) []byte {
	start := bytes.LastIndexAny(t.bytes[:at], "\r\n") + 1
	return t.bytes[start:t.skip(start, " \t")]
}

// render lays out a compact value for a line with that margin.
func (s style) render(value rawjson.Value, margin []byte) []byte {
	value = value.Clone()
	options := []jsontext.Options{jsontext.SpaceAfterColon(s.colon != ":"), jsontext.SpaceAfterComma(s.colon != ":")}
	if s.newline != "" {
		options = append(options[:1], jsontext.WithIndentPrefix(string(margin)), jsontext.WithIndent(s.indent))
	}
	_ = value.Format(append(options, rawjson.Lenient, jsontext.PreserveRawStrings(true))...) // it is valid
	return bytes.ReplaceAll(value, []byte("\n"), []byte(s.newline))
}

// insertFirst gives an empty container a part. The label is a member's name and colon.
func (t *EditedText) insertFirst(c container, s style, label string, value rawjson.Value) {
	var lead, trail, margin []byte
	if s.newline != "" {
		trail = append([]byte(s.newline), t.margin(c.start)...)
		lead = slices.Concat(trail, []byte(s.indent))
		margin = lead[len(s.newline):]
	}
	if inside := t.bytes[c.start+1 : c.end-1]; len(inside) > 0 && (s.newline == "" || bytes.ContainsAny(inside, "\r\n")) {
		trail = inside
	}
	t.replace(span{c.start + 1, c.end - 1}, lead, []byte(label), s.render(value, margin), trail)
}

// insertLast adds parts after a container's last, spaced as that is.
func (t *EditedText) insertLast(c container, s style, label string, values ...rawjson.Value) {
	last := c.parts[len(c.parts)-1]
	lead, margin := t.bytes[len(bytes.TrimRight(t.bytes[:last.start], space)):last.start], t.margin(last.start)
	if !bytes.ContainsAny(lead, "\r\n") {
		s.newline = ""
		if len(c.parts) == 1 && s.colon != ":" {
			lead = []byte(" ")
		}
	}
	var added [][]byte
	for _, value := range values {
		added = append(added, []byte(","), lead, []byte(label), s.render(value, margin))
	}
	t.replace(span{last.end, last.end}, added...)
}

// remove takes out the parts of c that doomed picks, each with one comma.
func (t *EditedText) remove(c container, doomed func(part) bool) {
	if !slices.ContainsFunc(c.parts, doomed) {
		return
	}
	var kept [][]byte
	for i, p := range c.parts {
		switch {
		case doomed(p):
		case kept == nil:
			kept = append(kept, t.bytes[c.start+1:c.parts[0].start], t.slice(p.span))
		default:
			kept = append(kept, t.bytes[c.parts[i-1].end:p.end])
		}
	}
	if kept != nil {
		kept = append(kept, t.bytes[c.parts[len(c.parts)-1].end:c.end-1])
	}
	t.replace(span{c.start + 1, c.end - 1}, kept...)
}
