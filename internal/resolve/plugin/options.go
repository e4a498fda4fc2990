package plugin

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/entry"
)

// Options returns what the plugin, its channels and its bundles declare.
func (p *Plugin) Options() []entry.Option {
	all := slices.Clone(p.options)
	for _, server := range slices.Sorted(maps.Keys(p.channels)) {
		all = append(all, p.channels[server]...)
	}
	for _, b := range p.Bundles {
		all = append(all, b.Manifest.Options...)
	}
	return all
}

func (p *Plugin) optionKeys() (keys []string) {
	for _, d := range p.Options() {
		keys = append(keys, d.Key)
	}
	return keys
}

// takes reports whether the plugin declares an option or refers to it.
func (p *Plugin) takes(key string) bool {
	return slices.Contains(p.optionKeys(), key) || slices.ContainsFunc(p.definitions, func(d definition) bool {
		return slices.Contains(entry.OptionKeys(string(d.node.Raw())), key)
	})
}

// meantFor returns an option by its bare key, if it could be for the plugin.
func meantFor(p *Plugin, given Option) (Option, bool) {
	if name, key, named := strings.Cut(given.Key, ":"); named && p.answersTo(name) {
		given.Key = key
	}
	return given, p.takes(given.Key)
}

func (p *Plugin) answersTo(name string) bool {
	return name == p.ID || name == p.Name || name == p.listedAs
}

func (p *Plugin) accept(given Option) error {
	for _, d := range p.Options() {
		if d.Key == given.Key {
			if err := d.Accept(given.Value); err != nil {
				return err
			}
		}
	}
	p.given = append(p.given, given)
	return nil
}

// distribute gives each option to the one plugin that takes it, preferring one that was named by its
// path. A value meant for one plugin must not reach another that happens to use the same key.
func distribute(options []Option, all []*Plugin) error {
	for _, given := range options {
		takers := slices.DeleteFunc(slices.Clone(all), func(p *Plugin) bool {
			_, takes := meantFor(p, given)
			return !takes || p.State != Enabled
		})
		if len(takers) == 0 {
			continue
		}
		if len(takers) > 1 && (takers[0].Marketplace != inline || takers[1].Marketplace == inline) {
			return fault.New(fault.Usage, "bad_option", "the plugins %q and %q both take the option %q", takers[0].Name, takers[1].Name, given.Key).
				WithHint("say which is meant, as in %s:%s=…", takers[0].Name, given.Key)
		}
		given, _ = meantFor(takers[0], given)
		if err := takers[0].accept(given); err != nil {
			return err
		}
	}
	return nil
}

// acceptAll gives every option to a plugin that was named alone, and refuses one that it doesn't take.
func (p *Plugin) acceptAll(options []Option) error {
	for _, given := range options {
		given, takes := meantFor(p, given)
		if !takes && (p.State != Enabled || p.Err != nil || len(p.Downloads) > len(p.Bundles)) {
			continue // what it takes is not known
		}
		if !takes {
			return fault.New(fault.Usage, "bad_option", "%s has no option %q", p.Name, given.Key).
				WithHint("'mcpbus plugin list %s' shows its options", p.Root).Suggest(given.Key, p.optionKeys())
		}
		if err := p.accept(given); err != nil {
			return err
		}
	}
	return nil
}

// Advice returns the problems that take a search of the plugin's files to find: options that nothing
// uses, and channels without a server.
func (p *Plugin) Advice() (problems []entry.Problem) {
	unused := func(declarations document.Node, used func(key string) bool) {
		for _, member := range declarations.Members() {
			if !used(member.Name()) {
				problems = append(problems, entry.Problem{
					Rule: RuleUnused, Position: member.Key.Position(), Subject: member.Name(),
					Message: fmt.Sprintf("nothing uses the option %q", member.Name()),
					Fix:     fmt.Sprintf("refer to it as ${user_config.%s}, or remove it", member.Name()),
				})
			}
		}
	}
	for _, b := range p.Bundles {
		root := b.Manifest.Document.Root()
		keys := keySet(string(root.Get("server").Raw()))
		unused(root.Get("user_config"), func(key string) bool { return keys[key] })
	}
	if len(p.options)+len(p.channels) == 0 || p.Root == "" || len(p.Downloads) > 0 {
		return problems
	}
	used := p.usedOptions()
	unused(p.manifest.Get("userConfig"), used)
	for _, channel := range p.manifest.Get("channels").Elements() {
		unused(channel.Get("userConfig"), used)
		server := channel.Get("server")
		if server.Text() != "" && !slices.ContainsFunc(p.definitions, func(d definition) bool { return d.key == server.Text() }) {
			problems = append(problems, entry.Problem{
				Rule: RuleChannel, Position: server.Position(), Subject: server.Text(), Fix: "give it the key of one of the plugin's MCP servers",
				Message: fmt.Sprintf("the channel's server %q is not one of the plugin's", server.Text()),
			})
		}
	}
	return problems
}

func keySet(text string) map[string]bool {
	keys := map[string]bool{}
	for _, key := range entry.OptionKeys(text) {
		keys[key] = true
	}
	return keys
}

// usedOptions looks beyond the servers, since skills and hooks use options too. A hook is given
// every option in its environment and may read any, so a plugin with hooks is taken to use all.
func (p *Plugin) usedOptions() func(key string) bool {
	const mostFiles, mostBytes = 5000, 1 << 20
	unknown := p.manifest.Get("hooks").Exists() || disk.Exists(filepath.Join(p.Root, "hooks"))
	keys := keySet(string(p.manifest.Raw()))
	for _, doc := range p.Documents {
		maps.Copy(keys, keySet(string(doc.Source)))
	}
	files := 0
	_ = filepath.WalkDir(p.Root, func(path string, file fs.DirEntry, err error) error {
		files++
		switch unknown = unknown || files > mostFiles; {
		case unknown:
			return fs.SkipAll
		case err != nil:
		case file.IsDir() && (file.Name() == ".git" || file.Name() == "node_modules"):
			return fs.SkipDir
		case file.Type().IsRegular() && (filepath.Ext(path) == ".md" || filepath.Ext(path) == ".json"):
			if info, err := file.Info(); err == nil && info.Size() <= mostBytes {
				text, _ := os.ReadFile(path)
				maps.Copy(keys, keySet(string(text)))
			}
		}
		return nil
	})
	return func(key string) bool { return unknown || keys[key] }
}
