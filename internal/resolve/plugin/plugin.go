// Package plugin finds Claude Code's plugins and reads the servers that they bring, with the plugins' own
// variables filled in. Ranking, approval, policy and ${VAR} expansion are left to package resolve.
package plugin

import (
	"os"
	"sync"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/bundle"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/settings"
)

// The rules of the problems that only plugins have.
const (
	RuleManifest     = "plugin-manifest"        // a fault that voids the whole plugin
	RulePath         = "plugin-path"            // a file that is missing or outside the plugin
	RuleDependency   = "plugin-dependency"      // depends on what is installed
	RuleChannel      = "plugin-channel"         // names no server of the plugin
	RuleUndeclared   = "user-config-undeclared" // drops the server
	RuleUnused       = "user-config-unused"
	RuleInHelper     = "user-config-in-helper" // the host refuses to connect
	RuleList         = "user-config-list"      // a bundle's list where only one value fits
	RuleBundle       = bundle.RuleManifest
	RuleRemoteBundle = "bundle-remote" // what it runs can't be known from the files
)

// The marketplaces of plugins that come from none.
const (
	inline       = "inline"
	skillsFolder = "skills-dir"
)

// Option is a value from --set or --set-env. Its key may start with a plugin's name and a colon.
type Option = entry.GivenOption

// Host is all that decides which plugins load, and how. The zero Host knows of no installed plugin and
// writes nothing. Its methods may be called concurrently.
type Host struct {
	Home       string
	ConfigDir  string // ~/.claude
	PluginsDir string // if not the plugins folder in ConfigDir
	WorkDir    string
	Project    string // the key of the project in ~/.claude.json
	Trusted    bool
	Settings   settings.Files
	Options    []Option
	LookupEnv  func(string) (string, bool) // for the --set-env of an earlier stage; the process's if nil
	Cache      disk.Dir                    // where bundles are unpacked; with none they are only read

	members sync.Map // of the objects that member has looked into, by their node

	reopenedMu sync.Mutex
	reopened   map[string]*reopened // by ID or path
	reopenable func() []*Plugin     // the installed ones, which are read once for all origins
}

// State says whether a plugin loads.
type State string

// The states.
const (
	Enabled  State = "enabled"
	Disabled State = "disabled" // switched off, replaced, or in a folder that isn't trusted
	Blocked  State = "blocked"  // by managed settings
	Missing  State = "missing"  // switched on, but not installed or not in its marketplace
	Invalid  State = "invalid"  // voided by its manifest or a dependency
)

// Plugin is a plugin, or a bundle that was named on its own. One that is neither Enabled nor Invalid has no servers.
type Plugin struct {
	ID, Name, Marketplace string
	Version, Description  string
	Root, DataDir         string
	State                 State
	Reason                string
	NeedsApproval         bool // it comes with the project, so its servers are approved one by one

	Servers      []Server // in the host's order
	Problems     []entry.Problem
	Documents    []*document.Document // the files that were read
	Bundles      []*bundle.Bundle
	Downloads    []string // the URLs of its bundles, which may hold credentials
	Dependencies []Dependency
	// Err is why the manifest, or a file or bundle that it names, could not be used.
	Err        error
	ErrProblem entry.Problem // the one of Problems that says the same

	host         *Host
	listedAs     string        // the name in ID, which the manifest's may differ from
	manifest     document.Node // or the catalog's entry, where there is no manifest
	catalogEntry document.Node
	untrusted    bool // only the folder's lack of trust keeps it from loading
	standalone   bool // a bundle, not a plugin
	options      []entry.Option
	declared     map[string]entry.Option   // options, by key
	channels     map[string][]entry.Option // by server
	definitions  []definition
	given        []Option // those of the host that are meant for this plugin, by bare key
}

// Server is one of a plugin's servers.
type Server struct {
	Name, Key string // plugin:NAME:KEY, or the name of a bundle that stands alone
	File      string
	Node      document.Node
	Problems  []entry.Problem

	Written  entry.Entry
	Variants []entry.Entry // what a bundle runs on each platform, as written
	Entry    entry.Entry   // with the plugin's variables filled in
	Literal  bool          // Entry is final: no ${VAR} in it is expanded
	Dir      string        // where to start it, if not in the working folder
	Env      []string      // what to add to its environment, under the entry's own
	Secrets  []string      // values of options, which must be masked

	Invalid string // why it is dropped
	Pending string // why it has no entry yet
	Origin  Origin

	dataDir string
	cannot  error // why it would not start
}

// Origin lets a later stage of a pipeline find a server again. It holds no secret.
type Origin struct {
	ID       string   `json:"id"`
	Root     string   `json:"root"`
	Key      string   `json:"key"`
	Options  []Option `json:"options,omitempty"`
	Withheld []string `json:"withheld,omitempty"` // secret options that --set gave
}

// Prepare does what must come before the server starts, or says why it can't start.
func (s Server) Prepare() error {
	if s.cannot != nil || s.dataDir == "" {
		return s.cannot
	}
	if err := os.MkdirAll(s.dataDir, 0o700); err != nil {
		return fault.New(fault.BadFile, "write_failed", "cannot make the data folder of %s: %w", s.Name, err).
			WithHint("check the folder's permissions")
	}
	return nil
}

// void stops the whole plugin from loading. The first fault is the reason.
func (p *Plugin) void(problem entry.Problem) {
	problem.Fatal = true
	p.Problems = append(p.Problems, problem)
	if p.State == Enabled {
		p.State, p.Reason = Invalid, problem.String()
	}
}

func (p *Plugin) unload(state State, reason string) *Plugin {
	p.State, p.Reason = state, reason
	return p
}

// fail keeps the error behind the problem that was added last, unless there is an earlier one.
func (p *Plugin) fail(err error) {
	if p.Err == nil {
		p.Err, p.ErrProblem = err, p.Problems[len(p.Problems)-1]
	}
}

// Sideloaded reports whether the plugin was named by its path or URL, and so comes from no marketplace.
func (p *Plugin) Sideloaded() bool { return p.Marketplace == inline }
