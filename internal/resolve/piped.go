package resolve

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
)

// piped returns the server for a record from an earlier stage. The record itself grants nothing: the scope comes from
// the live resolution, and masked values from resolving its origin again.
func (r *resolver) piped(node document.Node) (*server, error) {
	var claim Record
	if err := rawjson.Unmarshal(node.Raw(), &claim); err != nil {
		s, _ := literal(node)
		if mistyped, ok := errors.AsType[*json.SemanticError](err); s.fixed.state == "" {
			s.fixed = decision{state: Invalid, reason: node.Position().String() + ": the record has a wrongly typed field"}
			if ok {
				s.fixed.reason += ", " + string(mistyped.JSONPointer)
			}
		}
		return s, nil
	}
	s, err := r.claimed(claim, node)
	if err != nil {
		return nil, err
	}
	s.answerTo(claim)
	return s, nil
}

// answerTo gives s the name and the host of its record.
func (s *server) answerTo(claim Record) {
	s.name = claim.Name
	s.claimedHost, s.unqualified = claim.hostAndName()
}

func (r *resolver) claimed(claim Record, node document.Node) (*server, error) {
	if claim.State != Active && claim.State != "" {
		return kept(claim), nil
	}
	if s, err := r.adopt(claim); s != nil || err != nil {
		return s, err
	}
	original, err := r.reopen(claim.Origin)
	if err == nil && original.gives(claim.Config) {
		s := *original
		return &s, nil
	}

	s, _ := literal(node)
	if !holdsMask(claim.Config) {
		// An edited record runs as written, but still in its plugin's or its host's surroundings.
		if err == nil {
			s.dir, s.injected, s.foreign = original.dir, original.injected, original.foreign
		}
		return s, nil
	}
	s.carriedMasks = claim.Masked
	s.fixed = decision{
		state: Invalid, code: "stale_record", reason: "its record holds masked values, and its origin no longer gives the same config",
		hint: "run both stages with the same files and environment, and leave a record's config as it is; -e and -H add to it",
	}
	if err != nil {
		failure := fault.From(err)
		s.fixed.reason, s.fixed.hint = "its record holds masked values, and "+failure.Error(), cmp.Or(failure.Hint(), s.fixed.hint)
	}
	return s, nil
}

// literal returns the server of a record as it is written. Its variables were expanded by the stage before.
func literal(node document.Node) (*server, error) {
	written, problems := entry.Parse(node.Get("config"), entry.Options{})
	s := literalServer(node.Get("name").Text(), Dynamic, node.Position(), written)
	s.origin = Origin{File: s.position.File, Key: s.name}
	s.note(problems)
	return s, nil
}

// kept returns the server of a record that is not active, and so stays as it is.
func kept(claim Record) *server {
	s := literalServer(claim.Name, cmp.Or(claim.Scope, Dynamic), document.Position{File: claim.Source, Line: claim.Line, Column: claim.Column}, claim.Config)
	s.plugin, s.origin, s.warnings, s.carriedMasks = claim.Plugin, claim.Origin, claim.Warnings, claim.Masked
	s.fixed = decision{state: claim.State, reason: claim.Reason, hint: "it came that way from the stage before; change that, and run the pipeline again"}
	s.answerTo(claim) // for the hint
	s.fixedForHost = decision{state: claim.HostState, reason: claim.HostReason}
	switch claim.State {
	case Pending:
		s.fixed.hint = "review it, then run this before the pipeline: " + s.approveCommand()
	case Rejected, Disabled, Denied, Shadowed, Duplicate, Invalid:
	default:
		s.fixed = decision{state: Invalid, reason: fmt.Sprintf("its record has the unknown state %q", claim.State)}
	}
	return s
}

func holdsMask(e entry.Entry) bool {
	return bytes.Contains(rawjson.MustMarshal(e), []byte(secret.Mask))
}

// gives reports whether a stage would print s with that config.
func (s *server) gives(config entry.Entry) bool {
	if len(config.Args) == 0 {
		config.Args = nil
	}
	want := rawjson.MustMarshal(config)
	masked, _ := s.expansion.Masked(s.secrets...)
	return bytes.Equal(want, rawjson.MustMarshal(masked)) || bytes.Equal(want, rawjson.MustMarshal(s.expansion.Entry))
}

