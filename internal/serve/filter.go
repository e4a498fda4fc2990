package serve

import (
	"fmt"
	"path"
	"slices"

	"mcpbus/internal/base/fault"
)

// Filter picks tools by globs, which may match a tool's qualified name, the part after its server's, or its own.
// Deny wins. With no Allow, every tool is allowed.
type Filter struct{ Allow, Deny []string }

// Check refuses a glob that is malformed, and so would match nothing.
func (f Filter) Check() error {
	for _, glob := range slices.Concat(f.Allow, f.Deny) {
		if _, err := path.Match(glob, ""); err != nil || glob == "" {
			return fault.New(fault.Usage, "usage", "%q is not a valid glob", glob).WithHint("write it like 'mcp__files__read_*'; ?, * and [a-z] are wildcards")
		}
	}
	return nil
}

func matches(glob string, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool {
		matched, _ := path.Match(glob, name)
		return matched
	})
}

// namesOf returns the names of a tool that a glob may match. The first is the one that the host sees.
func (m *member) namesOf(it *item) []string {
	return []string{it.offered, it.offered[len(m.prefix):], it.own}
}

func (f Filter) permit(names ...string) error {
	covers := func(glob string) bool { return matches(glob, names...) }
	var why string
	if i := slices.IndexFunc(f.Deny, covers); i >= 0 {
		why = fmt.Sprintf("it matches --deny-tool %q", f.Deny[i])
	} else if len(f.Allow) > 0 && !slices.ContainsFunc(f.Allow, covers) {
		why = "it matches no --allow-tool"
	} else {
		return nil
	}
	return fault.New(fault.Blocked, "tool_denied", "tool %q is denied: %s", names[0], why).WithOutcome(fault.NotSent)
}

// noteIdlePatterns warns of each glob that matches no tool, since a mistyped --deny-tool denies nothing.
func (g *gateway) noteIdlePatterns(all survey) {
	for _, glob := range slices.Concat(g.Filter.Allow, g.Filter.Deny) {
		used := matches(glob, listBridge, readBridge) || slices.ContainsFunc(all, func(one surveyed) bool {
			return slices.ContainsFunc(one.items, func(it *item) bool { return matches(glob, one.namesOf(it)...) })
		})
		if !used {
			g.noteOnce(fmt.Sprintf("warning: %q matches no tool; they are named like mcp__server__tool", glob))
		}
	}
}
