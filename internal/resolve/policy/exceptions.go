package policy

import (
	"slices"
	"time"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/glob"
)

// Exception excuses some findings of one rule of config check.
type Exception struct {
	Rule, Reason string
	Label        string    // such as exceptions[0]
	Expires      time.Time // the last day on which it holds, in UTC; zero for none
	Position     document.Position

	files  []glob.Pattern // nil for any
	server glob.Pattern   // nil for any
	used   bool
}

// Expired reports whether its last day has passed.
func (e Exception) Expired(now time.Time) bool {
	return !e.Expires.IsZero() && !now.Before(e.Expires.AddDate(0, 0, 1))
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

// Use returns the reason of the first that excuses a finding, and notes that it was needed.
func (x *Exceptions) Use(rule, file, server string) (reason string, excused bool) {
	if len(x.all) == 0 {
		return "", false
	}
	at := x.index.First([]string{rule, file, server}, func(i int) bool { return x.all[i].covers(rule, file, server) })
	if at < 0 {
		return "", false
	}
	x.all[at].used = true
	return x.all[at].Reason, true
}

// Unused returns those that no finding has needed.
func (x *Exceptions) Unused() []Exception {
	return slices.DeleteFunc(slices.Clone(x.all), func(e Exception) bool { return e.used })
}
