package web

import (
	"bytes"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpbus/internal/base/document"
)

// ReadPEM returns a file of certificates or keys in the one form that encoding/pem reads. That would pass
// over, in silence, a block that is indented or follows a byte-order mark.
func ReadPEM(path string) ([]byte, error) {
	text, err := document.ReadNamed(path)
	if err != nil {
		return nil, err
	}
	text, _, _ = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	var clean []byte
	for line := range bytes.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == '\r' || r == '\ufeff' }) {
		clean = append(append(clean, bytes.TrimSpace(line)...), '\n')
	}
	return clean, nil
}
