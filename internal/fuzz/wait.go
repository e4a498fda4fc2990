package fuzz

import (
	"strconv"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
)

// isWait reports whether a member's name says how long a call is to take.
func isWait(name string) bool {
	return nameHas(name, "duration", "delay", "sleep", "wait", "second", "sec", "ms", "milli", "millisecond", "time", "timeout", "interval")
}

// asksToWait reports whether the arguments, or their defaults, tell the tool to take its time. That is no hang.
func asksToWait(tool *call.Tool, args rawjson.Value) bool {
	for quoted, schema := range rawjson.Members(rawjson.Get(tool.Schema, "properties")) {
		name := rawjson.String(quoted)
		value := rawjson.Get(args, name)
		if value == nil && !nameHas(name, "timeout") {
			value = rawjson.Get(schema, "default")
		}
		if number, _ := strconv.ParseFloat(string(value), 64); number > 1 && isWait(name) {
			return true
		}
	}
	return false
}

// withoutWaits returns the arguments with the shortest waits that the schema allows.
func (g *generator) withoutWaits(args rawjson.Value) rawjson.Value {
	for _, form := range g.root.Forms() {
		for _, member := range form.Members {
			if !isWait(member.Name) {
				continue
			}
			shortest := -1.0
			for _, value := range g.edges(slotOf(member)) {
				if number, err := strconv.ParseFloat(string(value), 64); err == nil && number >= 0 && (shortest < 0 || number < shortest) {
					shortest, args = number, rawjson.With(args, rawjson.Field{Name: member.Name, Value: value})
				}
			}
		}
	}
	return args
}