// adopt returns the server of the live resolution that a record describes, with its present state, or nil.
func (r *resolver) adopt(claim Record) (*server, error) {
	if claim.Scope == Dynamic && !claim.Origin.installed() || claim.Scope == ClaudeAI || claim.Origin.File == "" {
		return nil, nil
	}
	host, name := claim.hostAndName()
	live, err := r.liveServers(host)
	if err != nil {
		return nil, err
	}
	for _, s := range live[name] {
		sameOrigin := bytes.Equal(rawjson.MustMarshal(s.origin), rawjson.MustMarshal(claim.Origin))
		if sameOrigin && s.scope == claim.Scope && s.ours.state != Shadowed && s.ours.state != Duplicate && s.gives(claim.Config) {
			adopted := *s
			adopted.fixed, adopted.fixedForHost = s.ours, s.host
			return &adopted, nil
		}
	}
	return nil, nil
}

// liveServers returns, by name, what a host has without --config.
func (r *resolver) liveServers(host hosts.Host) (map[string][]*server, error) {
	if known := r.live[host]; known != nil {
		return known, nil
	}
	live := *r
	servers := live.hostServers(host)
	if host == hosts.ClaudeCode {
		servers = live.configured()
		provided, err := live.pluginServers(nil, true)
		if err != nil {
			return nil, err
		}
		servers = append(servers, provided...)
		live.decide(servers)
	}
	r.live[host] = map[string][]*server{}
	for _, s := range servers {
		r.live[host][s.name] = append(r.live[host][s.name], s)
	}
	return r.live[host], nil
}

// hostAndName returns whose server a record says it is, and its name without that host's prefix.
func (r Record) hostAndName() (hosts.Host, string) {
	host, _ := hosts.Cut(r.Host + ":")
	if prefix, name := hosts.Cut(r.Name); prefix == host {
		return cmp.Or(host, hosts.ClaudeCode), name
	}
	return cmp.Or(host, hosts.ClaudeCode), r.Name
}

// reopen resolves a record's origin again.
func (r *resolver) reopen(origin Origin) (*server, error) {
	switch {
	case origin.Plugin != nil:
		provided, err := r.plugins().Reopen(*origin.Plugin)
		if err != nil {
			return nil, err
		}
		return r.pluginServer(provided), nil
	case origin.Kind == fromSDK:
		return sdkServer(origin.Key), nil
	case origin.Kind == fromIDE:
		lock, err := readEditorLock(origin.File)
		return lock.server(), err
	case origin.File == "":
		return nil, fault.New(fault.BadFile, "stale_record", "no file is named as their origin").
			WithHint("give the first stage a file rather than a pipe, or give it --show-secrets")
	}
	key := origin.Key
	origin.Key = ""
	id := string(rawjson.MustMarshal(origin))
	read, cached := r.origins[id]
	if !cached {
		read = r.readOrigin(origin)
		r.origins[id] = read
	}
	if s := read.servers[key]; s != nil || read.err != nil {
		return s, read.err
	}
	return nil, fault.New(fault.BadFile, "stale_record", "%s no longer has a server %q", origin.File, key)
}

// originFile is the servers of a file that records name, which is read once for all of them.
type originFile struct {
	servers map[string]*server
	err     error
}

func (r *resolver) readOrigin(origin Origin) originFile {
	servers, err := r.serversAt(origin)
	read := originFile{make(map[string]*server, len(servers)), err}
	for _, s := range slices.Backward(servers) {
		read.servers[s.name] = s
	}
	return read
}

func (r *resolver) serversAt(origin Origin) ([]*server, error) {
	source, err := document.ReadFile(origin.File)
	if err != nil {
		return nil, err
	}
	config := Config{origin.File, source}
	switch {
	case origin.Kind == fromConnector:
		return readConnectors(config)
	case origin.Project != "":
		doc, err := document.Parse(origin.File, source, document.Strict)
		servers := r.serversIn(Dynamic, doc.Root().Get("projects", origin.Project, "mcpServers"))
		for _, s := range servers {
			s.origin.Project = origin.Project
		}
		return servers, err
	}
	inputs := make([]entry.GivenOption, len(origin.Inputs))
	for i, given := range origin.Inputs {
		if inputs[i], err = given.Read(r.env.Lookup); err != nil {
			return nil, err
		}
	}
	servers, _, err := r.readConfig(config, slices.Concat(inputs, r.options), literal)
	return servers, err
}
