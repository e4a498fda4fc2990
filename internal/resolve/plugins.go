package resolve

import (
	"slices"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/plugin"
	"mcpbus/internal/resolve/settings"
)

// PluginHost returns what finds and loads plugins, with the options of --set and --set-env.
func (g *Gate) PluginHost() *plugin.Host {
	host := &plugin.Host{
		Home: g.places.Home, ConfigDir: g.places.ConfigDir, WorkDir: g.places.WorkDir, Project: g.places.Project,
		Trusted: g.state.Trusted(), Settings: g.files, Options: g.options, LookupEnv: g.env.Lookup, Cache: g.in.Dirs.Cache,
	}
	if dir := g.env.Get("CLAUDE_CODE_PLUGIN_CACHE_DIR"); dir != "" {
		host.PluginsDir = disk.Resolve(g.places.WorkDir, dir)
	}
	return host
}

// pluginServers loads the plugins and returns their servers, in the host's order.
func (r *resolver) pluginServers(dirs []string, installed bool) ([]*server, error) {
	if !installed && len(dirs) == 0 {
		return nil, nil
	}
	all, problems, err := r.plugins().Load(dirs)
	if err != nil {
		return nil, err
	}
	if installed {
		r.problems = append(r.problems, problems...)
	} else {
		all = slices.DeleteFunc(all, func(p *plugin.Plugin) bool { return !p.Sideloaded() })
	}
	var servers []*server
	for _, p := range all {
		r.problems = append(r.problems, p.Problems...)
		if p.State == plugin.Missing || p.State == plugin.Blocked {
			r.problems = append(r.problems, entry.Problem{Message: "the plugin " + p.ID + " does not load: " + p.Reason})
		}
		servers = append(servers, r.serversOfPlugin(p)...)
	}
	return servers, nil
}

func (g *Gate) serversOfPlugin(p *plugin.Plugin) []*server {
	servers := make([]*server, len(p.Servers))
	for i, provided := range p.Servers {
		servers[i] = g.pluginServer(provided)
		servers[i].needsApproval = p.NeedsApproval
	}
	return servers
}

func (g *Gate) pluginServer(provided plugin.Server) *server {
	s := &server{
		name: provided.Name, scope: Dynamic, plugin: provided.Origin.ID, position: provided.Node.Position(),
		origin:  Origin{File: provided.File, Key: provided.Key, Plugin: &provided.Origin},
		written: provided.Written, secrets: provided.Secrets, dir: provided.Dir, injected: settings.ParseEnv(provided.Env), prepare: provided.Prepare,
	}
	if s.position.File != provided.File {
		s.position = document.Position{File: provided.File}
	}
	switch {
	case provided.Invalid != "":
		s.fixed = decision{state: Invalid, reason: provided.Invalid}
	case provided.Pending != "":
		s.fixed = decision{state: Pending, reason: provided.Pending, hint: "run: mcpbus plugin expand --fetch " + phrase.ShellWord(provided.Origin.Root)}
	}
	for _, problem := range provided.Problems {
		if text := problem.String(); text != provided.Invalid {
			s.warnings = append(s.warnings, text)
		}
	}
	s.expansion.Entry = provided.Entry
	if !provided.Literal {
		g.expand(s, provided.Entry, provided.Node)
	}
	return s
}

// PluginRecords returns the records of one plugin's servers, as if no other server were configured.
func (g *Gate) PluginRecords(p *plugin.Plugin) ([]Record, error) {
	r, err := g.newResolver()
	if err != nil {
		return nil, err
	}
	servers := g.serversOfPlugin(p)
	r.decide(servers)
	sortServers(servers)
	return g.records(servers), nil
}

// Dropped fails if a plugin, whose records those are, has lost a server or a part that may have held one.
func Dropped(p *plugin.Plugin, records []Record) error {
	dropped := 0
	for _, r := range records {
		if r.State == Invalid || r.State == Denied {
			dropped++
		}
	}
	if dropped > 0 {
		return fault.New(fault.Negative, "server_dropped", "%s: %d of %d servers had to be dropped", p.Name, dropped, len(records))
	}
	if _, found := entry.FirstFatal(p.Problems); found {
		return fault.New(fault.Negative, "server_dropped", "%s: a part of the plugin had to be skipped", p.Name)
	}
	return nil
}
