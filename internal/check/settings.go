package check

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/policy"
	"mcpbus/internal/resolve/settings"
)

// projectSettings is what a project's settings files mean for its other files.
type projectSettings struct {
	mu   sync.Mutex
	docs []*document.Document // in the order of their paths, once merged

	own   map[string]*policy.Policy      // by folder
	at    map[string][]map[string]string // env, by the folder whose settings give it
	below map[string][]map[string]string // the same for every folder at or under the key
}

// ownerOf returns the folder whose .claude or .claude-plugin holds a file.
func ownerOf(doc *document.Document) string { return filepath.Dir(filepath.Dir(doc.Path)) }

func (s *projectSettings) merge() {
	if len(s.docs) == 0 {
		return
	}
	slices.SortFunc(s.docs, func(a, b *document.Document) int { return strings.Compare(a.Path, b.Path) })
	s.own, s.at, s.below = map[string]*policy.Policy{}, map[string][]map[string]string{}, map[string][]map[string]string{}
	for _, doc := range s.docs {
		folder := ownerOf(doc)
		if _, void := settings.Voids(doc); !void {
			if s.own[folder] == nil {
				s.own[folder] = policy.New(policy.Variables{})
			}
			s.own[folder].AddSettings(doc, policy.DenyOnly)
		}
		env := settings.EnvOf(doc.Root())
		if len(env) == 0 {
			continue
		}
		// A file's values lie over those of the files that can load with it.
		layered := map[string]string{}
		for _, under := range s.inherited(folder) {
			maps.Copy(layered, under)
		}
		maps.Copy(layered, env)
		s.at[folder] = append(s.at[folder], layered)
		sets := []map[string]string{layered}
		if len(env) < len(layered) {
			sets = append(sets, env)
		}
		for dir := range disk.Ancestors(folder) {
			s.below[dir] = append(s.below[dir], sets...)
		}
	}
}

func (s *projectSettings) inherited(folder string) (all []map[string]string) {
	for ; len(s.at) > 0 && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		all = append(slices.Clone(s.at[folder]), all...)
	}
	return all
}

// environments returns each set of variables that the project's settings can give to a .mcp.json in a
// folder. A host started further down loads that file too, with its own folder's settings.
func (s *projectSettings) environments(folder string) []map[string]string {
	if above := s.inherited(filepath.Dir(folder)); len(above) > 0 {
		return append(above, s.below[folder]...)
	}
	return s.below[folder]
}

func isSettings(root document.Node) bool {
	return slices.ContainsFunc([]string{policy.AllowKey, policy.DenyKey, "permissions", "enabledPlugins", "enableAllProjectMcpServers", "enabledMcpjsonServers"},
		func(key string) bool { return root.Get(key).Exists() })
}

func (r *report) checkSettings(f file) {
	source, ok := r.readSource(f)
	if !ok {
		return
	}
	if doc, ok := r.parse(f.path, source); ok {
		r.settings.mu.Lock()
		r.settings.docs = append(r.settings.docs, doc)
		r.settings.mu.Unlock()
		r.lintSettings(doc)
	}
}

func (r *report) lintSettings(doc *document.Document) {
	root := doc.Root()
	if problem, void := settings.Voids(doc); void {
		r.add("", problem)
	}
	r.lintLists(doc, policy.Other)
	r.lintEnv("", settings.EnvOf(root), root.Get("env"))
	if all := root.Get("enableAllProjectMcpServers"); all.IsTrue() {
		r.addAt("", ruleApprovesAll, all, "", "enableAllProjectMcpServers starts, unasked, any server that a later commit adds", `list the servers in "enabledMcpjsonServers"`)
	}
	if allowed := root.Member(policy.AllowKey); len(allowed.Value.Elements()) > 0 {
		r.addAt("", ruleWidens, allowed.Key, "", "in Claude Code this list adds to the user's and the administrator's, even in a folder that isn't trusted",
			"move the rules to managed settings or a policy file")
	}
	for _, member := range root.Members() {
		switch key := member.Name(); key {
		case policy.LockKey, "managedMcpServers", "strictPluginOnlyCustomization", "strictKnownMarketplaces", "blockedMarketplaces", "disableSideloadFlags":
			r.addAt("", entry.RuleIgnoredKey, member.Key, key, fmt.Sprintf("%q is ignored: only managed settings can set it", key), "move it to managed-settings.json")
		case "disabledMcpServers", "enabledMcpServers":
			r.addAt("", entry.RuleIgnoredKey, member.Key, key, fmt.Sprintf("%q is ignored in a settings file", key),
				fmt.Sprintf("did you mean %q?", strings.Replace(key, "Mcp", "Mcpjson", 1)))
		}
	}
	r.checkServers(root, r.strayServers(root))
}

// strayServers returns the servers of a settings file, which no host loads.
func (r *report) strayServers(root document.Node) []*server {
	if len(root.Get("mcpServers").Members()) == 0 {
		return nil
	}
	servers := r.readUnread(root, "a settings file", ".claude")
	for _, s := range servers {
		s.skipped, s.problems = "Claude Code never reads servers from a settings file", nil
	}
	return servers
}

func (r *report) lintLists(doc *document.Document, source policy.Source) {
	r.addAll("", entry.Repeats(doc.Root(), 2))
	lists := policy.New(policy.Variables{})
	lists.AddSettings(doc, source)
	for _, problem := range lists.Lint() {
		// Whether a managed allowlist is locked may be settled in another file.
		if problem.Position.Line > 0 {
			r.add("", problem)
		}
	}
}

// checkManaged lints managed settings that a repository keeps for an administrator. They judge nothing here.
func (r *report) checkManaged(path string, source []byte) {
	if doc, ok := r.parse(path, source); ok {
		r.lintLists(doc, policy.Managed)
		r.checkServers(doc.Root(), append(r.strayServers(doc.Root()), readMembers(doc.Root().Get("managedMcpServers").Members(), resolve.Enterprise)...))
	}
}

// checkOwnSettings tells of a server that the settings beside it deny.
func (r *report) checkOwnSettings(s *server) {
	if s.scope != resolve.Project || len(r.settings.own) == 0 {
		return
	}
	if own := r.settings.own[filepath.Dir(s.written.Document().Path)]; own != nil {
		if verdict := own.Judge(policy.Server{Name: s.name, Entry: s.entry.Expand(nil).Entry}); verdict.Denied {
			r.addAt(s.name, ruleSelfDenied, s.at(verdict.Field), s.name, fmt.Sprintf("%q never loads: it %s", s.name, verdict.Reason), "remove the server or the rule")
		}
	}
}
