package lock

import (
	"path/filepath"
	"slices"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

// Coverage is what else there is to know about the servers of a lock, which a team shares.
type Coverage struct {
	Personal []string               // active, but left out as the user's and not the project's
	Gone     func(name string) bool // reports whether a server is no longer configured
}

// Cover turns the active servers into those that count when none is named. It drops the personal ones, and adds,
// with the gate's refusal, those that count and can't be asked.
func (f *File) Cover(covered *resolve.Coverage, resolution *resolve.Resolution, checking bool) (Coverage, error) {
	if skipped, found := entry.FirstFatal(slices.DeleteFunc(slices.Clone(resolution.Problems), func(p entry.Problem) bool {
		return filepath.Base(p.Position.File) != ".mcp.json"
	})); found {
		return Coverage{}, fault.New(fault.BadFile, "invalid_file", "%s was skipped, so it is not known which servers there are", skipped.Position.File).
			WithHint("%s, or name the servers", skipped.Fix)
	}
	shared := map[string]bool{}
	for _, record := range resolution.Records {
		if record.Scope == resolve.Project {
			shared[record.Name] = true
		}
	}
	c := Coverage{Gone: func(name string) bool { _, err := resolution.Named(name); return err != nil }}
	var refused, pending []resolve.Record
	asked := 0
	for _, record := range resolution.Winners() {
		own := record.Scope == resolve.Local || record.Scope == resolve.User
		switch {
		case record.State == resolve.Active && own && len(shared) > 0 && !shared[record.Name] && !f.Has(record.Name):
			c.Personal = append(c.Personal, record.Name)
		case record.State == resolve.Active:
			asked++
		case checking && (f.Has(record.Name) || record.State == resolve.Pending): // what can't be asked passes no check
			refused = append(refused, record)
		case record.State == resolve.Pending:
			pending = append(pending, record)
		}
	}
	if asked == 0 { // there is nothing to write either
		refused = append(refused, pending...)
	}
	covered.Servers = slices.DeleteFunc(covered.Servers, func(server resolve.Candidate) bool { return slices.Contains(c.Personal, server.Record.Name) })
	for _, record := range refused {
		_, refusal := resolution.Admit(record.Name)
		covered.Servers = append(covered.Servers, resolve.Candidate{Record: record, Err: refusal})
	}
	return c, nil
}
