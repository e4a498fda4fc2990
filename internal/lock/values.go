package lock

import (
	"fmt"
	"iter"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

// pair is one member on both sides of a comparison. Either may be absent.
type pair struct{ was, now rawjson.Value }

// pairs yields, by name, the members in which two objects differ.
func pairs(was, now rawjson.Value) iter.Seq2[string, pair] {
	return func(yield func(string, pair) bool) {
		old, current := membersOf(was), membersOf(now)
		for len(old)+len(current) > 0 {
			takeOld := len(current) == 0 || len(old) > 0 && string(old[0].name) <= string(current[0].name)
			takeCurrent := len(old) == 0 || len(current) > 0 && string(current[0].name) <= string(old[0].name)
			var name string
			var both pair
			if takeOld {
				name, both.was, old = string(old[0].name), old[0].text, old[1:]
			}
			if takeCurrent {
				name, both.now, current = string(current[0].name), current[0].text, current[1:]
			}
			if !same(both.was, both.now) && !yield(name, both) {
				return
			}
		}
	}
}

func membersOf(object rawjson.Value) (members []member) {
	for name, value := range rawjson.Members(object) {
		members = append(members, member{rawjson.Text(name), value})
	}
	return sortMembers(members)
}

// setDifference returns the elements that only one of two arrays has.
func setDifference(was, now rawjson.Value) (lost, gained []rawjson.Value) {
	if string(was) == string(now) {
		return nil, nil
	}
	return missingFrom(now, was), missingFrom(was, now)
}

func missingFrom(array, wanted rawjson.Value) (missing []rawjson.Value) {
	seen := map[string]bool{}
	for element := range rawjson.Elements(array) {
		seen[identity(element)] = true
	}
	for element := range rawjson.Elements(wanted) {
		if key := identity(element); !seen[key] {
			seen[key] = true
			missing = append(missing, element)
		}
	}
	return missing
}

func asList(v rawjson.Value) rawjson.Value {
	if v.Kind() == '[' {
		return v
	}
	return rawjson.Array([]rawjson.Value{v})
}

// brief shortens a value for a message.
func brief(v rawjson.Value) string {
	const room = 60
	return phrase.Clip(string(v), room)
}

func describe(name string, was, now rawjson.Value) string {
	switch {
	case was == nil:
		return fmt.Sprintf("%s %s added", name, brief(now))
	case now == nil:
		return fmt.Sprintf("%s %s removed", name, brief(was))
	}
	return fmt.Sprintf("%s changed from %s to %s", name, brief(was), brief(now))
}

// describeText is describe for values too long to quote.
func describeText(name string, was, now rawjson.Value) string {
	switch {
	case was == nil:
		return name + " added"
	case now == nil:
		return name + " removed"
	}
	return name + " reworded"
}
