package document

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/rawjson"
)

// scan validates the text, and finds its root.
func (d *Document) scan() error {
	base := 0
	if d.BOM {
		base = len(byteOrderMark)
	}
	if skipSpace(d.json, base) == len(d.json) {
		return nil
	}
	if at := d.tooWideAt(); at >= 0 {
		return (&SyntaxError{d.PositionAt(at), "an object or array has more parts than the limit of 1,000,000", "check that it is a configuration file"}).Fault()
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(d.json[base:]), rawjson.Lenient)
	root, err := decoder.ReadValue()
	end := base + int(decoder.InputOffset())
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		end = base + int(syntax.ByteOffset)
	}
	if err != nil {
		return d.syntaxError(end, err)
	}
	if at := skipSpace(d.json, end); at < len(d.json) {
		return d.syntaxError(at, errTrailingText)
	}
	d.root = Node{d, end - len(root), end}
	return nil
}

// tooWideAt returns the offset of the comma that takes a container past maxWidth, or -1.
func (d *Document) tooWideAt() int {
	if len(d.json) < 2*maxWidth || bytes.Count(d.json, []byte{','}) < maxWidth {
		return -1
	}
	const maxDepth = 10_000 // past which the decoder refuses
	var commas []int        // of each open container
	for at := 0; at < len(d.json) && len(commas) <= maxDepth; at++ {
		switch c, innermost := d.json[at], len(commas)-1; {
		case c == '"':
			at = rawjson.StringEnd(d.json, at) - 1
		case c == '{', c == '[':
			commas = append(commas, 0)
		case innermost < 0:
		case c == '}', c == ']':
			commas = commas[:innermost]
		case c == ',':
			commas[innermost]++
			if commas[innermost] == maxWidth {
				return at
			}
		}
	}
	return -1
}

// withoutComments returns a copy with spaces for comments and trailing commas, so that offsets stay true.
func withoutComments(source []byte) []byte {
	text := bytes.Clone(source)
	comma := -1
	for at := skipSpace(text, 0); at < len(text); at = skipSpace(text, at) {
		if length := commentLength(text[at:]); length > 0 {
			copy(text[at:], bytes.Repeat([]byte{' '}, length))
			continue
		}
		if comma >= 0 && closesAt(text, at) {
			text[comma] = ' '
		}
		comma = -1
		if text[at] == ',' {
			comma = at
		}
		if text[at] == '"' {
			at = rawjson.StringEnd(text, at)
		} else {
			at++
		}
	}
	return text
}

// commentLength returns the length of the comment that text starts with. An unclosed one runs to the end.
func commentLength(text []byte) int {
	if len(text) < 2 || text[0] != '/' {
		return 0
	}
	switch text[1] {
	case '/':
		if end := bytes.IndexAny(text, "\r\n"); end >= 0 {
			return end
		}
	case '*':
		if end := bytes.Index(text[2:], []byte("*/")); end >= 0 {
			return end + len("/**/")
		}
	default:
		return 0
	}
	return len(text)
}

func closesAt(text []byte, at int) bool {
	return at < len(text) && (text[at] == '}' || text[at] == ']')
}

func skipSpace(text []byte, at int) int {
	for at < len(text) && (text[at] == ' ' || text[at] == '\n' || text[at] == '\t' || text[at] == '\r') {
		at++
	}
	return at
}
