package resolve

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/resolve/entry"
)

// Selection is the flags that say which servers there are. A background process gets it whole.
type Selection struct {
	Dir                                                                string // of -C, which has been changed to already
	Files, PluginDirs, Set, SetEnv, Policies, SDKServers, Headers, Env []string
	Origin                                                             string // where server names resolve unless there is a Dir; empty for the working folder
	Connectors                                                         string
	IDE                                                                bool
	ShowSecrets                                                        bool              `json:"-"`
	Streams                                                            map[string][]byte // what pipes gave, since they can be read only once
}

// ReadsStdin reports whether stdin is taken by --config or --connectors.
func (s *Selection) ReadsStdin() bool { return slices.Contains(s.Files, "-") || s.Connectors == "-" }

// HasOverrides reports whether -H or -e was given.
func (s *Selection) HasOverrides() bool { return len(s.Headers)+len(s.Env) > 0 }

// Loader reads a selection's files when they are first needed. It is safe for concurrent use.
type Loader struct {
	*Selection
	ManagedDir string
	Dirs       disk.Dirs
	Stdin      io.Reader
	Secrets    *secret.Redactor // learns those of every target
	Warn, Note func(format string, args ...any)

	mu       sync.Mutex
	noted    map[string]bool
	urls     []string // that Named was given
	opened   *Gate
	resolved *Resolution
}

// Gate returns the policy and settings, read on first use.
func (l *Loader) Gate() (gate *Gate, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.opened == nil {
		l.opened, err = l.openGate()
	}
	return l.opened, err
}

// Resolution returns every configured server, resolved on first use.
func (l *Loader) Resolution() (*Resolution, error) {
	gate, err := l.Gate()
	if err != nil {
		return nil, err
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.resolved == nil {
		l.resolved, err = l.resolveAt(gate)
	}
	return l.resolved, err
}

// UsableResolution is Resolution for a command that connects. Broken settings fail it as a whole, not server by server.
func (l *Loader) UsableResolution() (*Resolution, error) {
	resolution, err := l.Resolution()
	if err != nil {
		return nil, err
	}
	return resolution, resolution.SettingsError()
}

// Reload reads every file afresh, but no pipe, and repeats no note. If it succeeds, Gate, Resolution and
// what is built on them give the new answer from then on.
func (l *Loader) Reload() (*Resolution, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	gate, err := l.openGate()
	if err != nil {
		return nil, err
	}
	resolution, err := l.resolveAt(gate)
	if err == nil {
		l.opened, l.resolved = gate, resolution
	}
	return resolution, err
}

func (l *Loader) openGate() (*Gate, error) {
	in, err := l.input()
	if err != nil {
		return nil, err
	}
	gate, err := Open(in)
	if err == nil {
		l.noteProblems(gate.Problems)
	}
	return gate, err
}

func (l *Loader) resolveAt(gate *Gate) (*Resolution, error) {
	resolution, err := gate.Resolve()
	if err == nil {
		l.noteProblems(slices.DeleteFunc(slices.Clone(resolution.Problems), func(p entry.Problem) bool { return !p.Fatal }))
	}
	return resolution, err
}

func (l *Loader) input() (Input, error) {
	in := Input{
		ManagedDir: l.ManagedDir, Environ: os.Environ(), Dirs: l.Dirs, Policies: l.Policies, PluginDirs: l.PluginDirs,
		Set: l.Set, SetEnv: l.SetEnv, IDE: l.IDE, SDKServers: l.SDKServers, ShowSecrets: l.ShowSecrets, Secrets: l.Secrets,
	}
	var err error
	in.WorkDir, err = l.Folder()
	if err != nil {
		return in, err
	}
	if l.Dir != "" || l.Origin != "" {
		in.Environ = append(in.Environ, "PWD="+in.WorkDir)
	}
	if l.Origin != "" {
		in.Policies, in.PluginDirs = absolute(in.Policies), absolute(in.PluginDirs)
	}
	if in.ManagedDir != "" {
		in.ManagedDir, _ = filepath.Abs(in.ManagedDir)
	}
	if in.Overrides, err = ParseOverrides(l.Headers, l.Env); err != nil {
		return in, err
	}
	for _, path := range l.Files {
		file, err := l.ReadNamed(path)
		if err != nil {
			return in, err
		}
		in.Configs = append(in.Configs, file)
	}
	if l.Connectors != "" {
		file, err := l.ReadNamed(l.Connectors)
		in.Connectors = &file
		return in, err
	}
	return in, nil
}

// Folder returns the folder in which server names resolve.
func (s *Selection) Folder() (string, error) {
	if s.Origin != "" && s.Dir == "" {
		return s.Origin, nil
	}
	return WorkingFolder()
}

// WorkingFolder is os.Getwd with an error for the user.
func WorkingFolder() (string, error) {
	folder, err := os.Getwd()
	if err != nil {
		return "", fault.New(fault.BadFile, "bad_directory", "cannot find the working folder: %w", err).WithHint("change to one that exists, or use -C")
	}
	return folder, nil
}

// absolute returns paths from the working folder, which is not always the one that names resolve in.
func absolute(paths []string) (all []string) {
	for _, path := range paths {
		if whole, err := filepath.Abs(path); err == nil {
			path = whole
		}
		all = append(all, path)
	}
	return all
}

// ReadNamed reads a file that a flag names, or stdin for "-".
func (l *Loader) ReadNamed(path string) (file Config, err error) {
	file.Path = Stdin
	if path != "-" {
		file.Path, _ = filepath.Abs(path) // the working folder was just found
	}
	if source, read := l.Streams[path]; read {
		return Config{Path: file.Path, Source: source}, nil
	}
	if path == "-" {
		file.Source, err = document.ReadAll(Stdin, l.Stdin)
	} else {
		file.Source, err = document.ReadNamed(file.Path)
	}
	// Such a word is not repeated, since it may hold secrets.
	if err != nil && (strings.HasPrefix(strings.TrimSpace(path), "{") || IsURL(path)) {
		return file, fault.New(fault.BadFile, "unreadable_file", "a file's path was expected, not JSON text or a URL").
			WithHint("save the text to a file, or pipe it in and give - as the path")
	}
	if info, statErr := os.Stat(path); err == nil && (path == "-" || statErr == nil && !info.Mode().IsRegular()) {
		if l.Streams == nil {
			l.Streams = map[string][]byte{}
		}
		l.Streams[path] = file.Source
	}
	return file, err
}

// noteProblems warns of each problem once. The caller holds l.mu.
func (l *Loader) noteProblems(problems []entry.Problem) {
	for _, problem := range problems {
		l.warnOnce(problem.String())
	}
}

func (l *Loader) warnOnce(text string) {
	if l.noted == nil {
		l.noted = map[string]bool{}
	}
	if !l.noted[text] {
		l.noted[text] = true
		l.Warn("%s", text)
	}
}

// ExplainMissing warns of what may explain a missing server, beyond the skipped files that every command names.
func (l *Loader) ExplainMissing(resolution *Resolution) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.noteProblems(resolution.Problems)
	if len(l.Files) == 0 {
		l.noteProblems(resolution.Misplaced())
	}
}

// CheckRules reads the settings and the policies anew, but no file of servers.
func (l *Loader) CheckRules() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	in, _ := l.input() // a file of servers that is missing has no bearing on the rules
	gate, err := Open(in)
	if err != nil {
		return err
	}
	return gate.SettingsError()
}
