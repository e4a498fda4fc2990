// Package settings finds and reads Claude Code's own files: its state file and its layers of settings.
package settings

import (
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
)

// Places are the folders that decide which files the host reads. Those of a user are empty without a home.
type Places struct {
	WorkDir    string // with symlinks resolved
	Project    string // the key of ~/.claude.json's projects: the repository's main checkout, else WorkDir
	Home       string
	ConfigDir  string // ~/.claude
	StateFile  string // ~/.claude.json
	ManagedDir string
}

// Locate returns the places for an absolute working folder.
func Locate(workDir, managedDir string, env Env) Places {
	p := Places{WorkDir: realPath(workDir), ManagedDir: managedDir, Home: env.Get("HOME")}
	if runtime.GOOS == "windows" {
		p.Home = env.Get("USERPROFILE")
	}
	p.Project = cmp.Or(repository(p.WorkDir), p.WorkDir)
	if dir := env.Get("CLAUDE_CONFIG_DIR"); dir != "" {
		p.ConfigDir = disk.Resolve(p.WorkDir, dir)
		p.StateFile = filepath.Join(p.ConfigDir, ".claude.json")
	} else if p.Home != "" {
		p.ConfigDir, p.StateFile = filepath.Join(p.Home, ".claude"), filepath.Join(p.Home, ".claude.json")
	}
	if legacy := filepath.Join(p.ConfigDir, ".config.json"); p.ConfigDir != "" && disk.Exists(legacy) {
		p.StateFile = legacy
	}
	return p
}

// repository returns the main checkout of the repository that dir is in, or "".
func repository(dir string) string {
	for folder := range disk.Ancestors(dir) {
		if info, err := os.Stat(filepath.Join(folder, ".git")); err == nil {
			if info.IsDir() {
				return folder
			}
			return cmp.Or(mainCheckout(folder), folder)
		}
	}
	return ""
}

// mainCheckout returns the checkout of which folder is a worktree, or "". That one must list the worktree,
// or any folder could borrow another's trust.
func mainCheckout(folder string) string {
	link := filepath.Join(folder, ".git")
	private := linkedPath(link, "gitdir:")
	if private == "" {
		return ""
	}
	common := linkedPath(filepath.Join(private, "commondir"), "")
	if filepath.Dir(private) != filepath.Join(common, "worktrees") || linkedPath(filepath.Join(private, "gitdir"), "") != realPath(link) {
		return ""
	}
	if filepath.Base(common) == ".git" {
		return filepath.Dir(common)
	}
	return common
}

// linkedPath returns the path that one of git's files holds after prefix, or "".
func linkedPath(file, prefix string) string {
	content, err := document.ReadFile(file)
	path, ok := strings.CutPrefix(string(content), prefix)
	if err != nil || !ok {
		return ""
	}
	return realPath(disk.Resolve(filepath.Dir(file), strings.TrimSpace(path)))
}

// atHome reports whether dir, whose symlinks are resolved, is the home folder.
func (p Places) atHome(dir string) bool { return p.Home != "" && realPath(p.Home) == dir }

// localFolders returns the folders whose .claude/settings.local.json counts, lowest rank first.
func (p Places) localFolders() []string {
	if p.Project == p.WorkDir || p.atHome(p.Project) || !ownedByUser(p.Project) {
		return []string{p.WorkDir}
	}
	return []string{p.WorkDir, p.Project}
}

func realPath(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return path
}
