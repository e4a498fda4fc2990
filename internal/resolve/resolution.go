package resolve

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
	"mcpbus/internal/resolve/plugin"
	"mcpbus/internal/resolve/settings"
)

// Resolution is every server that is configured, and what became of it. It is safe for concurrent use.
type Resolution struct {
	*Gate
	Records []Record // sorted by name, the winner first
	// Problems are those of the files of servers. A Fatal one made a file be skipped.
	Problems []entry.Problem

	resolver *resolver
	servers  []*server // in the order of Records
}

// resolver is a Gate with what decides on configured servers.
type resolver struct {
	*Gate
	hostApprovals *settings.Approvals
	decisions     decisions
	disabled      map[string]document.Node
	problems      []entry.Problem
	plugins       func() *plugin.Host

	live    map[hosts.Host]map[string][]*server // what would be resolved without --config, once a piped record asks
	origins map[string]originFile
}

func (g *Gate) newResolver() (r *resolver, err error) {
	if g.stateErr != nil {
		return nil, g.stateErr
	}
	r = &resolver{Gate: g, hostApprovals: settings.NewApprovals(g.places, g.files, g.state), disabled: g.state.Disabled(), origins: map[string]originFile{}}
	r.live = map[hosts.Host]map[string][]*server{}
	r.plugins = sync.OnceValue(g.PluginHost)
	r.decisions, err = readDecisions(g.in.Dirs.Data, g.places.Project)
	return r, err
}

// Resolve reads the servers and decides on each.
func (g *Gate) Resolve() (*Resolution, error) {
	r, err := g.newResolver()
	if err != nil {
		return nil, err
	}
	var servers []*server
	if len(g.in.Configs) > 0 {
		servers, err = r.namedServers()
	} else {
		servers = r.configured()
	}
	if err != nil {
		return nil, err
	}
	if servers, err = r.withAdditions(servers); err != nil {
		return nil, err
	}
	r.decide(servers)
	sortServers(servers)
	return &Resolution{Gate: g, Records: g.records(servers), Problems: r.problems, resolver: r, servers: servers}, nil
}

// sortServers orders by name, and within a name puts the winner first.
func sortServers(servers []*server) {
	order := func(s *server) int {
		if s.ours.holdsName || s.ours.state == Active {
			return -1
		}
		return slices.Index([]State{Pending, Rejected, Denied, Disabled, Duplicate, Invalid, Shadowed}, s.ours.state)
	}
	slices.SortStableFunc(servers, func(a, b *server) int {
		if byName := strings.Compare(a.name, b.name); byName != 0 {
			return byName
		}
		return cmp.Compare(order(a), order(b))
	})
}

func (g *Gate) records(servers []*server) []Record {
	records := make([]Record, len(servers))
	for i, s := range servers {
		records[i] = g.record(s)
	}
	return records
}

// span returns the indexes of the servers with a name.
func (r *Resolution) span(name string) (start, end int, err error) {
	start, found := slices.BinarySearchFunc(r.servers, name, func(s *server, name string) int { return strings.Compare(s.name, name) })
	if !found {
		// HOST:NAME also finds a name that no other host has.
		if host, bare := hosts.Cut(name); host != "" {
			start, end, err = r.span(bare)
			if err == nil && r.servers[start].owner() == host {
				return start, end, nil
			}
		}
		return 0, 0, r.unknown(name)
	}
	for end = start; end < len(r.servers) && r.servers[end].name == name; {
		end++
	}
	return start, end, nil
}

// Named returns the records of a name, the winner first.
func (r *Resolution) Named(name string) ([]Record, error) {
	start, end, err := r.span(name)
	return r.Records[start:end:end], err
}

// Winners returns the first record of each name, whatever its state.
func (r *Resolution) Winners() []Record {
	return slices.CompactFunc(slices.Clone(r.Records), func(a, b Record) bool { return a.Name == b.Name })
}

// Names returns each server's name once.
func (r *Resolution) Names() []string {
	names := make([]string, len(r.servers))
	for i, s := range r.servers {
		names[i] = s.name
	}
	return slices.Compact(names)
}

// Admit returns the server with that name, if it may be connected to.
func (r *Resolution) Admit(name string) (*Target, error) {
	at, _, err := r.span(name)
	if err != nil {
		return nil, err
	}
	return r.admit(r.servers[at], r.Records[at])
}

