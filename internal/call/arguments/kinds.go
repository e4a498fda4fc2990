package arguments

import (
	"strings"

	"mcpbus/internal/base/rawjson"
)

// kinds is a set of JSON types.
type kinds uint8

const (
	kindString kinds = 1 << iota
	kindInteger
	kindFraction
	kindBoolean
	kindArray
	kindObject
	kindNull

	kindNumber = kindInteger | kindFraction
	kindAny    = kindNull<<1 - 1
)

// kindNames has "number" before "integer", which it covers.
var kindNames = [...]struct {
	name string
	kinds
}{
	{"string", kindString}, {"number", kindNumber}, {"integer", kindInteger}, {"boolean", kindBoolean},
	{"array", kindArray}, {"object", kindObject}, {"null", kindNull},
}

// kindNamed also knows the names that generators take from their own languages. Any other allows anything.
func kindNamed(name string) kinds {
	switch strings.ToLower(name) {
	case "string", "str":
		return kindString
	case "number", "float", "double":
		return kindNumber
	case "integer", "int", "int32", "int64", "long":
		return kindInteger
	case "boolean", "bool":
		return kindBoolean
	case "array", "list":
		return kindArray
	case "object", "dict":
		return kindObject
	case "null":
		return kindNull
	}
	return kindAny
}

func kindOf(value rawjson.Value) kinds {
	switch value.Kind() {
	case '"':
		return kindString
	case 't', 'f':
		return kindBoolean
	case '[':
		return kindArray
	case '{':
		return kindObject
	case 'n':
		return kindNull
	}
	return kindNumber
}

func (k kinds) names() (names []string) {
	for _, known := range kindNames {
		if k&known.kinds == known.kinds {
			names, k = append(names, known.name), k&^known.kinds
		}
	}
	return names
}

func (k kinds) String() string { return "a JSON " + strings.Join(k.names(), " or ") }

func declaredKinds(keyword rawjson.Value) (declared kinds) {
	for name := range rawjson.Elements(keyword) {
		declared |= kindNamed(rawjson.Plain(name)) // YAML turns "null" into null
	}
	if declared == 0 {
		return kindNamed(rawjson.String(keyword))
	}
	return declared
}
