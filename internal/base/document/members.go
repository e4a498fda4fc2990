package document

import (
	"bytes"
	"slices"

	"mcpbus/internal/base/rawjson"
)

// largeObject is the size in bytes from which an object's keys are indexed. A smaller one is walked each time.
const largeObject = 4 << 10

// keyOffsets are where the keys of an object start. At four bytes each, a key that nobody asks for costs
// no more than its text.
type keyOffsets []uint32

// keys returns those of an object.
func (n Node) keys() keyOffsets {
	switch {
	case n.Kind() != Object:
		return nil
	case n.end-n.start < largeObject:
		return n.findKeys()
	}
	indexed, ok := n.doc.indexes.Load(n.start)
	if !ok {
		indexed, _ = n.doc.indexes.LoadOrStore(n.start, n.findKeys())
	}
	keys, _ := indexed.(keyOffsets)
	return keys
}

func (n Node) findKeys() (keys keyOffsets) {
	at := n.start + 1
	for name, text := range rawjson.Members(n.Raw()) {
		key := n.doc.partAfter(at, name)
		keys, at = append(keys, uint32(key.start)), n.doc.partAfter(key.end, text).end
	}
	return keys
}

func (d *Document) keyAt(offset uint32) Node {
	return Node{d, int(offset), rawjson.StringEnd(d.json, int(offset))}
}

// memberAt returns an object's member by its place. Its value ends at the comma before the next key.
func (n Node) memberAt(keys keyOffsets, place int) Member {
	text, key, end := n.doc.json, n.doc.keyAt(keys[place]), n.end-1
	if place+1 < len(keys) {
		end = bytes.LastIndexByte(text[:keys[place+1]], ',')
	}
	for text[end-1] <= ' ' {
		end--
	}
	return Member{key, Node{n.doc, skipSpace(text, skipSpace(text, key.end)+1), end}}
}

// Member returns the last member of an object that has the name, or the zero Member.
func (n Node) Member(name string) Member {
	keys := n.keys()
	for place, offset := range slices.Backward(keys) {
		if string(rawjson.Text(n.doc.keyAt(offset).Raw())) == name {
			return n.memberAt(keys, place)
		}
	}
	return Member{}
}

// AllMembers returns an object's members as written, repeated keys included.
func (n Node) AllMembers() []Member {
	keys := n.keys()
	members := slices.Grow([]Member(nil), len(keys))
	for place := range keys {
		members = append(members, n.memberAt(keys, place))
	}
	return members
}

// Members returns an object's members as JavaScript reads them: a repeated key keeps its first place and
// takes its last value.
func (n Node) Members() []Member {
	members, _ := n.Distinct()
	return members
}

// Repeat is a member that a later one with the same key replaces.
type Repeat struct{ Lost, Winner Member }

const maxRepeats = 100

// Repeats returns the first 100 repeated keys of an object, and of the containers in it down to depth further levels.
func (n Node) Repeats(depth int) []Repeat {
	members, repeats := n.Distinct()
	descend := func(part Node) {
		if len(repeats) < maxRepeats {
			repeats = append(repeats, part.Repeats(depth-1)...)
		}
	}
	if depth > 0 {
		for _, member := range members {
			descend(member.Value)
		}
		for _, element := range n.Elements() {
			descend(element)
		}
	}
	return repeats[:min(len(repeats), maxRepeats)]
}

// Distinct returns Members and Repeats(0) from one reading.
func (n Node) Distinct() (members []Member, repeats []Repeat) {
	all := n.AllMembers()
	members = all[:0]
	places := make(map[string]int, len(all))
	for _, member := range all {
		name := member.Name()
		place, seen := places[name]
		if !seen {
			places[name] = len(members)
			members = append(members, member)
			continue
		}
		if len(repeats) < maxRepeats {
			repeats = append(repeats, Repeat{members[place], member})
		}
		members[place] = member
	}
	return members, repeats
}
