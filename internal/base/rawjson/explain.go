package rawjson

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
)

// Explain says where and why Validate refused text.
func Explain(text []byte, err error) string {
	syntax, positioned := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case len(bytes.TrimSpace(text)) == 0:
		return "it is empty"
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "it ends too soon"
	case !positioned:
		return err.Error()
	}
	before := text[:min(int(syntax.ByteOffset), len(text))]
	column := utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:]) + 1
	return fmt.Sprintf("line %d, column %d: %v", bytes.Count(before, []byte("\n"))+1, column, syntax.Err)
}
