package check

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/bundle"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/hosts"
)

// kind is what a file is taken for.
type kind int

const (
	unrelated        kind = iota
	projectFile           // .mcp.json
	serversFile           // another host's file, or one that can be handed to a host
	unreadFile            // one where Claude Code never looks
	possibleFile          // one that holds servers only if its content says so
	stateFile             // .claude.json
	settingsFile          // a project's
	managedFile           // managed settings, kept in a repository
	agentFile             // a subagent, whose front matter may define servers
	otherAgentFile        // the same for Gemini CLI or Codex
	copilotAgentFile      // the same for GitHub Copilot
	lockFile              // mcp.lock.json
	npmrcFile             // decides where npx fetches from
	pluginManifest        // .claude-plugin/plugin.json
	catalogFile           // .claude-plugin/marketplace.json
	otherManifest         // .codex-plugin/plugin.json and the like
	bundleFile            // .mcpb or .dxt
	bundleManifest        // manifest.json, which may be anything
)

// classify goes by a path's names alone. It ignores their case, as macOS and Windows do.
func classify(dir, name string) kind {
	folder, name := fold(filepath.Base(dir)), fold(name)
	switch {
	case folder == ".claude-plugin" && name == "plugin.json":
		return pluginManifest
	case name == "plugin.json" && strings.HasPrefix(folder, ".") && strings.HasSuffix(folder, "-plugin"):
		return otherManifest
	case folder == ".claude-plugin" && name == "marketplace.json":
		return catalogFile
	case (folder == ".claude" || folder == ".claude-plugin") && (name == ".mcp.json" || name == "mcp.json"):
		return unreadFile
	case name == ".mcp.json":
		return projectFile
	case folder == ".claude" && (name == "settings.json" || name == "settings.local.json"):
		return settingsFile
	case name == "managed-settings.json", folder == "managed-settings.d" && strings.HasSuffix(name, ".json"):
		return managedFile
	case name == ".claude.json":
		return stateFile
	case name == "mcp.lock.json":
		return lockFile
	case name == ".npmrc":
		return npmrcFile
	case name == "manifest.json":
		return bundleManifest
	case bundle.IsBundle(name):
		return bundleFile
	case folder == "agents" && hosts.AgentOf(fold(filepath.Join(dir, name))) != "":
		return otherAgentFile
	case strings.HasSuffix(name, ".md"):
		if folder == "agents" && fold(filepath.Base(filepath.Dir(dir))) == ".github" {
			return copilotAgentFile
		}
		if strings.Contains(fold(filepath.ToSlash(dir))+"/", "/.claude/agents/") {
			return agentFile
		}
	case folder == ".vscode" && name == "settings.json", strings.HasSuffix(name, ".code-workspace"), strings.HasSuffix(name, "devcontainer.json"):
		return possibleFile
	case name == "managed-mcp.json", name == "opencode.jsonc", (isHostFolder(folder) || strings.HasSuffix(name, ".json")) && hosts.At(folder+"/"+name) != "":
		return serversFile
	case name == "mcp.json", name == "mcp_config.json", name == "mcp-config.json", name == "gemini-extension.json":
		return possibleFile
	}
	return unrelated
}

// fold also maps the letters outside ASCII that a file system takes for s and k.
func fold(name string) string { return strings.ReplaceAll(strings.ToLower(name), "ſ", "s") }

func isHostFolder(name string) bool {
	switch name {
	case ".claude", ".claude-plugin", ".vscode", ".cursor", ".gemini", ".codex", ".opencode", ".devcontainer":
		return true
	}
	return false
}

// isSkipped reports whether the walk leaves a folder out. Under .claude any name may be a plugin's or an agent's.
func isSkipped(dir, name string) bool {
	switch name {
	case ".git":
		return true
	case "node_modules", "bower_components", "vendor", ".venv", "venv", "site-packages", "__pycache__", ".tox":
		parent := fold(filepath.ToSlash(dir)) + "/"
		return !strings.HasSuffix(parent, "/.claude/skills/") && !strings.Contains(parent, "/.claude/agents/")
	}
	return false
}

