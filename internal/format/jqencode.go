package format

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/itchyny/gojq"

	"mcpbus/internal/rawjson"
)

// encoder turns gojq's outputs back into text. gojq forgets the order of keys, but it never changes
// a map that it was given, so an object that a filter passes through is printed as it came.
type encoder struct {
	decoded []origin
	texts   map[unsafe.Pointer]rawjson.Value // made once it is needed
	inexact bool                             // some output had no exact JSON form
	ordered bool                             // an output has taken the order of the input
}

type origin struct {
	object unsafe.Pointer
	text   rawjson.Value
}

func identity(object map[string]any) unsafe.Pointer { return reflect.ValueOf(object).UnsafePointer() }

func (e *encoder) add(object map[string]any, text rawjson.Value) {
	e.decoded = append(e.decoded, origin{identity(object), text})
}

func (e *encoder) textOf(object map[string]any) rawjson.Value {
	const few = 16
	id := identity(object)
	for _, decoded := range e.decoded[max(len(e.decoded)-few, 0):] {
		if decoded.object == id {
			return decoded.text
		}
	}
	if e.texts == nil && len(e.decoded) > few {
		e.texts = make(map[unsafe.Pointer]rawjson.Value, len(e.decoded))
		for _, decoded := range e.decoded {
			e.texts[decoded.object] = decoded.text
		}
	}
	return e.texts[id]
}

// output encodes one output. An object that the filter made or changed takes the order of keys, else of input.
func (e *encoder) output(value any, keys ranks, input rawjson.Value) rawjson.Value {
	object, isObject := value.(map[string]any)
	if !isObject {
		return e.append(nil, value)
	}
	if text := e.textOf(object); text != nil {
		return text
	}
	// Reading a large input again for each of many outputs would be quadratic.
	if keys == nil && !e.ordered {
		e.ordered = true
		for name := range rawjson.Members(input) {
			keys = keys.with(rawjson.String(name))
		}
	}
	return e.appendObject(nil, object, keys)
}

func (e *encoder) append(dst []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		e.inexact = e.inexact || !utf8.ValidString(value)
		return rawjson.AppendQuote(dst, value)
	case bool:
		return strconv.AppendBool(dst, value)
	case json.Number:
		return append(dst, value...)
	case float64:
		e.inexact = e.inexact || math.IsNaN(value) || math.Abs(value) >= 1<<53
	case []any:
		dst = append(dst, '[')
		for i, element := range value {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = e.append(dst, element)
		}
		return append(dst, ']')
	case map[string]any:
		if text := e.textOf(value); text != nil {
			return append(dst, text...)
		}
		return e.appendObject(dst, value, nil)
	}
	text, _ := gojq.Marshal(value)
	return append(dst, text...)
}

// appendObject puts the keys of first first, and the others in the order of the alphabet.
func (e *encoder) appendObject(dst []byte, object map[string]any, first ranks) []byte {
	names := slices.AppendSeq(make([]string, 0, len(object)), maps.Keys(object))
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(first[a], first[b]), cmp.Compare(a, b)) })
	dst = append(dst, '{')
	for i, name := range names {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = e.append(append(rawjson.AppendQuote(dst, name), ':'), object[name])
	}
	return append(dst, '}')
}

// ranks orders names. Each rank is below zero, so a name that has none comes last.
type ranks map[string]int

func (r ranks) with(name string) ranks {
	if r == nil {
		r = ranks{}
	}
	r[name] = cmp.Or(r[name], math.MinInt+len(r))
	return r
}

// finalKeys returns the keys of the {…} that a query ends with.
func finalKeys(query *gojq.Query) (keys ranks) {
	for query.Op == gojq.OpPipe {
		query = query.Right
	}
	if query.Term == nil || query.Term.Object == nil {
		return nil
	}
	for _, member := range query.Term.Object.KeyVals {
		if member.KeyString != nil {
			keys = keys.with(member.KeyString.Str)
		} else {
			keys = keys.with(strings.TrimPrefix(member.Key, "$"))
		}
	}
	return keys
}
