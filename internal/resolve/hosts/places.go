package hosts

import (
	"cmp"
	"path/filepath"

	"mcpbus/internal/base/disk"
)

// UserFiles returns where the host keeps the user's own servers on a system, highest rank first.
// Claude Code's are package settings' to find.
func (h Host) UserFiles(goos, home string, getenv func(string) string) []string {
	if home == "" {
		return nil
	}
	xdg := cmp.Or(getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config"))
	apps := xdg
	switch goos {
	case "darwin":
		apps = filepath.Join(home, "Library", "Application Support")
	case "windows":
		apps = cmp.Or(getenv("APPDATA"), filepath.Join(home, "AppData", "Roaming"))
	}
	switch h {
	case VSCode:
		return append(within(apps, "Code/User/mcp.json", "Code/User/settings.json", "Code - Insiders/User/mcp.json", "Code - Insiders/User/settings.json"),
			within(home, ".vscode-server/data/User/mcp.json")...)
	case Cursor:
		return within(home, ".cursor/mcp.json")
	case ClaudeDesktop:
		return within(apps, "Claude/claude_desktop_config.json")
	case Gemini:
		return within(cmp.Or(getenv("GEMINI_CLI_HOME"), home), ".gemini/settings.json")
	case Codex:
		return within(cmp.Or(getenv("CODEX_HOME"), filepath.Join(home, ".codex")), "config.toml")
	case OpenCode:
		files := within(xdg, "opencode/opencode.jsonc", "opencode/opencode.json", "opencode/config.json")
		if named := getenv("OPENCODE_CONFIG"); named != "" {
			return append([]string{named}, files...)
		}
		return files
	default:
		return nil
	}
}

// ProjectFiles returns where the host finds a project's servers, highest rank first: in the working folder,
// and in those above it up to the root of its repository.
func (h Host) ProjectFiles(workDir string) (files []string) {
	for folder := range disk.Ancestors(workDir) {
		files = append(files, within(folder, h.projectNames()...)...)
		if disk.NameExists(filepath.Join(folder, ".git")) {
			return files
		}
	}
	return within(workDir, h.projectNames()...)
}

func (h Host) projectNames() []string {
	switch h {
	case VSCode:
		return []string{".vscode/mcp.json", ".vscode/settings.json", ".devcontainer/devcontainer.json", ".devcontainer.json"}
	case Cursor:
		return []string{".cursor/mcp.json"}
	case Gemini:
		return []string{".gemini/settings.json"}
	case Codex:
		return []string{".codex/config.toml"}
	case OpenCode:
		return []string{".opencode/opencode.jsonc", ".opencode/opencode.json", "opencode.jsonc", "opencode.json"}
	default:
		return nil
	}
}

func within(folder string, names ...string) []string {
	paths := make([]string, len(names))
	for i, name := range names {
		paths[i] = filepath.Join(folder, filepath.FromSlash(name))
	}
	return paths
}
