package document

import (
	"bytes"
	"errors"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/rawjson"
)

// indexDepth reaches the projects of ~/.claude.json, which hold nearly all of its megabytes.
const indexDepth = 2

type scanner struct {
	*jsontext.Decoder
	doc  *Document
	base int // the offset at which the decoder started
}

// scan validates the text and indexes its outer objects, in one pass.
func (d *Document) scan() error {
	s := scanner{doc: d}
	if d.BOM {
		s.base = len(byteOrderMark)
	}
	if skipSpace(d.json, s.base) == len(d.json) {
		return nil
	}
	if at := d.tooWideAt(); at >= 0 {
		return (&SyntaxError{d.PositionAt(at), "an object or array has more parts than the limit of 1,000,000", "check that it is a configuration file"}).Fault()
	}
	s.Decoder = jsontext.NewDecoder(bytes.NewBuffer(d.json[s.base:]), rawjson.Lenient)
	root, err := s.value(indexDepth)
	if err != nil {
		at := s.offset()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			at = s.base + int(syntax.ByteOffset)
		}
		return d.syntaxError(at, err)
	}
	if at := skipSpace(d.json, s.offset()); at < len(d.json) {
		return d.syntaxError(at, errTrailingText)
	}
	d.root = root
	return nil
}

func (s *scanner) offset() int { return s.base + int(s.InputOffset()) }

func (s *scanner) value(depth int) (Node, error) {
	if depth == 0 || s.PeekKind() != '{' {
		text, err := s.ReadValue()
		return Node{s.doc, s.offset() - len(text), s.offset()}, err
	}
	if _, err := s.ReadToken(); err != nil {
		return Node{}, err
	}
	start := s.offset() - 1
	keys, err := s.members(depth - 1)
	if err == nil {
		_, err = s.ReadToken()
	}
	if s.offset()-start >= largeObject {
		s.doc.indexes.Store(start, keys)
	}
	return Node{s.doc, start, s.offset()}, err
}

// members reads up to the end of the open object.
func (s *scanner) members(depth int) (keys keyOffsets, err error) {
	for s.PeekKind() != '}' {
		key, err := s.value(0)
		if err == nil {
			_, err = s.value(depth)
		}
		if err != nil {
			return nil, err
		}
		keys = append(keys, uint32(key.start))
	}
	return keys, nil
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
