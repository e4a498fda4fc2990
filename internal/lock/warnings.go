package lock

import (
	"fmt"
	"maps"
	"slices"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/tooltext"
)

// RuleToolText is the rule of a Warning's finding.
const RuleToolText = "tool-text"

// Warning is a text of an entry that breaks a rule of package tooltext.
type Warning struct {
	Server, Kind, Name string // as in a Difference
	Match              tooltext.Match
}

// Subject identifies the warning among those of its server.
func (w Warning) Subject() string { return itemLabel(w.Kind, w.Name) + ": " + string(w.Match.Kind) }

// Message says what is wrong, and in which item.
func (w Warning) Message() string { return fmt.Sprintf("%s: %s", itemLabel(w.Kind, w.Name), w.Match) }

func itemLabel(kind, name string) string {
	if name == "" {
		return kind
	}
	return string(appendVisible([]byte(kind+" "), name))
}

// Warnings reads every text of the lock.
func (f *File) Warnings() (all []Warning) {
	for _, server := range slices.Sorted(maps.Keys(f.servers)) {
		all = append(all, warningsOf(server, f.servers[server])...)
	}
	return all
}

func warningsOf(server string, entry rawjson.Value) (all []Warning) {
	scanner := tooltext.NewScanner(toolNames(entry))
	scan := func(kind, name string, value rawjson.Value) {
		for _, match := range scanner.Scan(value) {
			all = append(all, Warning{server, kind, name, match})
		}
	}
	scan("instructions", "", rawjson.Get(entry, "instructions"))
	for _, l := range lists() {
		for name, item := range rawjson.Members(rawjson.Get(entry, l.member)) {
			scan(l.kind, rawjson.String(name), rawjson.Array([]rawjson.Value{name, item}))
		}
	}
	return all
}

func toolNames(entry rawjson.Value) (names []string) {
	for name := range rawjson.Members(rawjson.Get(entry, "tools")) {
		names = append(names, rawjson.String(name))
	}
	return names
}