func (r *Resolution) unknown(name string) *fault.Error {
	failure := fault.New(fault.Usage, fault.CodeUnknownServer, "no server is named %q", secret.Redact(name))
	names := r.Names()
	var qualified []string
	for _, s := range r.servers {
		if s.unqualified == name && name != "" {
			qualified = append(qualified, s.name)
		}
	}
	switch {
	case len(qualified) > 0:
		return failure.WithHint("say whose it is: %s", strings.Join(slices.Compact(qualified), ", "))
	case len(names) > 0:
		const listed = 10
		more := ""
		if len(names) > listed {
			more = ", …"
		}
		return failure.WithHint("the servers are: %s%s", strings.Join(names[:min(len(names), listed)], ", "), more).Suggest(name, names)
	case len(r.in.Configs) > 0:
		return failure.WithHint("--config gave no servers")
	}
	return failure.WithHint("no servers are configured here: add one with 'mcpbus config add', give a URL, or end with -- COMMAND")
}

// SplitQualified returns the server and the item that a name of the form mcp__server__item stands for.
// Where several servers fit, it is the active one with the longest name.
func (r *Resolution) SplitQualified(qualified string) (name, item string, err error) {
	rest := strings.TrimPrefix(qualified, "mcp__")
	var fitting []Record
	for _, record := range r.Winners() {
		if strings.HasPrefix(rest, entry.Normalize(record.Name)+"__") {
			fitting = append(fitting, record)
		}
	}
	if slices.ContainsFunc(fitting, func(r Record) bool { return r.State == Active }) {
		fitting = slices.DeleteFunc(fitting, func(r Record) bool { return r.State != Active })
	}
	length := func(r Record) int { return len(entry.Normalize(r.Name)) }
	slices.SortStableFunc(fitting, func(a, b Record) int { return length(b) - length(a) })
	switch server, _, split := strings.Cut(rest, "__"); {
	case !split:
		return "", "", fault.New(fault.Usage, "usage", "%q names no tool", qualified).WithHint("write mcp__SERVER__TOOL, or SERVER and TOOL as two words")
	case len(fitting) == 0:
		return "", "", r.unknown(server)
	case len(fitting) > 1 && length(fitting[0]) == length(fitting[1]):
		return "", "", fault.New(fault.Usage, "ambiguous_server", "%q could mean server %q or %q", qualified, fitting[0].Name, fitting[1].Name).
			WithHint("give the server and the tool as two words")
	}
	return fitting[0].Name, rest[length(fitting[0])+len("__"):], nil
}

// Decide stores the user's approval or rejection of the named servers: of all, or if one is refused, of none.
// It returns the names that need no approval, for which nothing is stored.
func (r *Resolution) Decide(ctx context.Context, names []string, approve bool) (needless []string, err error) {
	var subjects []approvalSubject
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		start, end, err := r.span(name)
		if err != nil {
			return nil, err
		}
		s, err := r.resolver.decidable(r.servers[start:end], approve)
		switch {
		case err != nil:
			return nil, err
		case s == nil:
			needless = append(needless, name)
		default:
			subjects = append(subjects, s.subject())
		}
	}
	if len(subjects) == 0 {
		return needless, nil
	}
	return needless, storeDecision(ctx, r.in.Dirs.Data, r.places.Project, subjects, approve)
}

// decidable returns which of a name's servers a decision is about, or nil if approving has nothing to do.
func (r *resolver) decidable(servers []*server, approve bool) (*server, error) {
	first := servers[0]
	if approve && first.scope == Local && first.written.HeadersHelper != "" && first.ours.holdsName {
		return first, nil
	}
	// Of a project's files, the nearest valid entry counts.
	var s *server
	for _, other := range servers {
		if other.needsApproval && (s == nil || s.fixed.state != "" || other.fixed.state == "" && other.rank < s.rank) {
			s = other
		}
	}
	switch {
	case s == nil && approve && first.ours.state != Invalid && first.ours.state != Denied:
		return nil, nil
	case s == nil && approve:
		return nil, first.refusal(first.ours.reason)
	case s == nil:
		return nil, fault.New(fault.Usage, "not_a_project_server", "server %q is in the %s scope, and only a project's servers can be rejected", first.name, first.scope).
			WithHint("switch it off with: mcpbus server disable %s", phrase.ShellWord(first.name))
	case approve && (s.fixed.state != "" || s.ours.state == Denied || s.host.state == Rejected):
		return nil, s.refusal(s.ours.reason)
	}
	return s, nil
}
