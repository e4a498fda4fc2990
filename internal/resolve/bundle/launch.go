package bundle

import (
	"cmp"
	"fmt"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/resolve/entry"
)

// Platform returns this system's name as manifests spell it.
func Platform() string {
	if runtime.GOOS == "windows" {
		return "win32"
	}
	return runtime.GOOS
}

// Supports returns an error if the manifest lists its platforms and this is not one of them.
func (m *Manifest) Supports(platform string) error {
	if len(m.Platforms) == 0 || slices.Contains(m.Platforms, platform) {
		return nil
	}
	return fmt.Errorf("the bundle runs only on %s, and this is %s", strings.Join(m.Platforms, ", "), platform)
}

// Config returns what runs on a platform, with its placeholders as written, and where that is written.
// An override replaces the command, the arguments or the environment whole.
func (m *Manifest) Config(platform string) (entry.Entry, document.Node) {
	if !m.config.Exists() {
		args := []string{"run", "--directory", "${__dirname}", m.EntryPoint}
		return entry.Entry{Type: entry.Stdio, Command: "uv", Args: args}, m.Document.Root().Get("server")
	}
	return m.overridden(m.config.Get("platform_overrides", platform)), m.config
}

// Variants returns what runs on each platform: the base configuration, and then each override.
func (m *Manifest) Variants() []entry.Entry {
	if !m.config.Exists() {
		only, _ := m.Config(Platform())
		return []entry.Entry{only}
	}
	variants := []entry.Entry{m.overridden(document.Node{})}
	for _, platform := range m.config.Get("platform_overrides").Members() {
		variants = append(variants, m.overridden(platform.Value))
	}
	return variants
}

func (m *Manifest) overridden(override document.Node) entry.Entry {
	field := func(name string) document.Node {
		if value := override.Get(name); value.Exists() {
			return value
		}
		return m.config.Get(name)
	}
	e := entry.Entry{Type: entry.Stdio, Command: field("command").Text(), Env: map[string]string{}}
	e.Args, _ = field("args").Strings()
	for _, member := range field("env").Members() {
		e.Env[member.Name()] = member.Value.Text()
	}
	return e
}

// Variable returns the value of a placeholder that every bundle may use, apart from its options.
func (b *Bundle) Variable(name, home string) (string, bool) {
	switch name {
	case "__dirname":
		return cmp.Or(b.Dir, b.Path), true
	case "pathSeparator", "/":
		return string(filepath.Separator), true
	case "HOME":
		return home, home != ""
	case "DESKTOP", "DOCUMENTS", "DOWNLOADS":
		return filepath.Join(home, name[:1]+strings.ToLower(name[1:])), home != ""
	}
	return "", false
}

// Command returns where a command of the manifest lies, once its placeholders are filled in. A
// relative path is taken from the bundle's folder; a bare name is too, if the bundle is a binary of that name.
func (b *Bundle) Command(command, platform string) string {
	binary := b.Manifest.Type == "binary"
	dir := cmp.Or(b.Dir, b.Path)
	isPath := strings.ContainsAny(command, `/\`) || binary && command == b.Manifest.EntryPoint
	if isPath && filepath.IsLocal(command) && !strings.HasPrefix(command, "${") {
		command = filepath.Join(dir, command)
	}
	if binary && platform == "win32" && strings.HasPrefix(command, dir) && filepath.Ext(command) == "" {
		command += ".exe"
	}
	return command
}

// Holds reports whether a relative path names a file or folder of the unpacked bundle.
func (b *Bundle) Holds(path string) bool {
	return b.Dir != "" && filepath.IsLocal(path) && filepath.Clean(path) != "." && disk.NameExists(filepath.Join(b.Dir, path))
}
