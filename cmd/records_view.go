package cmd

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

// recordsView is how an array of server records looks to people.
func recordsView() format.View {
	return format.View{
		Columns: []format.Column{
			column("NAME", "name"),
			column("SCOPE", "scope"),
			column("STATE", "state"),
			{Heading: "SERVER", Path: []string{"config"}, Cell: func(config rawjson.Value) string {
				var e entry.Entry
				_ = rawjson.Unmarshal(config, &e) // a filter may have changed it, and then the cell stays empty
				return endpointText(e)
			}},
			column("SOURCE", "source"),
			{Heading: "REASON", Cell: reasonCell},
		},
		Text: described(describeRecord),
	}
}

// reasonCell puts the warnings of a pending server first, where a narrow table won't cut them off.
func reasonCell(record rawjson.Value) string {
	reason := rawjson.GetString(record, "reason")
	if rawjson.GetString(record, "state") == string(resolve.Pending) && rawjson.Element(rawjson.Get(record, "warnings"), 0) != nil {
		return "warning: see -o text before approving; " + reason
	}
	return reason
}

func describeRecord(text *describer, r resolve.Record) {
	text.heading("%s: %s (%s)", visibleWord(r.Name), r.State, r.Scope)
	text.lines("reason", r.Reason)
	if r.HostState != "" {
		text.lines("host", fmt.Sprintf("%s in Claude Code: %s", r.HostState, r.HostReason))
	}
	text.lines("source", r.Place())
	text.lines(visible(r.Config.Type), endpointText(r.Config))
	for _, name := range slices.Sorted(maps.Keys(r.Config.Env)) {
		text.lines("env", name+"="+visibleWord(r.Config.Env[name]))
	}
	for _, name := range slices.Sorted(maps.Keys(r.Config.Headers)) {
		text.lines("header", name+": "+r.Config.Headers[name])
	}
	text.lines("package", r.Package)
	text.lines("helper", r.Config.HeadersHelper)
	text.lines("warning", r.Warnings...)
}

// endpointText returns a server's URL, or its command with each argument told apart.
func endpointText(e entry.Entry) string {
	if e.Command == "" {
		return e.URL
	}
	words := e.Argv()
	for i := range words {
		words[i] = visibleWord(words[i])
	}
	return strings.Join(words, " ")
}

func (a *app) printRecord(record resolve.Record) error {
	view := recordsView()
	view.Text = func(w io.Writer, value rawjson.Value) error {
		return described(describeRecord)(w, rawjson.Array([]rawjson.Value{value}))
	}
	return a.print(record, view)
}

// printNamed prints every record of the names.
func (a *app) printNamed(resolution *resolve.Resolution, names []string) error {
	var records []resolve.Record
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		named, err := resolution.Named(name)
		if err != nil {
			return err
		}
		records = append(records, named...)
	}
	return a.print(records, recordsView())
}
