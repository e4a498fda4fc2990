package format

import (
	"bufio"
	"bytes"
	"slices"
	"unicode/utf8"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

// yamlWriter turns JSON into YAML token by token. A YAML library would need the whole value as a tree,
// at many times its size. Strings are quoted wherever YAML 1.1 or 1.2 would read them as anything else.
type yamlWriter struct {
	rawjson.Tokens
	out *bufio.Writer
}

// lead is what stands before a value on its line.
type lead int

const (
	afterNothing lead = iota
	afterDash
	afterKey
)

// maxImplicitKey is the longest quoted key that surely stays within YAML's 1,024 characters once escaped.
const maxImplicitKey = 160

func writeYAML(w *bufio.Writer, value rawjson.Value) {
	(&yamlWriter{rawjson.TokensOf(value), w}).block(0, afterNothing)
}

// block writes the next value and ends its last line.
func (y *yamlWriter) block(depth int, before lead) {
	start := y.Tokens
	token := y.Next()
	if isContainer := token[0] == '{' || token[0] == '['; !isContainer || !y.More() || depth >= maxIndentDepth {
		if before == afterKey {
			_ = y.out.WriteByte(' ')
		}
		if isContainer {
			y.Tokens = start
			y.flow()
		} else if y.scalar(token, max(depth, 1)) {
			return
		}
		_ = y.out.WriteByte('\n')
		return
	}
	if before == afterKey {
		_ = y.out.WriteByte('\n')
	}
	for first := true; y.More(); first = false {
		if !first || before == afterKey {
			writeIndent(y.out, depth)
		}
		if token[0] == '[' {
			_, _ = y.out.WriteString("- ")
			y.block(depth+1, afterDash)
		} else {
			y.key(depth)
			y.block(depth+1, afterKey)
		}
	}
	y.Next()
}

func (y *yamlWriter) key(depth int) {
	switch name := y.Next(); {
	case len(name) > maxImplicitKey:
		_, _ = y.out.WriteString("? ")
		y.quoted(name)
		_ = y.out.WriteByte('\n')
		writeIndent(y.out, depth)
	case isPlain(name):
		_, _ = y.out.Write(name[1 : len(name)-1])
	default:
		y.quoted(name)
	}
	_ = y.out.WriteByte(':')
}

// flow writes the next value on one line.
func (y *yamlWriter) flow() {
	token := y.Next()
	if token[0] == '"' {
		y.quoted(token)
		return
	}
	if token[0] != '{' && token[0] != '[' {
		y.bare(token)
		return
	}
	_, _ = y.out.Write(token)
	for first := true; y.More(); first = false {
		if !first {
			_, _ = y.out.WriteString(", ")
		}
		if token[0] == '{' {
			name := y.Next()
			if len(name) > maxImplicitKey {
				_, _ = y.out.WriteString("? ")
			}
			y.quoted(name)
			_, _ = y.out.WriteString(": ")
		}
		y.flow()
	}
	_, _ = y.out.Write(y.Next())
}

// scalar reports whether it ended the line.
func (y *yamlWriter) scalar(token []byte, depth int) bool {
	switch {
	case token[0] != '"':
		y.bare(token)
	case isPlain(token):
		_, _ = y.out.Write(token[1 : len(token)-1])
	case y.literal(token, depth):
		return true
	default:
		y.quoted(token)
	}
	return false
}

// bare writes a number, a boolean or null. To YAML 1.1, 1e5 is a string: it needs 1.0e+5.
func (y *yamlWriter) bare(token []byte) {
	exponent := slices.IndexFunc(token, func(c byte) bool { return c == 'e' || c == 'E' })
	if exponent < 0 || token[0] > '9' {
		_, _ = y.out.Write(token)
		return
	}
	_, _ = y.out.Write(token[:exponent])
	if !slices.Contains(token, '.') {
		_, _ = y.out.WriteString(".0")
	}
	_ = y.out.WriteByte(token[exponent])
	if sign := token[exponent+1]; sign != '+' && sign != '-' {
		_ = y.out.WriteByte('+')
	}
	_, _ = y.out.Write(token[exponent+1:])
}

// isPlain reports whether a JSON string means the same in YAML without its quotes.
func isPlain(quoted []byte) bool {
	text := quoted[1 : len(quoted)-1]
	if len(text) == 0 || text[len(text)-1] == ' ' || text[len(text)-1] == ':' {
		return false
	}
	if c := text[0]; c < utf8.RuneSelf && (c|0x20 < 'a' || c|0x20 > 'z') && c != '/' && c != '$' && c != '(' {
		return false
	}
	if len(text) <= len("false") {
		var lower [len("false")]byte
		for i, c := range text {
			lower[i] = c | 0x20
		}
		switch string(lower[:len(text)]) {
		case "true", "false", "null", "yes", "no", "on", "off", "y", "n":
			return false
		}
	}
	for at := 0; ; at++ {
		at += printableRun(text[at:], &plainStops)
		if at == len(text) {
			return true
		}
		if c := text[at]; (c != ':' || text[at+1] == ' ') && (c != '#' || text[at-1] == ' ') {
			return false
		}
	}
}

// stops marks the printable ASCII characters that need a closer look.
type stops [utf8.RuneSelf]bool

var (
	plainStops   = stops{':': true, '#': true, '\\': true}
	quotedStops  = stops{'"': true, '\\': true}
	literalStops stops
)

// printableRun returns how many bytes at the start of text YAML takes as they are.
func printableRun(text []byte, stop *stops) int {
	at := 0
	for at < len(text) {
		if c := text[at]; c < 0x7f {
			if c < ' ' || stop[c] {
				break
			}
			at++
			continue
		}
		r, size := utf8.DecodeRune(text[at:])
		if size == 1 || phrase.ControlsTerminal(r) || r == 0x2028 || r == 0x2029 || r == 0xfeff || r == 0xfffe || r == 0xffff {
			break
		}
		at += size
	}
	return at
}

// literal writes a string of several lines as a block, if a block can hold it exactly.
func (y *yamlWriter) literal(quoted []byte, depth int) bool {
	// Each line is indented, which for a deep string of short lines would multiply its size.
	const maxDepth = 16
	if depth > maxDepth || !bytes.Contains(quoted, []byte(`\n`)) {
		return false
	}
	first, lines, finalBreaks := true, 0, 0
	for piece := range unquote(quoted).pieces() {
		if first && piece[0] <= ' ' {
			return false
		}
		first = false
		for len(piece) > 0 {
			run := printableRun(piece, &literalStops)
			switch {
			case run > 0:
				finalBreaks = 0
			case piece[0] == '\n':
				lines, finalBreaks = lines+1, finalBreaks+1
			case piece[0] == '\t':
				finalBreaks = 0
			default:
				return false
			}
			piece = piece[max(run, 1):]
		}
	}
	if lines == 0 {
		return false
	}
	_, _ = y.out.WriteString([...]string{"|-\n", "|\n", "|+\n"}[min(finalBreaks, 2)])
	lineStart := true
	for piece := range unquote(quoted).pieces() {
		for line := range bytes.Lines(piece) {
			if lineStart && line[0] != '\n' {
				writeIndent(y.out, depth)
			}
			_, _ = y.out.Write(line)
			lineStart = line[len(line)-1] == '\n'
		}
	}
	if !lineStart {
		_ = y.out.WriteByte('\n')
	}
	return true
}

var escapeLetters = [utf8.RuneSelf]byte{'"': '"', '\\': '\\', '\n': 'n', '\r': 'r', '\t': 't'}

func (y *yamlWriter) quoted(quoted []byte) {
	_ = y.out.WriteByte('"')
	for piece := range unquote(quoted).pieces() {
		for len(piece) > 0 {
			run := printableRun(piece, &quotedStops)
			_, _ = y.out.Write(piece[:run])
			if run == len(piece) {
				break
			}
			r, size := utf8.DecodeRune(piece[run:])
			if r < utf8.RuneSelf && escapeLetters[r] != 0 {
				_, _ = y.out.Write(append(y.out.AvailableBuffer(), '\\', escapeLetters[r]))
			} else {
				_, _ = y.out.Write(spellForJSON(y.out.AvailableBuffer(), r))
			}
			piece = piece[run+size:]
		}
	}
	_ = y.out.WriteByte('"')
}
