package resolve

import (
	"cmp"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"mcpbus/internal/base/fault"
)

// Candidate is a server that a command was asked about.
type Candidate struct {
	Record Record
	Target *Target
	Err    error // why the gate refused it, or what became of it later
}

// Coverage is the servers that a command covers.
type Coverage struct {
	Servers []Candidate
	Named   bool
	Invalid []string // left out for a fault in their entries
}

// Candidates returns the named servers, or the command. With neither, it gives each name's winner, whatever its state.
func (l *Loader) Candidates(names, command []string) (all []Candidate, named bool, err error) {
	switch {
	case command != nil && len(names) > 0:
		return nil, false, fault.New(fault.Usage, "usage", "%q stands before --, but the command after it is the server", names[0])
	case command != nil:
		chosen, err := l.Command(command)
		return []Candidate{chosen}, true, err
	case len(names) == 0:
		all, err = l.everyServer()
	}
	seen := map[string]bool{}
	for _, name := range names {
		if seen[name] {
			continue
		}
		seen[name] = true
		chosen, err := l.Named(name)
		if err != nil {
			return nil, true, err
		}
		all = append(all, chosen)
	}
	meant := 0
	for _, one := range all {
		if len(names) > 0 || one.Record.State == Active {
			meant++
		}
	}
	if meant > 1 && l.HasOverrides() {
		return nil, false, fault.New(fault.Usage, "usage", "-H and -e need exactly one server, and there are %d", meant).WithHint("name the one that they are for")
	}
	if misuse := slices.IndexFunc(all, func(one Candidate) bool { return one.Err != nil && fault.From(one.Err).Kind == fault.Usage }); misuse >= 0 {
		return nil, false, all[misuse].Err
	}
	return all, len(names) > 0, err
}

func (l *Loader) everyServer() ([]Candidate, error) {
	resolution, err := l.UsableResolution()
	if err != nil {
		return nil, err
	}
	names := resolution.Names()
	if len(names) == 0 {
		l.ExplainMissing(resolution)
	}
	all := make([]Candidate, len(names))
	for i, name := range names {
		if all[i], err = l.configuredServer(resolution, name); err != nil {
			return nil, err
		}
	}
	return all, nil
}

// Named returns the server of a configured name or a URL. No file can claim a URL as its name.
func (l *Loader) Named(word string) (Candidate, error) {
	if IsURL(word) {
		l.noteURL(word)
		return l.unnamedServer(func(gate *Gate) (*Target, Record, error) { return gate.AdmitURL(word) })
	}
	resolution, err := l.UsableResolution()
	if err != nil {
		return Candidate{}, err
	}
	chosen, err := l.configuredServer(resolution, word)
	return chosen, meantUnnamed(word, err)
}

func (l *Loader) configuredServer(resolution *Resolution, name string) (Candidate, error) {
	records, err := resolution.Named(name)
	if err != nil {
		l.ExplainMissing(resolution)
		return Candidate{}, err
	}
	target, refusal := resolution.Admit(name)
	l.caution(target)
	return Candidate{records[0], target, refusal}, nil
}

// Command returns the server that a command line starts.
func (l *Loader) Command(command []string) (Candidate, error) {
	return l.unnamedServer(func(gate *Gate) (*Target, Record, error) { return gate.AdmitCommand(command) })
}

func (l *Loader) unnamedServer(admit func(*Gate) (*Target, Record, error)) (Candidate, error) {
	gate, err := l.Gate()
	if err != nil {
		return Candidate{}, err
	}
	if err := gate.SettingsError(); err != nil {
		return Candidate{}, err
	}
	if err := gate.StateError(); err != nil {
		l.Warn("%v, so the variables of its env are not set", err)
	}
	target, record, refusal := admit(gate)
	return Candidate{record, target, refusal}, nil
}

