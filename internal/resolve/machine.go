package resolve

import (
	"cmp"
	"os"
	"runtime"
	"slices"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
	"mcpbus/internal/resolve/settings"
)

// WithAllHosts returns the resolution with the servers that the other hosts have for this user and this project.
// A name that several hosts use becomes HOST:NAME.
func (r *Resolution) WithAllHosts() *Resolution {
	all := *r.resolver
	all.problems = slices.Clone(r.Problems)
	var servers []*server
	for _, s := range r.servers {
		servers = append(servers, new(*s))
	}
	for _, host := range hosts.All() {
		servers = append(servers, all.hostServers(host)...)
	}
	owners, shared := map[string]hosts.Host{}, map[string]bool{}
	for _, s := range servers {
		// A name that merely looks qualified must not pass for another host's server.
		lookalike, _ := hosts.Cut(s.name)
		if owner, taken := owners[s.name]; taken && owner != s.owner() || lookalike != "" {
			shared[s.name] = true
		}
		owners[s.name] = s.owner()
	}
	for _, s := range servers {
		if shared[s.name] {
			s.name, s.unqualified = s.qualifiedName(), s.name
		}
	}
	sortServers(servers)
	return &Resolution{Gate: r.Gate, Records: r.records(servers), Problems: all.problems, resolver: &all, servers: servers}
}

// Covering returns r if it has all the names, and otherwise the resolution of all hosts.
func (r *Resolution) Covering(names []string) *Resolution {
	for _, name := range names {
		host, _ := hosts.Cut(name)
		if _, err := r.Named(name); err != nil || host != "" {
			return r.WithAllHosts()
		}
	}
	return r
}

// hostServers reads and decides on the servers of a host other than Claude Code, whose approvals and toggles play no part.
func (r *resolver) hostServers(host hosts.Host) (servers []*server) {
	userFiles := host.UserFiles(runtime.GOOS, r.places.Home, r.env.Get)
	for _, path := range host.ProjectFiles(r.places.WorkDir) {
		if !isAmong(path, userFiles) { // as it is in the home folder
			servers = append(servers, r.serversOfHost(host, Project, path)...)
		}
	}
	for _, path := range userFiles {
		servers = append(servers, r.serversOfHost(host, User, disk.Resolve(r.places.WorkDir, path))...)
	}
	apart := *r
	apart.disabled = nil
	apart.decide(servers)
	return servers
}

func isAmong(path string, others []string) bool {
	info, err := os.Stat(path)
	return err == nil && slices.ContainsFunc(others, func(other string) bool {
		otherInfo, err := os.Stat(other)
		return err == nil && os.SameFile(info, otherInfo)
	})
}

func (r *resolver) serversOfHost(host hosts.Host, scope Scope, path string) (servers []*server) {
	source, err := document.ReadFile(path)
	var file *hosts.File
	if err == nil {
		file, err = host.Parse(path, source)
	}
	if err != nil {
		if !document.IsMissing(err) {
			r.problems = append(r.problems, settings.Skipped(path, err))
		}
		return nil
	}
	definitions, problems := file.Servers()
	r.problems = append(r.problems, problems...)
	problem, fatal := entry.FirstFatal(problems)
	for _, definition := range definitions {
		s := r.foreignServer(definition, r.options)
		s.scope, s.needsApproval = scope, scope == Project
		if fatal {
			s.note([]entry.Problem{problem})
		}
		servers = append(servers, s)
	}
	return servers
}

// owner returns the host whose server s is.
func (s *server) owner() hosts.Host {
	if s.foreign != nil {
		return s.foreign.Host()
	}
	return cmp.Or(s.claimedHost, hosts.ClaudeCode)
}

// ownName returns the name that the host knows s by, and so the one that rules name.
func (s *server) ownName() string { return cmp.Or(s.unqualified, s.name) }

func (s *server) qualifiedName() string { return s.owner().ID() + ":" + s.ownName() }

// decisionName returns the name under which s is approved or rejected, which keeps each host's decisions apart.
func (s *server) decisionName() string {
	if s.owner() != hosts.ClaudeCode {
		return s.qualifiedName()
	}
	return s.ownName()
}
