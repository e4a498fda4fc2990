package format

import (
	"bufio"
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/itchyny/gojq"

	"mcpbus/internal/base/rawjson"
)

// encoder turns gojq's outputs back into text. gojq forgets the order of keys, but it never changes
// a map that it was given, so an object that a filter passes through is printed as it came.
type encoder struct {
	input   rawjson.Value
	keys    ranks // for the outermost objects that the filter made or changed
	decoded []origin
	texts   map[unsafe.Pointer]rawjson.Value // made once it is needed
	scratch []byte

	decodedBytes int // by fromjson
}

type origin struct {
	object unsafe.Pointer
	text   rawjson.Value
}

func identity(object map[string]any) unsafe.Pointer { return reflect.ValueOf(object).UnsafePointer() }

func (e *encoder) add(object map[string]any, text rawjson.Value) {
	e.decoded = append(e.decoded, origin{identity(object), text})
	if e.texts != nil {
		e.texts[identity(object)] = text
	}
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

func (e *encoder) output(value any) output {
	switch value := value.(type) {
	case []any:
		return output{container: value, encoder: e}
	case map[string]any:
		return output{text: e.textOf(value), container: value, encoder: e}
	}
	return output{text: appendScalar(nil, value)}
}

// write writes a value as compact JSON, and stops at the writer's first error.
func (e *encoder) write(w *bufio.Writer, value any, outermost bool) error {
	switch value := value.(type) {
	case []any:
		_ = w.WriteByte('[')
		for i, element := range value {
			if i > 0 {
				_ = w.WriteByte(',')
			}
			if err := e.write(w, element, outermost); err != nil {
				return err
			}
		}
		return w.WriteByte(']')
	case map[string]any:
		return e.writeObject(w, value, outermost)
	}
	e.scratch = appendScalar(e.scratch[:0], value)
	_, err := w.Write(e.scratch)
	return err
}

func (e *encoder) writeObject(w *bufio.Writer, object map[string]any, outermost bool) error {
	if text := e.textOf(object); text != nil {
		writeCompact(w, text)
		_, err := w.Write(nil)
		return err
	}
	var first ranks
	if outermost {
		first = e.order()
	}
	names := slices.AppendSeq(make([]string, 0, len(object)), maps.Keys(object))
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(first[a], first[b]), cmp.Compare(a, b)) })
	_ = w.WriteByte('{')
	for i, name := range names {
		if i > 0 {
			_ = w.WriteByte(',')
		}
		_, _ = w.Write(append(rawjson.AppendQuote(w.AvailableBuffer(), name), ':'))
		if err := e.write(w, object[name], false); err != nil {
			return err
		}
	}
	return w.WriteByte('}')
}

// order returns the keys as the filter writes them, or else as the input or its rows have them.
func (e *encoder) order() ranks {
	if e.keys != nil {
		return e.keys
	}
	e.keys = ranks{}
	for _, row := range slices.AppendSeq([]rawjson.Value{e.input}, rawjson.Elements(e.input)) {
		for name := range rawjson.Members(row) {
			e.keys.add(rawjson.String(name))
		}
	}
	return e.keys
}

func appendScalar(dst []byte, value any) []byte {
	switch value := value.(type) {
	case string:
		return rawjson.AppendQuote(dst, value)
	case bool:
		return strconv.AppendBool(dst, value)
	case json.Number:
		return append(dst, value...)
	}
	text, _ := gojq.Marshal(value)
	return append(dst, text...)
}

// ranks orders names. Each rank is below zero, so a name that has none comes last.
type ranks map[string]int

func (r ranks) add(name string) { r[name] = cmp.Or(r[name], math.MinInt+len(r)) }

// finalKeys returns the keys of the last {…} of a pipeline, also within map(…), […] or parentheses.
func finalKeys(query *gojq.Query) ranks {
	if query == nil {
		return nil
	}
	switch term := query.Term; {
	case query.Op == gojq.OpPipe:
		if keys := finalKeys(query.Right); keys != nil {
			return keys
		}
		return finalKeys(query.Left)
	case term == nil:
		return nil
	case term.Array != nil:
		return finalKeys(term.Array.Query)
	case term.Func != nil && term.Func.Name == "map" && len(term.Func.Args) == 1:
		return finalKeys(term.Func.Args[0])
	case term.Object == nil:
		return finalKeys(term.Query)
	}
	keys := ranks{}
	for _, member := range query.Term.Object.KeyVals {
		if member.KeyString != nil {
			keys.add(member.KeyString.Str)
		} else {
			keys.add(strings.TrimPrefix(member.Key, "$"))
		}
	}
	return keys
}