// ServerOfTool returns the configured server and the tool that mcp__server__tool stands for.
func (l *Loader) ServerOfTool(qualified string) (*Target, string, error) {
	resolution, err := l.UsableResolution()
	if err != nil {
		return nil, "", err
	}
	name, tool, err := resolution.SplitQualified(qualified)
	if err != nil {
		return nil, "", err
	}
	chosen, err := l.configuredServer(resolution, name)
	if err != nil {
		return nil, "", err
	}
	return chosen.Target, tool, chosen.Err
}

func (l *Loader) caution(target *Target) {
	if target == nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, caution := range target.Cautions() {
		l.warnOnce(fmt.Sprintf("server %q: %s", target.Name(), caution))
	}
}

// meantUnnamed adds to the hint for an unknown server, if the word looks like an address or a program.
func meantUnnamed(word string, err error) error {
	if !fault.HasCode(err, fault.CodeUnknownServer) {
		return err
	}
	failure := fault.From(err)
	if _, missing := exec.LookPath(word); missing == nil {
		return failure.PrependHint("to run that program as the server, put it last, after --")
	}
	if host, _, hasPath := strings.Cut(word, "/"); hasPath && strings.ContainsAny(strings.Trim(host, "."), ".:") {
		return failure.PrependHint("a URL starts with http:// or https://")
	}
	return err
}

// Cover returns the named servers, all of which must pass the gate, or else every active one.
func (l *Loader) Cover(names, command []string) (*Coverage, error) {
	all, named, err := l.Candidates(names, command)
	if err != nil {
		return nil, err
	}
	covered := &Coverage{Named: named}
	var pending []string
	for _, server := range all {
		switch {
		case named && server.Err != nil:
			return nil, server.Err
		case named || server.Record.State == Active:
			covered.Servers = append(covered.Servers, server)
		case server.Record.State == Pending:
			pending = append(pending, server.Record.Name)
		case server.Record.State == Invalid:
			l.Warn("server %q is left out: %s", server.Record.Name, server.Record.Reason)
			covered.Invalid = append(covered.Invalid, server.Record.Name)
		}
	}
	switch {
	case len(pending) > 0 && len(covered.Servers) == 0:
		return nil, fault.New(fault.Blocked, "server_pending", "every server here awaits approval: %s", strings.Join(pending, ", ")).
			WithHint(ApprovalHint)
	case len(pending) > 0:
		l.Note("left out, awaiting approval: %s (see 'mcpbus server approve')", strings.Join(pending, ", "))
	}
	return covered, nil
}

// ApprovalHint says how to approve servers that are pending.
const ApprovalHint = "read the entries with 'mcpbus config resolve', then run 'mcpbus server approve NAME...'; in CI, name the file with --config"

func (l *Loader) noteURL(url string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !slices.Contains(l.urls, url) {
		l.urls = append(l.urls, url)
	}
}

// Naming returns the names or the command among which Again finds a target of this loader.
func (l *Loader) Naming(t *Target) (names, command []string) {
	switch e := t.Entry(); {
	case !t.Unnamed():
		return []string{t.Name()}, nil
	case !e.Remote():
		return nil, append([]string{e.Command}, e.Args...)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.urls), nil
}

// Again returns the server that another process of ours found by a name and a key, among the names or the command
// that it was given. It fails if the entry has changed since.
func (l *Loader) Again(name, key string, names, command []string) (*Target, error) {
	var server Candidate
	var err error
	switch {
	case len(command) > 0:
		server, err = l.Command(command)
	case slices.Contains(names, name):
		server, err = l.Named(name)
	default: // a URL, whose name is masked
		for _, word := range names {
			server, err = l.Named(word)
			if server.Target != nil && server.Target.Key() == key {
				break
			}
		}
	}
	if err := cmp.Or(err, server.Err); err != nil {
		return nil, err
	}
	if server.Target == nil || server.Target.Key() != key {
		return nil, fault.New(fault.BadFile, "config_changed", "the entry of server %q changed while it was being started", name).
			WithHint("run the command again")
	}
	return server.Target, nil
}
