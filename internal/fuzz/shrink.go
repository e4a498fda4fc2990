package fuzz

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/rawjson"
)

// simpler returns the values that are one step simpler than value, the biggest steps first. A part that is just as in
// ordinary stays, so what differs in the end is what matters. With halve, texts and numbers get smaller too.
func simpler(value, ordinary rawjson.Value, halve bool) (candidates []rawjson.Value) {
	switch value.Kind() {
	case '{':
		var changed []rawjson.Value
		for quoted, member := range rawjson.Members(value) {
			name := rawjson.String(quoted)
			candidates = append(candidates, rawjson.With(value, rawjson.Field{Name: name}))
			for _, step := range simpler(member, rawjson.Get(ordinary, name), halve) {
				changed = append(changed, rawjson.With(value, rawjson.Field{Name: name, Value: step}))
			}
		}
		return append(candidates, changed...)
	case '[':
		const fewElements = 8
		elements := slices.Collect(rawjson.Elements(value))
		if size := len(elements); size > 1 {
			candidates = append(candidates, rawjson.Array(elements[:size/2]), rawjson.Array(elements[size/2:]), rawjson.Array(elements[:size*7/8]))
		}
		if len(elements) == 0 && rawjson.Element(ordinary, 0) != nil {
			return []rawjson.Value{ordinary}
		}
		for i, element := range elements[:min(len(elements), fewElements)] {
			if len(elements) > 1 {
				candidates = append(candidates, rawjson.Array(slices.Delete(slices.Clone(elements), i, i+1)))
			}
			for _, step := range simpler(element, rawjson.Element(ordinary, 0), halve) {
				candidates = append(candidates, rawjson.Array(slices.Replace(slices.Clone(elements), i, i+1, step)))
			}
		}
		return candidates
	}
	if string(value) == string(ordinary) {
		return nil
	}
	if ordinary != nil {
		candidates = append(candidates, ordinary)
	}
	// A part of an address would name another host.
	if text := []rune(rawjson.String(value)); halve && len(text) > 1 && !strings.Contains(string(text), host) {
		for _, part := range []string{string(text[:len(text)/2]), string(text[len(text)/2:]), string(text[:len(text)*7/8])} {
			if !risky().MatchString(part) {
				candidates = append(candidates, rawjson.Quote(part))
			}
		}
	}
	if number, isInteger := new(big.Int).SetString(string(value), 10); halve && isInteger && number.BitLen() > 1 {
		for _, divisor := range []int64{1000, 10, 2} {
			if smaller := new(big.Int).Quo(number, big.NewInt(divisor)); smaller.Sign() != 0 {
				candidates = append(candidates, rawjson.Value(smaller.String()))
			}
		}
	}
	return candidates
}

// leaves returns the scalars and empty containers of a value, by their paths.
func leaves(value rawjson.Value) map[string]string {
	found := map[string]string{}
	var walk func(path string, value rawjson.Value)
	walk = func(path string, value rawjson.Value) {
		before := len(found)
		for name, member := range rawjson.Members(value) {
			walk(path+string(name), member)
		}
		for i, element := range slices.Collect(rawjson.Elements(value)) {
			walk(path+"/"+strconv.Itoa(i), element)
		}
		if len(found) == before && path != "" {
			found[path] = string(value)
		}
	}
	walk("", value)
	return found
}

// trigger is the leaves in which some arguments differ from plain ones.
type trigger map[string]string

func triggerOf(args, plain rawjson.Value) trigger {
	differing := leaves(args)
	for path, value := range leaves(plain) {
		if differing[path] == value {
			delete(differing, path)
		}
	}
	return differing
}

// isIn reports whether arguments have each leaf of the trigger, or for a large number one that is further from zero.
func (t trigger) isIn(args rawjson.Value) bool {
	given := leaves(args)
	for path, value := range t {
		known, _ := strconv.ParseFloat(value, 64)
		number, _ := strconv.ParseFloat(given[path], 64)
		if given[path] != value && (known == 0 || known > 0 && known < 100 || number/known < 1) {
			return false
		}
	}
	return len(t) > 0
}

func (t trigger) hasPathsOf(other trigger) bool {
	for path := range other {
		if t[path] == "" {
			return false
		}
	}
	return true
}
