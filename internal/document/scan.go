package document

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
)

// indexDepth reaches the projects of ~/.claude.json, which hold nearly all of its megabytes.
const indexDepth = 2

// SyntaxError is where and why a file does not parse. It never quotes the file, which may hold secrets.
type SyntaxError struct {
	Position
	Cause, Fix string
}

func (e *SyntaxError) Error() string { return e.String() + ": " + e.Cause }

// Fault returns e as a command reports it.
func (e *SyntaxError) Fault() *fault.Error {
	return fault.New(fault.BadFile, "invalid_syntax", "%w", e).WithHint("%s", e.Fix)
}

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

func (s scanner) offset() int { return s.base + int(s.InputOffset()) }

func (s scanner) value(depth int) (Node, error) {
	if depth == 0 || s.PeekKind() != '{' {
		text, err := s.ReadValue()
		return Node{s.doc, s.offset() - len(text), s.offset()}, err
	}
	if _, err := s.ReadToken(); err != nil {
		return Node{}, err
	}
	start := s.offset() - 1
	keys := make(keyOffsets, 0, 16)
	for s.PeekKind() != '}' {
		key, err := s.value(0)
		if err != nil {
			return Node{}, err
		}
		if _, err := s.value(depth - 1); err != nil {
			return Node{}, err
		}
		keys = append(keys, uint32(key.start))
	}
	_, err := s.ReadToken()
	if s.offset()-start >= largeObject {
		s.doc.indexes.Store(start, slices.Clone(keys))
	}
	return Node{s.doc, start, s.offset()}, err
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
			if commas[innermost]++; commas[innermost] == maxWidth {
				return at
			}
		}
	}
	return -1
}

var errTrailingText = errors.New("more text follows the JSON value")

// syntaxError words a decoder's complaint as the slip that a person made.
func (d *Document) syntaxError(at int, err error) error {
	at = min(at, len(d.json))
	rest, detail := d.json[at:], err.Error()
	before := bytes.TrimRight(d.json[:at], " \t\r\n")
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return bytes.HasPrefix(rest, []byte(p)) })
	}
	cause, fix := "this is not valid JSON", "correct the text at that position"
	switch {
	case bytes.IndexByte(d.json[:min(4, len(d.json))], 0) >= 0:
		at, cause, fix = 0, "the file is UTF-16 or binary, not UTF-8 text", "save it as UTF-8"
	case strings.Contains(detail, "exceeded max depth"):
		cause, fix = "values are nested deeper than the limit of 10,000 levels", "check that it is a configuration file"
	case errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, io.EOF):
		cause, fix = "the file ends before its JSON does", "add the missing closing quote or bracket, or restore the file"
	case strings.Contains(detail, "escape sequence"):
		cause, fix = "a backslash in a string starts no valid escape", `write each backslash as \\`
	case strings.Contains(detail, "in string"):
		cause, fix = "a string holds a raw line break, tab or other control character", `close the quote, or write it as \n or \t`
	case starts("//", "/*", "#"):
		cause, fix = "JSON allows no comments", "remove the comment"
	case starts(",") && closesAt(d.json, skipSpace(d.json, at+1)):
		cause, fix = "JSON allows no trailing comma", "remove the comma"
	case closesAt(d.json, at) && bytes.HasSuffix(before, []byte(",")):
		at, cause, fix = len(before)-1, "JSON allows no trailing comma", "remove the comma"
	case starts("<<<<<<<", "=======", ">>>>>>>"):
		cause, fix = "the file holds a merge conflict", "resolve the conflict"
	case starts("```"):
		cause, fix = "the JSON is wrapped in a Markdown code fence", "remove the lines of backquotes"
	case starts("'", "“", "”", "‘", "’"):
		cause, fix = "a string needs straight double quotes", `quote it with "`
	case starts("\u00a0", "\u200b", byteOrderMark):
		cause, fix = "an invisible character (a no-break space, zero-width space or byte-order mark) stands outside a string", "delete it"
	case errors.Is(err, errTrailingText):
		cause, fix = detail, "remove it, or check for a bracket that closes too early"
	case strings.Contains(detail, "expecting ','"), strings.Contains(detail, "missing character ','"):
		cause, fix = "a comma or the right closing bracket is missing before this", "add it"
	case strings.Contains(detail, "':'"):
		cause, fix = "a colon is missing or out of place", `write each member as "key": value`
	case strings.Contains(detail, "at start of"), strings.Contains(detail, "in literal"), errors.Is(err, jsontext.ErrNonStringName):
		cause, fix = "a JSON key or value was expected here", "put keys and text in double quotes"
	}
	return (&SyntaxError{d.PositionAt(at), cause, fix}).Fault()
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
		if comma = -1; text[at] == ',' {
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
