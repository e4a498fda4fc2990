// Package catalog labels, sums up and searches what servers list, and remembers it for shell completion.
package catalog

import (
	"bytes"
	"slices"

	"mcpbus/internal/base/bulk"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

// Listing is one server's items of one kind.
type Listing struct {
	Target *resolve.Target
	Kind   conn.ListKind
	Items  []rawjson.Value
}

// Array joins the items of all listings, each as Label returns it.
func Array(listings []Listing) rawjson.Value {
	size := 2
	for _, listing := range listings {
		for _, item := range listing.Items {
			size += len(item) + 2*len(listing.Target.Name()) + 96
		}
	}
	array := append(bulk.Make(size), '[')
	for _, listing := range listings {
		for _, item := range listing.Items {
			array = append(listing.appendLabelled(array, item), ',')
		}
	}
	return append(bytes.TrimSuffix(array, []byte(",")), ']')
}

// Label returns the server's own object plus server. Tools and prompts also get qualifiedName, and a tool
// that a permissions.deny rule covers gets denied, or else ask if a permissions.ask rule does.
func (l Listing) Label(item rawjson.Value) rawjson.Value { return l.appendLabelled(nil, item) }

func (l Listing) appendLabelled(dst []byte, item rawjson.Value) []byte {
	members := rawjson.Pick(item, "name", "server", "qualifiedName", "denied", "ask")
	name := rawjson.String(members[0])
	var qualified, denied, ask rawjson.Value
	if l.Kind.Key == "name" {
		qualified = rawjson.Quote(resolve.QualifiedName(l.Target.Name(), name))
	}
	if l.Kind.Method == conn.Tools.Method {
		if rule := l.Target.ToolDenial(name); rule != "" {
			denied = rawjson.Quote(rule)
		} else if rule := l.Target.ToolAsk(name); rule != "" {
			ask = rawjson.Quote(rule)
		}
	}
	ours := []rawjson.Field{
		{Name: "server", Value: rawjson.Quote(l.Target.Name())},
		{Name: "qualifiedName", Value: qualified}, {Name: "denied", Value: denied}, {Name: "ask", Value: ask},
	}
	// A field without a value removes the server's own member of that name.
	if name == "" || slices.ContainsFunc(members[1:], func(own rawjson.Value) bool { return own != nil }) {
		return rawjson.AppendWith(dst, item, ours...)
	}
	dst = append(dst, item[:len(item)-1]...)
	at := len(dst)
	dst = rawjson.AppendWith(dst, nil, ours...)
	dst[at] = ',' // in place of the second object's opening brace
	return dst
}
