package lsp

import (
	"bytes"
	"net/url"
	"path/filepath"
	"runtime"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
)

// maxFileSize is the size of the largest file that is sent to a server.
const maxFileSize = 32 << 20

// encoding is what a server counts columns in.
type encoding string

const (
	utf8Bytes  encoding = "utf-8"
	utf16Units encoding = "utf-16"
	codePoints encoding = "utf-32"
)

func (e encoding) width(r rune, bytes int) int {
	switch e {
	case utf8Bytes:
		return bytes
	case codePoints:
		return 1
	default:
		return utf16.RuneLen(r)
	}
}

// text is a file's content as an editor shows it, by line.
type text struct {
	content string
	marked  bool     // the file starts with a byte-order mark, which is no part of the content
	lines   []string // without their endings
	cursor  cursor
	stamp   disk.Stamp // of its file, if that can vouch for it
}

// cursor is where the last conversion ended, so that many places on one long line cost one pass over it.
type cursor struct{ line, offset, units, characters int }

// newText decodes a file and splits it into lines. The protocol lets a lone CR end one, but Go doesn't, and so neither does gopls.
func newText(path string, source []byte) *text {
	decoded := decodeText(source)
	t, endings := &text{content: string(decoded), marked: !bytes.Equal(decoded, source)}, "\r\n"
	if filepath.Ext(path) == ".go" {
		endings = "\n"
	}
	for rest := t.content; ; {
		end := strings.IndexAny(rest, endings)
		if end < 0 {
			t.lines = append(t.lines, rest)
			return t
		}
		t.lines = append(t.lines, strings.TrimSuffix(rest[:end], "\r"))
		if strings.HasPrefix(rest[end:], "\r\n") {
			end++
		}
		rest = rest[end+1:]
	}
}

// readText reads a file that is to be sent to a server, in which each byte that isn't UTF-8 is one character.
func readText(path string) (*text, error) {
	stamp := disk.StampOf(path)
	if stamp.Size > maxFileSize {
		return nil, fault.New(fault.BadFile, "file_too_large", "%s is larger than the limit of %d MiB", path, maxFileSize>>20).WithHint("name a source file")
	}
	settled := stamp.Settled()
	source, err := document.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t := newText(path, source)
	if strings.ContainsRune(t.content[:min(len(t.content), 4)], 0) {
		return nil, fault.New(fault.BadFile, "unreadable_file", "%s is not text, or is UTF-16 without a byte-order mark", path).WithHint("save it as UTF-8")
	}
	if marked := t.marked; !utf8.ValidString(t.content) {
		t = newText(path, []byte(string([]rune(t.content))))
		t.marked = marked
	}
	if settled {
		t.stamp = stamp
	}
	return t, nil
}

// readTexts reads the files of places, and refuses a place outside its file.
func readTexts(places []Place) (map[string]*text, error) {
	texts := map[string]*text{}
	for _, p := range places {
		var err error
		if texts[p.File] == nil {
			texts[p.File], err = readText(p.File)
		}
		if err == nil && p.Line > 0 {
			err = texts[p.File].check(p)
		}
		if err != nil {
			return nil, err
		}
	}
	return texts, nil
}

// decodeText returns bytes as UTF-8 without a byte-order mark, which says if they are UTF-16.
func decodeText(source []byte) []byte {
	decoded, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), source)
	return decoded
}

// current reports whether the file is known to be as it was read.
func (t *text) current(path string) bool { return t.stamp.Exists() && t.stamp == disk.StampOf(path) }

// check refuses a place outside the text. The column after a line's last character is inside it.
func (t *text) check(p Place) error {
	outside := func(format string, args ...any) error {
		return fault.New(fault.Usage, "bad_position", format, args...).WithHint("lines and columns count from 1, and columns count characters")
	}
	count := len(t.lines)
	if t.lines[count-1] == "" && p.Line > count {
		count-- // nobody counts what follows the last line ending
	}
	if p.Line > count {
		return outside("%s has %d lines, so there is no line %d", p.File, count, p.Line)
	}
	if length := utf8.RuneCountInString(t.lines[p.Line-1]); p.Column > length+1 {
		return outside("line %d of %s has %d characters, so there is no column %d", p.Line, p.File, length, p.Column)
	}
	return nil
}

// position returns a place that has been checked as a server counts it.
func (t *text) position(p Place, e encoding) position {
	at := position{Line: p.Line - 1}
	rest := t.lines[at.Line]
	for range p.Column - 1 {
		r, size := utf8.DecodeRuneInString(rest)
		at.Character, rest = at.Character+e.width(r, size), rest[size:]
	}
	return at
}

// point is the inverse of position. One past the end of a line or of the text means that end.
func (t *text) point(at position, e encoding) (line, column int) {
	at.Line, at.Character = max(at.Line, 0), max(at.Character, 0)
	if t == nil {
		return at.Line + 1, at.Character + 1
	}
	if at.Line >= len(t.lines) {
		at = position{len(t.lines) - 1, len(t.content)}
	}
	c := &t.cursor
	if c.line != at.Line {
		*c = cursor{line: at.Line}
	}
	content := t.lines[at.Line]
	for c.units < at.Character && c.offset < len(content) {
		r, size := utf8.DecodeRuneInString(content[c.offset:])
		c.offset, c.units, c.characters = c.offset+size, c.units+e.width(r, size), c.characters+1
	}
	for c.units > at.Character {
		r, size := utf8.DecodeLastRuneInString(content[:c.offset])
		c.offset, c.units, c.characters = c.offset-size, c.units-e.width(r, size), c.characters-1
	}
	return at.Line + 1, c.characters + 1
}

func (t *text) span(s span, e encoding) (converted Span) {
	converted.Line, converted.Column = t.point(s.Start, e)
	converted.EndLine, converted.EndColumn = t.point(s.End, e)
	return converted
}

// split returns a line's text on either side of a column.
func (t *text) split(line, column int) (before, after string) {
	content := t.lines[line-1]
	at := t.position(Place{Span: Span{Line: line, Column: column}}, utf8Bytes).Character
	return content[:at], content[at:]
}

// pathOf returns the file that a URI names, or the URI if it names none. Servers differ in what they
// escape and in the case of a drive, so files are compared by path and never by URI.
func pathOf(uri string) string {
	parsed, err := url.Parse(uri)
	if err != nil || parsed.Scheme != "file" {
		return uri
	}
	path := parsed.Path
	switch {
	case parsed.Host != "" && parsed.Host != "localhost":
		path = "//" + parsed.Host + path
	case runtime.GOOS == "windows" && len(path) > 2 && path[2] == ':':
		path = strings.ToUpper(path[1:2]) + path[2:]
	}
	return filepath.FromSlash(path)
}
