package check

import (
	"path/filepath"

	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/policy"
	"mcpbus/internal/resolve/settings"
)

// gate is the policy of a check. It comes from the command line alone: no file of a project is ever added to it.
type gate struct {
	policy    *policy.Policy
	active    bool // it can forbid a server
	allowlist bool
	compares  bool     // an earlier revision is judged too
	files     []string // the policy's, by their absolute paths

	exclusive  string // the path of managed-mcp.json, if there is one
	pluginLock string // the file that leaves MCP servers to plugins

	policies []*policyFile
}

func openGate(options Options) (*gate, error) {
	g := &gate{compares: options.Base != ""}
	if err := g.readManaged(options.ManagedDir); err != nil {
		return nil, err
	}
	for _, path := range options.Policies {
		if err := g.readPolicy(path); err != nil {
			return nil, err
		}
	}
	g.allowlist = g.policy.HasAllowlist()
	g.active = g.policy.Restricts() || g.exclusive != "" || g.pluginLock != ""
	return g, nil
}

func (g *gate) readManaged(dir string) error {
	docs, err := settings.ReadManaged(dir)
	if err != nil {
		return err
	}
	var files settings.Files
	for _, doc := range docs {
		files = append(files, settings.File{Document: doc, Level: settings.Managed})
	}
	g.policy = policy.New(policy.Variables{Launch: files.Env().Lookup})
	for _, doc := range docs {
		g.policy.AddSettings(doc, policy.Managed)
	}
	g.pluginLock = files.PluginLock().Position().File
	if path := filepath.Join(dir, "managed-mcp.json"); dir != "" {
		if _, err := document.ReadFile(path); !document.IsMissing(err) {
			g.exclusive = path
		}
	}
	return nil
}

func (g *gate) readPolicy(path string) error {
	file, err := policy.ReadFile(path)
	if err != nil {
		return err
	}
	if absolute, err := filepath.Abs(path); err == nil {
		g.files = append(g.files, absolute)
	}
	g.policy.AddFile(file)
	read, err := newPolicyFile(file, g.policy.LastFile())
	g.policies = append(g.policies, read)
	return err
}

func checkRuleID(id string, at document.Position) error {
	if _, known := findRule(id); known {
		return nil
	}
	var ids []string
	for _, r := range catalog() {
		ids = append(ids, r.ID)
	}
	return policy.Invalid(at, "there is no rule %q", id).WithHint("'mcpbus config check --rules' lists them").Suggest(id, ids)
}

func (g *gate) judge(s *server, environments []map[string]string) policy.Verdict {
	switch {
	case !g.active:
		return policy.Verdict{}
	case s.scope == resolve.Enterprise:
	case g.exclusive != "":
		return policy.Verdict{Denied: true, Reason: g.exclusive + " exists, so only its servers load"}
	case g.pluginLock != "" && s.plugin == "":
		return policy.Verdict{Denied: true, Reason: "strictPluginOnlyCustomization in " + g.pluginLock + " leaves servers to plugins"}
	}
	return s.judgedBy(g.policy, environments)
}
