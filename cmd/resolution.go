package cmd

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/document"
	"mcpbus/internal/fault"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

// gate returns the policy and settings, read on first use.
func (a *app) gate() (gate *resolve.Gate, err error) {
	a.config.mu.Lock()
	defer a.config.mu.Unlock()
	if a.config.opened == nil {
		a.config.opened, err = a.openGate()
	}
	return a.config.opened, err
}

// resolution returns every configured server, resolved on first use.
func (a *app) resolution() (*resolve.Resolution, error) {
	gate, err := a.gate()
	if err != nil {
		return nil, err
	}
	a.config.mu.Lock()
	defer a.config.mu.Unlock()
	if a.config.resolved == nil {
		a.config.resolved, err = a.resolveAt(gate)
	}
	return a.config.resolved, err
}

// usableResolution is resolution for a command that connects. Broken settings fail it as a whole, not server by server.
func (a *app) usableResolution() (*resolve.Resolution, error) {
	resolution, err := a.resolution()
	if err != nil {
		return nil, err
	}
	return resolution, resolution.SettingsError()
}

// resolveAgain reads every file afresh, but no pipe, and repeats no note. If it succeeds, gate, resolution and
// what is built on them give the new answer from then on.
func (a *app) resolveAgain() (*resolve.Resolution, error) {
	a.config.mu.Lock()
	defer a.config.mu.Unlock()
	gate, err := a.openGate()
	if err != nil {
		return nil, err
	}
	resolution, err := a.resolveAt(gate)
	if err == nil {
		a.config.opened, a.config.resolved = gate, resolution
	}
	return resolution, err
}

func (a *app) openGate() (*resolve.Gate, error) {
	in, err := a.resolveInput()
	if err != nil {
		return nil, err
	}
	gate, err := resolve.Open(in)
	if err == nil {
		a.noteProblems(gate.Problems)
	}
	return gate, err
}

func (a *app) resolveAt(gate *resolve.Gate) (*resolve.Resolution, error) {
	resolution, err := gate.Resolve()
	if err == nil {
		a.noteProblems(slices.DeleteFunc(slices.Clone(resolution.Problems), func(p entry.Problem) bool { return !p.Fatal }))
	}
	return resolution, err
}

func (a *app) resolveInput() (resolve.Input, error) {
	config := &a.config
	in := resolve.Input{
		ManagedDir: a.managedDir, Environ: os.Environ(), Dirs: a.dirs, Policies: config.policies, PluginDirs: config.pluginDirs,
		Set: config.set, SetEnv: config.setEnv, IDE: config.ide, SDKServers: config.sdkServers, ShowSecrets: config.showSecrets, Secrets: a.secrets(),
	}
	var err error
	if in.WorkDir, err = os.Getwd(); err != nil {
		return in, fault.New(fault.BadFile, "bad_directory", "cannot find the working folder: %w", err).WithHint("change to one that exists, or use -C")
	}
	if a.workDir != "" {
		in.Environ = append(in.Environ, "PWD="+in.WorkDir)
	}
	if in.ManagedDir != "" && !filepath.IsAbs(in.ManagedDir) {
		in.ManagedDir = filepath.Join(in.WorkDir, in.ManagedDir)
	}
	if in.Overrides, err = resolve.ParseOverrides(config.headers, config.env); err != nil {
		return in, err
	}
	for _, path := range config.files {
		file, err := a.readNamed(path)
		if err != nil {
			return in, err
		}
		in.Configs = append(in.Configs, file)
	}
	if config.connectors != "" {
		file, err := a.readNamed(config.connectors)
		in.Connectors = &file
		return in, err
	}
	return in, nil
}

// readNamed reads a file that a flag names, or stdin for "-".
func (a *app) readNamed(path string) (file resolve.Config, err error) {
	if file.Path = resolve.Stdin; path != "-" {
		file.Path, _ = filepath.Abs(path) // the working folder was just found
	}
	if source, read := a.config.streams[path]; read {
		return resolve.Config{Path: file.Path, Source: source}, nil
	}
	if path == "-" {
		file.Source, err = document.ReadAll(resolve.Stdin, a.In)
	} else {
		file.Source, err = document.ReadNamed(file.Path)
	}
	// Such a word is not repeated, since it may hold secrets.
	if err != nil && (strings.HasPrefix(strings.TrimSpace(path), "{") || resolve.IsURL(path)) {
		return file, fault.New(fault.BadFile, "unreadable_file", "a file's path was expected, not JSON text or a URL").
			WithHint("save the text to a file, or pipe it in and give - as the path")
	}
	if info, statErr := os.Stat(path); err == nil && (path == "-" || statErr == nil && !info.Mode().IsRegular()) {
		if a.config.streams == nil {
			a.config.streams = map[string][]byte{}
		}
		a.config.streams[path] = file.Source
	}
	return file, err
}

// noteProblems warns of each problem once. The caller holds a.config.mu.
func (a *app) noteProblems(problems []entry.Problem) {
	for _, problem := range problems {
		a.warnOnce(problem.String())
	}
}

func (a *app) warnOnce(text string) {
	if a.config.noted == nil {
		a.config.noted = map[string]bool{}
	}
	if !a.config.noted[text] {
		a.config.noted[text] = true
		a.warnf("%s", text)
	}
}

// noteAll warns of what may explain a missing server, beyond the skipped files that every command names.
func (a *app) noteAll(resolution *resolve.Resolution) {
	a.config.mu.Lock()
	defer a.config.mu.Unlock()
	a.noteProblems(resolution.Problems)
	if len(a.config.files) == 0 {
		a.noteProblems(resolution.Misplaced())
	}
}
