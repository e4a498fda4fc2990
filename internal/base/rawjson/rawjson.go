// Package rawjson reads and edits JSON as bytes, so that digits, key order and unknown fields survive.
//
// Text is validated once, where it enters the program. The functions that walk a Value trust it and only
// look for the ends of its parts; given invalid text they return nonsense, but never panic or loop.
package rawjson

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/bulk"
)

// Value is the text of one JSON value. An empty Value means absent.
type Value = jsontext.Value

// Lenient accepts what other JSON parsers accept: repeated keys and broken Unicode.
var Lenient = json.JoinOptions(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))

var exact = json.JoinOptions(Lenient, jsontext.PreserveRawStrings(true), json.Deterministic(true))

// Validate returns why text is not exactly one JSON value, or nil. Nesting past 10,000 levels is refused.
func Validate(text []byte) error {
	decoder := jsontext.NewDecoder(bytes.NewBuffer(text), Lenient)
	if _, err := decoder.ReadValue(); err != nil {
		if errors.Is(err, io.EOF) {
			return io.ErrUnexpectedEOF
		}
		return err
	}
	if skipSpace(text, int(decoder.InputOffset())) < len(text) {
		return errors.New("more text follows the JSON value")
	}
	return nil
}

// Marshal encodes v compactly, with map keys sorted and embedded Values spelled as they were.
func Marshal(v any) (Value, error) { return json.Marshal(v, exact) }

// MustMarshal is Marshal for our own types, whose embedded Values are valid.
func MustMarshal(v any) Value {
	text, err := Marshal(v)
	if err != nil {
		panic(err)
	}
	return text
}

// Unmarshal decodes text into v. Field names are case-sensitive.
func Unmarshal(text []byte, v any) error { return json.Unmarshal(text, v, Lenient) }

// UnmarshalKnown is Unmarshal for a user's input, where a member that v lacks is an error.
func UnmarshalKnown(text []byte, v any) error {
	return json.Unmarshal(text, v, Lenient, json.RejectUnknownMembers(true))
}

// Quote returns s as a JSON string.
func Quote(s string) Value { return AppendQuote(make([]byte, 0, len(s)+2), s) }

// QuoteLong is Quote for a text that is too long to be copied as the result grows.
func QuoteLong(text []byte) Value {
	size := len(text) + len(`""`)
	for _, escaped := range []byte("\"\\\n\r\t") {
		size += bytes.Count(text, []byte{escaped})
	}
	quoted, _ := jsontext.AppendQuote(bulk.Make(size), text)
	return quoted
}

// AppendQuote appends s as a JSON string. Bytes that aren't UTF-8 become U+FFFD.
func AppendQuote(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s)
	return dst
}

// Text returns the content of a JSON string, or nil for any other value. It may alias v.
func Text(v Value) []byte {
	if len(v) < 2 || v[0] != '"' {
		return nil
	}
	if bytes.IndexByte(v, '\\') < 0 {
		return v[1 : len(v)-1]
	}
	text, _ := jsontext.AppendUnquote(bulk.Make(len(v)), v)
	return text
}

// String returns the content of a JSON string, or "" for any other value.
func String(v Value) string { return string(Text(v)) }

// IsTrue reports whether v is the literal true.
func IsTrue(v Value) bool { return string(v) == "true" }

// Plain returns the content of a string, and the JSON of any other value.
func Plain(v Value) string {
	if v.Kind() == '"' {
		return String(v)
	}
	return string(v)
}
