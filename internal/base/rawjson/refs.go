package rawjson

import (
	"net/url"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// Refs follows the references within one document, such as a schema. It reads each container once,
// however many lead through it.
type Refs struct {
	Root  Value
	parts map[*byte]map[string]Value
}

// Follow returns what a fragment such as #/$defs/name points to. Any other reference leads to nil.
func (r *Refs) Follow(ref string) Value {
	fragment, local := strings.CutPrefix(ref, "#")
	pointer, err := url.PathUnescape(fragment)
	if !local || err != nil || !jsontext.Pointer(pointer).IsValid() {
		return nil
	}
	target := r.Root
	for token := range jsontext.Pointer(pointer).Tokens() {
		target = r.Part(target, token)
	}
	return target
}

// Part returns the member or element that a token of a pointer names, in a container of the document.
func (r *Refs) Part(container Value, token string) Value { return r.partsOf(container)[token] }

func (r *Refs) partsOf(container Value) map[string]Value {
	if len(container) == 0 {
		return nil
	}
	if parts := r.parts[&container[0]]; parts != nil {
		return parts
	}
	parts := map[string]Value{}
	for name, value := range Members(container) {
		parts[String(name)] = value
	}
	for element := range Elements(container) {
		parts[strconv.Itoa(len(parts))] = element
	}
	if r.parts == nil {
		r.parts = map[*byte]map[string]Value{}
	}
	r.parts[&container[0]] = parts
	return parts
}