// isLoadedFolder reports whether a host looks into a folder because of where it is and what it is called.
func isLoadedFolder(path string) bool {
	path = fold(filepath.ToSlash(path))
	return isHostFolder(filepath.Base(path)) || strings.Contains(path+"/", "/.claude/agents/") ||
		strings.HasSuffix(path, "/.gemini/agents") || strings.HasSuffix(path, "/.codex/agents") ||
		strings.HasSuffix(path, "/.claude/skills") || strings.HasSuffix(filepath.ToSlash(filepath.Dir(path)), "/.claude/skills")
}

type file struct {
	path     string
	kind     kind
	regular  bool   // known to be, so that opening it can't block
	listedAs string // the name that a catalog gives a plugin with no manifest
}

// walker finds the files of one project.
type walker struct {
	*project
	group errgroup.Group

	mu       sync.Mutex
	files    []file
	links    []string
	problems []entry.Problem
}

// walk returns the project's files in order. Links are followed in rounds, and each only once for each
// name that it is reached by, so that no loop goes on and the outcome doesn't depend on timing.
func (p *project) walk() ([]file, []entry.Problem) {
	w := walker{project: p}
	w.group.SetLimit(runtime.GOMAXPROCS(0))
	w.folder(p.root)
	followed := map[[2]string]bool{}
	for links := w.takeLinks(); len(links) > 0; links = w.takeLinks() {
		for _, link := range links {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(link))
			key := [2]string{filepath.Join(dir, filepath.Base(link))}
			if isLoadedFolder(link) || isLoadedFolder(filepath.Dir(link)) {
				key[1] = filepath.Base(filepath.Dir(link)) + "/"
			}
			if !followed[key] {
				followed[key] = true
				w.follow(link)
			}
		}
	}
	slices.SortFunc(w.files, func(a, b file) int { return cmp.Compare(a.path, b.path) })
	return w.files, w.problems
}

// takeLinks waits for the round to end, and returns the links that it met.
func (w *walker) takeLinks() []string {
	_ = w.group.Wait()
	links := w.links
	w.links = nil
	slices.Sort(links)
	return links
}

func (w *walker) folder(dir string) {
	children, err := os.ReadDir(dir)
	if err != nil {
		w.report(entry.Problem{
			Rule: entry.RuleUnreadable, Position: document.Position{File: dir},
			Message: fmt.Sprintf("the folder cannot be read (%v)", errors.Unwrap(err)), Fix: "check its permissions",
		})
	}
	for _, child := range children {
		name := child.Name()
		switch kind := classify(dir, name); {
		case w.untracked != nil && w.untracked[filepath.Join(dir, name)]:
		case child.Type() == fs.ModeSymlink:
			w.mu.Lock()
			w.links = append(w.links, filepath.Join(dir, name))
			w.mu.Unlock()
		case child.IsDir():
			if path := filepath.Join(dir, name); !isSkipped(dir, name) && !w.group.TryGo(func() error { w.folder(path); return nil }) {
				w.folder(path)
			}
		case kind != unrelated:
			w.add(file{path: filepath.Join(dir, name), kind: kind, regular: child.Type().IsRegular()})
		}
	}
}

func (w *walker) follow(link string) {
	dir, name := filepath.Dir(link), filepath.Base(link)
	kind, loaded := classify(dir, name), isLoadedFolder(link)
	target, inside := w.target(link)
	switch {
	case isSkipped(dir, name):
	case !inside:
		if loaded || kind != unrelated && kind != bundleManifest && kind != npmrcFile {
			w.report(outsideLink(link))
		}
	case !disk.IsDir(target):
		if kind != unrelated {
			w.add(file{path: link, kind: kind})
		}
	case loaded || !w.covers(target):
		w.folder(link)
	}
}

func outsideLink(path string) entry.Problem {
	return entry.Problem{
		Rule: ruleOutsideLink, Position: document.Position{File: path},
		Message: "this path is a link that leads out of the repository or nowhere, so what it holds differs from one machine to the next",
		Fix:     "commit the file itself, or link to one in the repository",
	}
}

// covers reports whether the walk reaches a real folder without the help of a link.
func (w *walker) covers(target string) bool {
	root, _ := filepath.EvalSymlinks(w.root)
	if !disk.Contains(root, target) {
		return false
	}
	for ; target != root; target = filepath.Dir(target) {
		if isSkipped(filepath.Dir(target), filepath.Base(target)) {
			return false
		}
	}
	return true
}

func (w *walker) add(f file) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.files = append(w.files, f)
}

func (w *walker) report(problem entry.Problem) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.problems = append(w.problems, problem)
}
