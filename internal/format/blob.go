package format

import (
	"bytes"
	"encoding/base64"
	"io"
	"net/url"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

const dataScheme = "data:"

// cutDataURL returns the media type with its parameters, and the data, of a JSON string that is a data: URL.
// Any other string is all data.
func cutDataURL(quoted rawjson.Value) (header string, data *unquoter, found bool) {
	data = unquote(quoted)
	if len(data.rest) < len(dataScheme) || !bytes.EqualFold(data.rest[:len(dataScheme)], []byte(dataScheme)) {
		return "", data, false
	}
	escaped, rest, found := bytes.Cut(data.rest[len(dataScheme):], []byte(","))
	if !found {
		return "", data, false
	}
	return string((&unquoter{rest: escaped}).next()), &unquoter{rest: rest}, true
}

// blobReader decodes a JSON string of binary content as it is read. That is base64 in either alphabet,
// padded or not and wrapped or not, or else a data: URL.
func blobReader(quoted rawjson.Value) io.Reader {
	header, text, isURL := cutDataURL(quoted)
	if isURL && !strings.HasSuffix(strings.ToLower(header), "base64") {
		return &pieceReader{next: func() ([]byte, error) { return nextUnescaped(text) }}
	}
	return &pieceReader{next: (&base64Decoder{text: text}).next}
}

// nextUnescaped returns all the rest of a percent-encoded text.
func nextUnescaped(text *unquoter) ([]byte, error) {
	if len(text.rest) == 0 {
		return nil, io.EOF
	}
	var escaped strings.Builder
	for piece := range text.pieces() {
		escaped.Write(piece)
	}
	data, err := url.PathUnescape(escaped.String())
	if err != nil {
		return nil, badBlob("a valid data: URL")
	}
	return []byte(data), nil
}

// base64Decoder decodes piece by piece. The library's own stream decoder takes three times as long.
type base64Decoder struct {
	text            *unquoter
	digits, decoded []byte
	inLine          bool // the present line has a digit
	spaced          bool // a space follows that digit
}

func (d *base64Decoder) next() (_ []byte, err error) {
	if len(d.text.rest) == 0 {
		return nil, io.EOF
	}
	wellSpaced := d.addDigits(d.text.next())
	// Padding waits with the digits of an unfinished group, since it may stand only at the end.
	end := len(bytes.TrimRight(d.digits, "="))
	const mostPadding = 2
	padding := len(d.digits) - end
	if len(d.text.rest) > 0 {
		end -= end % 4
	}
	d.decoded, err = base64.RawStdEncoding.AppendDecode(d.decoded[:0], d.digits[:end])
	if err != nil || padding > mostPadding || !wellSpaced {
		return nil, badBlob("base64")
	}
	d.digits = append(d.digits[:0], d.digits[end:]...)
	return d.decoded, nil
}

// addDigits adds those of a piece, in the standard alphabet. It reports false for a space within a line,
// since plain words would otherwise pass for base64.
func (d *base64Decoder) addDigits(piece []byte) bool {
	if !d.spaced && !strings.ContainsFunc("\n\r \t-_", func(c rune) bool { return bytes.IndexByte(piece, byte(c)) >= 0 }) {
		d.digits, d.inLine = append(d.digits, piece...), true
		return true
	}
	for _, c := range piece {
		switch c {
		case '\n', '\r':
			d.inLine, d.spaced = false, false
			continue
		case ' ', '\t':
			d.spaced = d.inLine
			continue
		case '-':
			c = '+'
		case '_':
			c = '/'
		}
		if d.spaced {
			return false
		}
		d.digits, d.inLine = append(d.digits, c), true
	}
	return true
}

const codeBadBlob = "bad_blob"

func badBlob(expected string) error {
	return fault.New(fault.Negative, codeBadBlob, "the server's binary content is not %s", expected).
		WithHint("to see it as it came, leave out -O and --save, and give 'resource read' --inline")
}
