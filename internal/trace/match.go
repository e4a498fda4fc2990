package trace

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/glob"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/base/wire"
)

// catalog finds the recorded exchanges of a request.
type catalog struct {
	byKey  map[string][]*exchange
	masked []string // the keys that hold a mask
	index  []entry  // in order; made when it is first needed
	mask   *masker
}

func (c *catalog) add(key string, e *exchange) {
	if c.byKey[key] == nil && strings.Contains(key, secret.Mask) {
		c.masked = append(c.masked, key)
	}
	c.byKey[key] = append(c.byKey[key], e)
}

// take returns the next recorded exchange for a request, or nil. The last is never used up.
func (c *catalog) take(request wire.Message) *exchange {
	key := matchKey(request)
	if c.byKey[key] == nil && c.masked != nil {
		key = c.maskedKey(request, key)
	}
	recorded := c.byKey[key]
	if len(recorded) == 0 {
		return nil
	}
	if len(recorded) > 1 {
		c.byKey[key] = recorded[1:]
	}
	return recorded[0]
}

// maskedKey returns a recorded key that differs only where it is masked. Masking the request as the recorder did
// usually finds it without a search.
func (c *catalog) maskedKey(request wire.Message, key string) string {
	if c.mask == nil {
		c.mask = newMasker(secret.NewRedactor(secret.InEnviron(os.Environ())...))
	}
	request.Params = c.mask.message(request.Params, true)
	if masked := matchKey(request); c.byKey[masked] != nil {
		return masked
	}
	for _, recorded := range c.masked {
		if glob.Split(recorded, secret.Mask).Matches(key) {
			return recorded
		}
	}
	return key
}

// entry is a key, with what it is first ordered by.
type entry struct{ method, subject, key string }

func entryOf(key string) entry {
	method, params, _ := strings.Cut(key, " ")
	if rawjson.Validate([]byte(params)) != nil { // a method may hold a space
		params = ""
	}
	return entry{method, subject(wire.Message{Params: rawjson.Value(params)}), key}
}

func (e entry) compare(other entry) int {
	return cmp.Or(strings.Compare(e.method, other.method), strings.Compare(e.subject, other.subject), strings.Compare(e.key, other.key))
}

// shownKey is how much of a key is compared and shown.
const shownKey = 400

func clipKey(key string) string { return key[:min(len(key), shownKey)] }

// nearest returns the recorded key that is most like one, among its neighbours in order, or "".
func (c *catalog) nearest(key string) (found string) {
	const neighbours = 20 // on each side
	if c.index == nil {
		for recorded := range c.byKey {
			c.index = append(c.index, entryOf(recorded))
		}
		slices.SortFunc(c.index, entry.compare)
	}
	asked, least := entryOf(key), 0
	at, _ := slices.BinarySearchFunc(c.index, asked, entry.compare)
	for _, recorded := range c.index[max(0, at-neighbours):min(len(c.index), at+neighbours)] {
		distance := levenshtein.ComputeDistance(clipKey(key), clipKey(recorded.key))
		if recorded.method != asked.method {
			distance += 2 * shownKey
		} else if recorded.subject != asked.subject {
			distance += shownKey
		}
		if found == "" || distance < least {
			found, least = recorded.key, distance
		}
	}
	return found
}

// matchKey is the same for requests that ask the same: key order, spacing and _meta don't count,
// nor does anything in a handshake.
func matchKey(request wire.Message) string {
	if request.Method == wire.MethodInitialize || request.Method == wire.MethodDiscover {
		return request.Method
	}
	params := rawjson.With(request.Params, rawjson.Field{Name: "_meta"})
	if arguments := rawjson.Get(params, "arguments"); arguments.Kind() == '{' && string(rawjson.With(arguments)) == "{}" {
		params = rawjson.With(params, rawjson.Field{Name: "arguments"})
	}
	// Keys in order and strings in one spelling. Digits stay as they are.
	_ = params.Format(rawjson.Lenient, jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(false))
	return request.Method + " " + string(params)
}
