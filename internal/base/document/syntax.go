package document

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/fault"
)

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

const notText = "the file is UTF-16 or binary, not UTF-8 text"

var errTrailingText = errors.New("more text follows the JSON value")

// syntaxError rewords a decoder's error as the mistake that a person made.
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
		at, cause, fix = 0, notText, "save it as UTF-8"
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
