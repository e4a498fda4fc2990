// Package catalog presents what servers list, and finds and checks a tool before it is called.
package catalog

import (
	"bytes"

	"mcpbus/internal/bulk"
	"mcpbus/internal/conn"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve"
)

// Listing is one server's items of one kind.
type Listing struct {
	Target *resolve.Target
	Kind   conn.Catalog
	Items  []rawjson.Value
}

// ourFields are the members that we add to an item. A server can't speak in them.
var ourFields = [...]string{"server", "qualifiedName", "denied", "ask"}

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
	name, clashes := "", false
	for key, value := range rawjson.Members(item) {
		switch string(rawjson.Text(key)) {
		case "name":
			name = rawjson.String(value)
		case ourFields[0], ourFields[1], ourFields[2], ourFields[3]:
			clashes = true
		}
	}
	fields := [len(ourFields)]rawjson.Field{{Name: ourFields[0], Value: rawjson.Quote(l.Target.Name())}, {Name: ourFields[1]}, {Name: ourFields[2]}, {Name: ourFields[3]}}
	if l.Kind.Key == "name" {
		fields[1].Value = rawjson.Quote(resolve.QualifiedName(l.Target.Name(), name))
	}
	if l.Kind.Method == conn.Tools.Method {
		if rule := l.Target.ToolDenial(name); rule != "" {
			fields[2].Value = rawjson.Quote(rule)
		} else if rule := l.Target.ToolAsk(name); rule != "" {
			fields[3].Value = rawjson.Quote(rule)
		}
	}
	if clashes || name == "" {
		return rawjson.AppendWith(dst, item, fields[:]...)
	}
	// The usual item needs no second pass: the fields go before its closing brace.
	dst = append(dst, item[:len(item)-1]...)
	for _, field := range fields {
		if len(field.Value) > 0 {
			dst = append(append(rawjson.AppendQuote(append(dst, ','), field.Name), ':'), field.Value...)
		}
	}
	return append(dst, '}')
}
