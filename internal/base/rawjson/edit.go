package rawjson

import (
	"slices"

	"mcpbus/internal/base/bulk"
)

// Field is a member to put in an object.
type Field struct {
	Name  string
	Value Value
}

// With returns a copy of object with each field set: in place if the name exists, else at the end.
// A field with an empty Value is removed. Anything but an object counts as {}.
func With(object Value, fields ...Field) Value {
	return AppendWith(bulk.Make(SizeWith(object, fields...)), object, fields...)
}

// SizeWith returns the room that With needs.
func SizeWith(object Value, fields ...Field) int {
	size := len(object) + len("{}")
	for _, field := range fields {
		size += len(field.Name) + len(field.Value) + len(`"":,`)
	}
	return size
}

// AppendWith appends what With returns.
func AppendWith(dst []byte, object Value, fields ...Field) []byte {
	dst = append(dst, '{')
	placed := make([]bool, len(fields))
	for name, value := range Members(object) {
		text := Text(name)
		if i := slices.IndexFunc(fields, func(f Field) bool { return f.Name == string(text) }); i >= 0 {
			if placed[i] {
				continue
			}
			value, placed[i] = fields[i].Value, true
		}
		if len(value) > 0 {
			dst = append(append(append(append(dst, name...), ':'), value...), ',')
		}
	}
	for i, field := range fields {
		if !placed[i] && len(field.Value) > 0 {
			dst = append(append(append(AppendQuote(dst, field.Name), ':'), field.Value...), ',')
		}
	}
	return closeWith(dst, '}')
}

// Object returns an object of the fields that have a value.
func Object(fields ...Field) Value { return With(nil, fields...) }

// Array joins values into an array.
func Array(values []Value) Value {
	size := 2
	for _, value := range values {
		size += len(value) + 1
	}
	array := append(bulk.Make(size), '[')
	for _, value := range values {
		array = append(append(array, value...), ',')
	}
	return closeWith(array, ']')
}

// closeWith ends a container whose parts were each followed by a comma.
func closeWith(dst []byte, bracket byte) []byte {
	if dst[len(dst)-1] == ',' {
		dst = dst[:len(dst)-1]
	}
	return append(dst, bracket)
}
