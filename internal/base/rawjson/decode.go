package rawjson

import (
	stdjson "encoding/json"
	"unsafe"
)

// Decode returns v as the maps, slices and json.Numbers that jq and schema validation work on.
// Its strings alias v, which must not change while they are in use. If onObject isn't nil, it is
// told of each object that has members, and of the text that it came from.
func Decode(v Value, onObject func(object map[string]any, text Value)) any {
	d := decoder{Tokens: TokensOf(v), onObject: onObject}
	return d.value()
}

type decoder struct {
	Tokens
	pending  []any // elements of the open arrays, so that each array is allocated once
	onObject func(map[string]any, Value)
}

func (d *decoder) value() any {
	token := d.Next()
	if len(token) == 0 {
		return nil
	}
	switch token[0] {
	case '{':
		return d.object()
	case '[':
		return d.array()
	case '"':
		return alias(Text(token))
	case 'n':
		return nil
	case 't', 'f':
		return token[0] == 't'
	}
	return stdjson.Number(alias(token))
}

func (d *decoder) object() any {
	object, start := map[string]any{}, d.at-1
	for d.More() {
		name := alias(Text(d.Next()))
		object[name] = d.value()
	}
	d.Next()
	if d.onObject != nil && len(object) > 0 {
		d.onObject(object, d.text[start:d.at:d.at])
	}
	return object
}

func (d *decoder) array() any {
	first := len(d.pending)
	for d.More() {
		element := d.value()
		d.pending = append(d.pending, element)
	}
	d.Next()
	array := append(make([]any, 0, len(d.pending)-first), d.pending[first:]...)
	d.pending = d.pending[:first]
	return array
}

func alias(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }
