package document

import "mcpbus/internal/base/rawjson"

// Builder writes the JSON of a Converted document, noting where each key and value came from.
type Builder struct {
	json  []byte
	marks []Mark
}

func (b *Builder) start(at Position) {
	if n := len(b.json); n > 0 && b.json[n-1] != '{' && b.json[n-1] != '[' && b.json[n-1] != ':' {
		b.json = append(b.json, ',')
	}
	b.marks = append(b.marks, Mark{len(b.json), at.Line, at.Column})
}

// Open starts an object or array with its bracket.
func (b *Builder) Open(at Position, bracket byte) {
	b.start(at)
	b.json = append(b.json, bracket)
}

// Close ends an object or array with its bracket.
func (b *Builder) Close(bracket byte) { b.json = append(b.json, bracket) }

// Key starts a member.
func (b *Builder) Key(at Position, name string) {
	b.Text(at, name)
	b.json = append(b.json, ':')
}

// Text writes a string.
func (b *Builder) Text(at Position, text string) {
	b.start(at)
	b.json = rawjson.AppendQuote(b.json, text)
}

// Raw writes a value that is JSON already.
func (b *Builder) Raw(at Position, value string) {
	b.start(at)
	b.json = append(b.json, value...)
}

// Document returns what was written.
func (b *Builder) Document(path string, source []byte) (*Document, error) {
	return Converted(path, source, b.json, b.marks)
}
