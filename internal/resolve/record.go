package resolve

import (
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/launcher"
	"mcpbus/internal/resolve/plugin"
)

// Scope is where a server comes from.
type Scope string

// The scopes.
const (
	Enterprise Scope = "enterprise"
	Managed    Scope = "managed"
	Local      Scope = "local"
	Project    Scope = "project"
	User       Scope = "user"
	Dynamic    Scope = "dynamic" // plugins, --config and the command line
	ClaudeAI   Scope = "claudeai"
)

// State is what became of a server. Only an Active one may be connected to.
type State string

// The states.
const (
	Active    State = "active"
	Pending   State = "pending"
	Rejected  State = "rejected"
	Disabled  State = "disabled"
	Denied    State = "denied"
	Shadowed  State = "shadowed"
	Duplicate State = "duplicate"
	Invalid   State = "invalid"
)

// Record is what is printed of a server. It holds no secret, unless secrets were asked for.
type Record struct {
	Name       string      `json:"name"`
	Host       string      `json:"host,omitempty"` // the ID of the host whose file has it
	Scope      Scope       `json:"scope"`
	Plugin     string      `json:"plugin,omitempty"`
	Source     string      `json:"source"`
	Line       int         `json:"line,omitzero"`
	Column     int         `json:"column,omitzero"`
	State      State       `json:"state"`
	Reason     string      `json:"reason"`
	HostState  State       `json:"hostState,omitempty"` // only where Claude Code would decide otherwise
	HostReason string      `json:"hostReason,omitempty"`
	Config     entry.Entry `json:"config"`
	Package    string      `json:"package,omitempty"` // the purl of what a launcher runs
	Masked     []string    `json:"masked,omitempty"`  // JSON pointers into Config
	Origin     Origin      `json:"origin,omitzero"`
	Warnings   []string    `json:"warnings"`
}

// Origin is where a later stage of a pipeline finds the values that a record masks.
type Origin struct {
	Kind    string              `json:"kind,omitempty"` // ide, sdk or connector; empty for an entry in a file or a plugin
	File    string              `json:"file,omitempty"`
	Key     string              `json:"key,omitempty"`
	Project string              `json:"project,omitempty"` // the key of projects in File, for the local scope
	Plugin  *plugin.Origin      `json:"plugin,omitzero"`
	Inputs  []entry.GivenOption `json:"inputs,omitempty"` // for a VS Code file; never a secret's value
}

// installed reports whether the origin is a plugin that the host finds by itself, not one named by its path.
func (o Origin) installed() bool {
	return o.Plugin != nil && !strings.HasSuffix(o.Plugin.ID, "@inline")
}

// Place returns the record's source with its line, for people.
func (r Record) Place() string {
	if r.Line == 0 {
		return r.Source
	}
	return r.Source + ":" + strconv.Itoa(r.Line)
}

// QualifiedName returns the name by which a model knows a server's tool or prompt.
func QualifiedName(server, item string) string {
	return "mcp__" + entry.Normalize(server) + "__" + entry.Normalize(item)
}

// hiddenCode warns whoever reviews a masked entry that what they see may not be all that it runs.
func hiddenCode(s *server, masked entry.Entry) (warnings []string) {
	const advice = "; before approving, read it with --show-secrets"
	for name, value := range s.written.Env {
		if masked.Env[name] == secret.Mask && value != "${"+name+"}" && (launcher.LoadsCode(name, value) || launcher.Redirects(name)) {
			warnings = append(warnings, "env."+name+" can change what runs"+advice)
		}
	}
	slices.Sort(warnings)
	if fields := s.expansion.Concealed(s.written, masked); fields != nil {
		warnings = append(warnings, "a mask in "+phrase.Clip(strings.Join(fields, ", "), 200)+" may hide what runs"+advice)
	}
	return warnings
}

// record returns what is printed of s.
func (g *Gate) record(s *server) Record {
	r := Record{
		Name: s.name, Scope: s.scope, Plugin: s.plugin, Source: s.position.File, Line: s.position.Line, Column: s.position.Column,
		State: s.ours.state, Reason: s.ours.reason, Config: s.expansion.Entry, Origin: s.origin, Warnings: s.warnings,
	}
	if s.host.state != s.ours.state && (s.foreign == nil || s.named) {
		r.HostState, r.HostReason = s.host.state, s.host.reason
	}
	if s.expansion.Entry.HeadersHelper != "" && !s.helperAllowed && s.ours.state == Active {
		r.Warnings = append(slices.Clip(r.Warnings), helperWithheld(s))
	}
	if !g.in.ShowSecrets {
		r.Config, r.Masked = s.expansion.Masked(s.secrets...)
		r.Reason, r.HostReason = secret.Redact(r.Reason), secret.Redact(r.HostReason)
		if (s.ours.state == Pending || s.ours.state == Rejected) && s.needsApproval {
			r.Warnings = append(slices.Clip(r.Warnings), hiddenCode(s, r.Config)...)
		}
	}
	r.Package = launcher.PackageURL(r.Config.Argv())
	if !s.unnamed {
		r.Host = s.owner().ID()
	}
	if s.carriedMasks != nil {
		r.Masked = slices.Compact(slices.Sorted(slices.Values(append(r.Masked, s.carriedMasks...))))
	}
	return r
}
