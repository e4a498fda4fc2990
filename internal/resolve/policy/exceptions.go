package policy

import (
	"slices"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/glob"
)

// Exception excuses some findings of one rule of config check.
type Exception struct {
	Rule     string
	Position document.Position

	files  []glob.Pattern // nil for any
	server glob.Pattern   // nil for any
}

func (e Exception) covers(rule, file, server string) bool {
	return rule == e.Rule && (e.server == nil || e.server.Matches(server)) &&
		(e.files == nil || slices.ContainsFunc(e.files, func(g glob.Pattern) bool { return g.Matches(file) }))
}

// Exceptions are those of every policy file. The zero value has none.
type Exceptions struct {
	all   []Exception
	index glob.Index
}

// Add takes one more.
func (x *Exceptions) Add(e Exception) {
	literals := append(e.server.Literals(), glob.Whole(e.Rule))
	if e.files == nil {
		x.index.Add(len(x.all), literals...)
	}
	for _, file := range e.files {
		x.index.Add(len(x.all), append(file.Literals(), literals...)...)
	}
	x.all = append(x.all, e)
}

// Cover reports whether any of them excuses a finding.
func (x *Exceptions) Cover(rule, file, server string) bool {
	return len(x.all) > 0 && x.index.First([]string{rule, file, server}, func(i int) bool { return x.all[i].covers(rule, file, server) }) >= 0
}
