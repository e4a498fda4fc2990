package fuzz

import (
	"testing"

	"mcpbus/internal/base/rawjson"
)

func TestUncaught(t *testing.T) {
	args := rawjson.Value(`{"key":"Two Words","text":"12"}`)
	for message, want := range map[string]bool{
		"Error executing tool get: 'title'":                                    true,
		"Error executing tool get: 'two words'":                                true,
		"Error executing tool get: 0":                                          true,
		"Error executing tool get: ":                                           true,
		"Error calling tool 'get'":                                             true,
		"Error calling tool 'get': float division by zero":                     true,
		"Error executing tool get: invalid literal for int() with base 10: ''": true,
		"Error executing tool get: 'x' is not a valid Colour":                  true,
		"Error executing tool get: NOT NULL constraint failed: notes.title":    true,
		"Lookup failed: 'NoneType' object has no attribute 'lower'":            true,
		"Cannot read properties of undefined (reading 'length')":               true,
		"Error: Invalid time value":                                            true,
		"Invalid count value: -1":                                              true,
		"toFixed() digits argument must be between 0 and 100":                  true,
		`Unexpected token 's', "sample" is not valid JSON`:                     true,

		"":   false,
		"12": false,
		"Error executing tool get: 'no such note'":                                            false,
		"Error executing tool get: Cannot divide by zero":                                     false,
		"Error executing tool get: 'x' is not a valid date":                                   false,
		"Error executing tool get: bad date: Invalid isoformat string: 'x'":                   false,
		"Error executing tool get: 1 validation error for getArguments\nn\n  Field required":  false,
		"MCP error -32602: Input validation error: Invalid arguments for tool get: undefined": false,
		"Invalid URL: sample": false,
		"Division by zero":    false,
		"ENOENT: no such file or directory, open 'sample'": false,
	} {
		if got := uncaught(message, args); (got != "") != want {
			t.Errorf("uncaught(%q) = %q", message, got)
		}
	}
}
