package plugin

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/bundle"
)

// Find returns the plugin that a word of the command line names: a folder, a bundle's path or URL, or an
// installed plugin's name or ID. It may be in any state.
func (h *Host) Find(word string) (*Plugin, error) {
	return h.alone(h.find(word, h.isPath(word), h.allInstalled))
}

// alone finishes a plugin that all of the options are for.
func (h *Host) alone(p *Plugin, err error) (*Plugin, error) {
	if err == nil {
		err = p.acceptAll(h.Options)
	}
	if err != nil {
		return nil, err
	}
	p.fillServers()
	return p, nil
}

func (h *Host) isPath(word string) bool {
	return strings.ContainsAny(word, `/\`) || word == "." || word == ".." || bundle.IsBundle(word) ||
		word != "" && hasComponents(filepath.Join(h.WorkDir, word))
}

func (h *Host) allInstalled() []*Plugin {
	all, _ := h.discover(nil)
	return all
}

// RemoveUnusedDownloads clears the cache of old downloads, but for those that the installed plugins use.
func (h *Host) RemoveUnusedDownloads() {
	h.allInstalled() // which uses them
	bundle.RemoveUnusedDownloads(h.Cache)
}

func (h *Host) find(word string, isPath bool, installed func() []*Plugin) (*Plugin, error) {
	if isPath {
		p, err := h.sideload(word)
		if err == nil && len(p.Dependencies) > 0 {
			h.discover([]*Plugin{p})
		}
		return p, err
	}
	var names []string
	var matches []*Plugin
	for _, p := range installed() {
		names = append(names, p.Name)
		if p.answersTo(word) {
			matches = append(matches, p)
		}
	}
	if slices.ContainsFunc(matches, (*Plugin).loads) {
		matches = slices.DeleteFunc(matches, func(p *Plugin) bool { return !p.loads() })
	}
	switch {
	case len(matches) == 0 && word != "" && disk.Exists(filepath.Join(h.WorkDir, word)):
		return h.sideload(word)
	case len(matches) == 0:
		return nil, fault.New(fault.Usage, "unknown_plugin", "no plugin named %q is installed, and there is no such folder", word).
			WithHint("'mcpbus plugin list' shows the installed ones").Suggest(word, names)
	case len(matches) > 1 && matches[0].ID != matches[1].ID:
		return nil, fault.New(fault.Usage, "unknown_plugin", "both %s and %s are named %q", matches[0].ID, matches[1].ID, word).WithHint("name it by its ID")
	}
	return matches[0], nil
}

// Refusal returns why a plugin that was asked for gives no servers at all, or nil.
func (p *Plugin) Refusal() error {
	refusal := func(kind fault.Kind, code string) *fault.Error {
		return fault.New(kind, code, "the plugin %s does not load: %s", p.ID, p.Reason)
	}
	switch {
	case p.State == Blocked:
		return refusal(fault.Blocked, "denied").WithHint("ask your administrator")
	case p.State == Disabled && p.Root != "":
		return refusal(fault.Blocked, "disabled").WithHint("to use it anyway, name its folder: %s", p.Root)
	case p.State == Disabled:
		return refusal(fault.Blocked, "disabled").WithHint("enable it in Claude Code")
	case p.State == Missing:
		return refusal(fault.BadFile, "plugin_missing").WithHint("install it again in Claude Code")
	}
	return nil
}

// reopened is a plugin that an origin named, which is read once for all of its records.
type reopened struct {
	plugin *Plugin
	byKey  map[string]definition
	own    []Option // those of the host that it takes
	err    error
}

func (h *Host) reopen(word string, isPath bool) *reopened {
	h.reopenedMu.Lock()
	defer h.reopenedMu.Unlock()
	if r := h.reopened[word]; r != nil {
		return r
	}
	if h.reopened == nil {
		h.reopened, h.reopenable = map[string]*reopened{}, sync.OnceValue(h.allInstalled)
	}
	r := &reopened{byKey: map[string]definition{}}
	if r.plugin, r.err = h.find(word, isPath, h.reopenable); r.err == nil {
		r.err = r.plugin.Refusal()
		for _, d := range slices.Backward(r.plugin.definitions) {
			r.byKey[d.key] = d
		}
		for _, given := range h.Options {
			if given, takes := meantFor(r.plugin, given); takes {
				r.own = append(r.own, given)
			}
		}
	}
	h.reopened[word] = r
	return r
}

// Reopen finds the server that an earlier stage printed. The host's own options outrank the origin's.
func (h *Host) Reopen(origin Origin) (Server, error) {
	word, isPath := origin.ID, strings.HasSuffix(origin.ID, "@"+inline)
	if isPath {
		word = origin.Root
	}
	r := h.reopen(word, isPath)
	if r.err != nil {
		return Server{}, r.err
	}
	p := *r.plugin // each record has its own options
	d, found := r.byKey[origin.Key]
	if !found {
		return Server{}, cmp.Or[error](p.Err, fault.New(fault.BadFile, "stale_record", "the plugin %s no longer has a server %q", p.ID, origin.Key).
			WithHint("run the first stage again"))
	}
	if err := p.acceptAgain(origin, r.own); err != nil {
		return Server{}, err
	}
	return p.server(d), nil
}

func (p *Plugin) acceptAgain(origin Origin, own []Option) error {
	options := slices.Clip(own)
	givenHere := func(key string) bool { return slices.ContainsFunc(own, func(o Option) bool { return o.Key == key }) }
	for _, key := range origin.Withheld {
		if !givenHere(key) {
			return fault.New(fault.BadFile, "secret_withheld", "the option %q of %s is a secret, so the value that --set gave it did not cross the pipe", key, p.Name).
				WithHint("put it in a variable and give --set-env %s=VAR", key)
		}
	}
	lookup := p.host.LookupEnv
	if lookup == nil {
		lookup = os.LookupEnv
	}
	for _, given := range origin.Options {
		if givenHere(given.Key) {
			continue
		}
		given, err := given.Read(lookup)
		if err != nil {
			return err
		}
		options = append(options, given)
	}
	return p.acceptAll(options)
}
