package format

import (
	"bufio"
	"bytes"
	"io"
	"unicode/utf8"

	"mcpbus/internal/base/rawjson"
)

// Writes to a bufio.Writer go unchecked throughout this package: it keeps its first error for Flush.

// maxIndentDepth keeps the size of indented output in proportion to the value's.
const maxIndentDepth = 64

const (
	colorKey     = "\x1b[1;34m"
	colorString  = "\x1b[32m"
	colorNumber  = "\x1b[36m"
	colorLiteral = "\x1b[33m"
	colorHeading = "\x1b[1m"
	colorReset   = "\x1b[0m"
)

// asUTF8 returns value with U+FFFD for any bytes that aren't UTF-8. A valid one is not copied.
func asUTF8(value rawjson.Value) rawjson.Value {
	if utf8.Valid(value) {
		return value
	}
	return bytes.ToValidUTF8(value, []byte("\uFFFD"))
}

// writeCompact writes value without the spaces between its tokens.
func writeCompact(w *bufio.Writer, value rawjson.Value) {
	for stretch := range rawjson.Compact(value) {
		_, _ = w.Write(stretch)
	}
}

// compacted returns a copy of value without the spaces between its tokens.
func compacted(value rawjson.Value) (text rawjson.Value) {
	for stretch := range rawjson.Compact(value) {
		text = append(text, stretch...)
	}
	return text
}

func writeIndent(w *bufio.Writer, depth int) { writeSpaces(w, 2*depth) }

func writeSpaces(w *bufio.Writer, width int) {
	const spaces = "                                                                "
	for ; width > 0; width -= len(spaces) {
		_, _ = w.WriteString(spaces[:min(width, len(spaces))])
	}
}

// styledJSON writes JSON for people. It is still the same JSON: when neutralised, controls become escapes.
type styledJSON struct {
	rawjson.Tokens
	out                    *bufio.Writer
	indent, color, neutral bool
}

func (j *styledJSON) value(depth int) {
	token := j.Next()
	switch token[0] {
	case '{', '[':
		j.container(token[0], depth)
	case '"':
		j.scalar(token, colorString)
	case 't', 'f', 'n':
		j.scalar(token, colorLiteral)
	default:
		j.scalar(token, colorNumber)
	}
}

func (j *styledJSON) container(bracket byte, depth int) {
	_ = j.out.WriteByte(bracket)
	indent, empty := j.indent && depth < maxIndentDepth, true
	for ; j.More(); empty = false {
		if !empty {
			_ = j.out.WriteByte(',')
		}
		if indent {
			_ = j.out.WriteByte('\n')
			writeIndent(j.out, depth+1)
		}
		if bracket == '{' {
			j.scalar(j.Next(), colorKey)
			_ = j.out.WriteByte(':')
			if indent {
				_ = j.out.WriteByte(' ')
			}
		}
		j.value(depth + 1)
	}
	if indent && !empty {
		_ = j.out.WriteByte('\n')
		writeIndent(j.out, depth)
	}
	_, _ = j.out.Write(j.Next())
}

func (j *styledJSON) scalar(token []byte, color string) {
	if j.color {
		_, _ = j.out.WriteString(color)
	}
	if !j.neutral {
		_, _ = j.out.Write(token)
	}
	for j.neutral && len(token) > 0 {
		end := len(token)
		if end > 1024 {
			end = runeStart(token, 1024)
		}
		_, _ = j.out.Write(appendNeutral(j.out.AvailableBuffer(), token[:end], spellForJSON))
		token = token[end:]
	}
	if j.color {
		_, _ = j.out.WriteString(colorReset)
	}
}

func writeJSONLine(w io.Writer, value rawjson.Value) error {
	buffered, isBuffered := w.(*bufio.Writer)
	if !isBuffered {
		buffered = bufio.NewWriter(w)
	}
	writeCompact(buffered, asUTF8(value))
	if err := buffered.WriteByte('\n'); isBuffered {
		return err
	}
	return buffered.Flush()
}
