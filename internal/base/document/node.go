package document

import (
	"bytes"
	"slices"
	"strconv"

	"mcpbus/internal/base/rawjson"
)

// Kind is the type of a value. It prints as a phrase for messages, such as "an object".
type Kind string

// The kinds.
const (
	Absent Kind = "nothing"
	Null   Kind = "null"
	Bool   Kind = "a boolean"
	Number Kind = "a number"
	String Kind = "a string"
	Array  Kind = "an array"
	Object Kind = "an object"
)

// Node is a value in a document. The zero Node is an absent value, on which every method works.
type Node struct {
	doc        *Document
	start, end int
}

// Member is a key, which is a string, and its value.
type Member struct{ Key, Value Node }

// Name returns the text of the key.
func (m Member) Name() string { return m.Key.Text() }

// Exists reports whether there is a value, even null.
func (n Node) Exists() bool { return n.doc != nil }

// Document returns the document that n is in, or nil.
func (n Node) Document() *Document { return n.doc }

// Offset returns where the value starts. It is len(Raw()) bytes long.
func (n Node) Offset() int { return n.start }

// Raw returns the value's JSON, which the caller must not change.
func (n Node) Raw() rawjson.Value {
	if n.doc == nil {
		return nil
	}
	return n.doc.json[n.start:n.end:n.end]
}

// Position returns where the value starts, or the zero Position.
func (n Node) Position() Position {
	if n.doc == nil {
		return Position{}
	}
	return n.doc.PositionAt(n.start)
}

// Kind returns the value's type.
func (n Node) Kind() Kind {
	if n.doc == nil {
		return Absent
	}
	switch n.doc.json[n.start] {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case 't', 'f':
		return Bool
	case 'n':
		return Null
	}
	return Number
}

// Text returns the content of a string, or "" for any other value.
func (n Node) Text() string { return rawjson.String(n.Raw()) }

// IsTrue reports whether the value is the literal true.
func (n Node) IsTrue() bool { return rawjson.IsTrue(n.Raw()) }

// Float returns the value of a number, and whether it is one.
func (n Node) Float() (float64, bool) {
	if n.Kind() != Number {
		return 0, false
	}
	value, err := strconv.ParseFloat(string(n.Raw()), 64)
	return value, err == nil
}

// Strings returns the strings of an array, and whether it is an array of nothing else.
func (n Node) Strings() ([]string, bool) {
	var texts []string
	pure := n.Kind() == Array
	for _, element := range n.Elements() {
		if element.Kind() == String {
			texts = append(texts, element.Text())
		} else {
			pure = false
		}
	}
	return texts, pure
}

// Get follows a path of keys. Of repeated keys the last wins.
func (n Node) Get(path ...string) Node {
	for _, name := range path {
		n = n.Member(name).Value
	}
	return n
}

// Elements returns the elements of an array.
func (n Node) Elements() []Node { return slices.Collect(n.eachElement) }

// Element returns one element of an array, or an absent value.
func (n Node) Element(index int) Node {
	for element := range n.eachElement {
		index--
		if index < 0 {
			return element
		}
	}
	return Node{}
}

func (n Node) eachElement(yield func(Node) bool) {
	at := n.start + 1
	for text := range rawjson.Elements(n.Raw()) {
		element := n.doc.partAfter(at, text)
		at = element.end
		if !yield(element) {
			return
		}
	}
}

// partAfter returns the node of text, which is the first value after the offset at.
func (d *Document) partAfter(at int, text []byte) Node {
	at += bytes.IndexByte(d.json[at:], text[0])
	return Node{d, at, at + len(text)}
}
