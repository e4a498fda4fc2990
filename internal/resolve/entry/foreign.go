package entry

import (
	"fmt"
	"strings"

	"mcpbus/internal/base/document"
)

// Expanded returns the expansion of an entry that was filled in by another host's rules. shown is filled
// with a mask in the place of each of the secrets.
func Expanded(filled, shown Entry, secrets []string, unset []Use) Expansion {
	return Expansion{Entry: filled, Unset: unset, secrets: secrets, shown: &shown}
}

// UnknownKey returns the warning for a key of another host's entry that is not among the known ones, unless it is only a note.
func UnknownKey(member document.Member, host string, known ...string) []Problem {
	if isNote(member.Name()) {
		return nil
	}
	return []Problem{{Rule: RuleIgnoredKey, Position: member.Key.Position(), Subject: member.Name(), Fix: suggestKey(member.Name(), known...),
		Message: fmt.Sprintf("%q is not a key that %s reads here, as far as mcpbus knows", member.Name(), host)}}
}

// TypeOfURL returns the transport that a URL with no stated type most likely speaks.
func TypeOfURL(url string) string {
	address, _, _ := strings.Cut(strings.ToLower(url), "?")
	switch {
	case strings.HasPrefix(address, "ws://"), strings.HasPrefix(address, "wss://"):
		return WS
	case strings.HasSuffix(strings.TrimRight(address, "/"), "/sse"):
		return SSE
	}
	return HTTP
}

// IsNote reports whether a key is one that people use to describe an entry.
func IsNote(key string) bool { return isNote(key) }
