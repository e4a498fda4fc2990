package plugin

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
)

func (f *filler) declaration(key string) (entry.Option, bool) {
	d, declared := f.declared[key]
	if !declared {
		d, declared = f.plugin.declared[key]
	}
	d.Key = key
	return d, declared
}

// value returns an option's value, or false if the lack of one drops the server.
func (f *filler) value(key string) (entry.OptionValue, bool) {
	if value, seen := f.values[key]; seen {
		return value, value.List || value.Items != nil
	}
	d, declared := f.declaration(key)
	value, set := f.lookUp(d)
	switch {
	case !set && !declared:
		f.reportUndeclared(key)
	case d.Required && (!set || f.bundle != nil && value.Blank()):
		value, f.unset = entry.OptionValue{}, append(f.unset, key)
	case !set && d.Multiple:
		value = entry.OptionValue{List: true}
	case !set:
		value = entry.OptionValue{Items: []string{""}}
	}
	f.values[key] = value
	return f.value(key)
}

// lookUp asks the command line, then the settings of the server, then those of the plugin, then the default.
func (f *filler) lookUp(d entry.Option) (entry.OptionValue, bool) {
	p := f.plugin
	value, given := d.Pick(p.given)
	set := given
	if _, isChannel := p.channels[f.server.Key]; !set && (isChannel || f.bundle != nil) {
		value, set = entry.OptionFromJSON(p.host.configured(p.ID, "mcpServers", f.server.Key, d.Key))
	}
	if !set {
		value, set = entry.OptionFromJSON(p.host.configured(p.ID, "options", d.Key))
	}
	if !set {
		value, set = entry.OptionFromJSON(d.Default)
		if !set {
			return entry.OptionValue{}, false
		}
		for i, item := range value.Items {
			value.Items[i] = entry.ReplacePlaceholders(item, f.variable)
		}
	}
	// A bundle starts in a folder of its own, where a path that the user typed would mean something else.
	if given && f.bundle != nil && (d.Type == "directory" || d.Type == "file") {
		for i, item := range value.Items {
			if item != "" && !filepath.IsAbs(item) {
				value.Items[i] = filepath.Join(p.host.WorkDir, item)
			}
		}
	}
	value.List = value.List || d.Multiple
	value.Secret = value.Secret || d.Sensitive || secret.NameIsSecret(d.Key) && cmp.Or(d.Type, "string") == "string" ||
		slices.ContainsFunc(value.Items, func(item string) bool { return secret.Find(item) != nil })
	if value.Secret {
		f.server.Secrets = append(f.server.Secrets, slices.DeleteFunc(slices.Clone(value.Items), func(item string) bool { return item == "" })...)
	}
	if given {
		f.recordGiven(d.Key, value)
	}
	return value, true
}

// recordGiven puts in the origin what a later stage needs to come to the same value.
func (f *filler) recordGiven(key string, value entry.OptionValue) {
	origin := &f.server.Origin
	given := slices.DeleteFunc(slices.Clone(f.plugin.given), func(g Option) bool { return g.Key != key })
	given = given[len(given)-len(value.Items):]
	if value.Secret && slices.ContainsFunc(given, func(g Option) bool { return g.FromEnv == "" }) {
		origin.Withheld = append(origin.Withheld, key)
		return
	}
	for i, g := range given {
		g.Value = ""
		if g.FromEnv == "" {
			g.Value = value.Items[i]
		}
		origin.Options = append(origin.Options, g)
	}
}

func (f *filler) reportUndeclared(key string) {
	if name, _, ok := strings.Cut(key, ":-"); ok {
		f.report(RuleUndeclared, true, entry.OptionPrefix+name, fmt.Sprintf("%s gives ${user_config.%s} a default with :-, which options don't take", f.field, name),
			`put it in the option's "default"`)
		return
	}
	fix := "declare it in the manifest"
	const mostCompared = 100 // each undeclared key is compared with each declared one
	if len(f.declared)+len(f.plugin.declared) <= mostCompared {
		known := slices.Concat(slices.Sorted(maps.Keys(f.declared)), slices.Sorted(maps.Keys(f.plugin.declared)))
		if nearest := fault.Nearest(key, known); nearest != "" {
			fix = fmt.Sprintf("did you mean %q?", nearest)
		}
	}
	f.report(RuleUndeclared, true, entry.OptionPrefix+key, fmt.Sprintf("%s uses ${user_config.%s}, which is not declared", f.field, key), fix)
}
