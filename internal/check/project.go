package check

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/entry"
)

// project is one PATH of a check.
type project struct {
	gate      *gate
	inventory bool
	given     string // its folder, as the user wrote it
	root      string // the same, absolute
	only      string // the file, if one was named

	untracked map[string]bool // the files and folders that the walk leaves out

	// boundary is the real path of the repository, beyond which no link is followed.
	boundary func() string
	settings projectSettings
	catalogs catalogs
	reports  []*report
	walked   []string // the paths of the files that it found, in order

	mayRunNPM atomic.Bool // it has a server that an .npmrc could redirect

	drawn       *sync.Map // under --base, the paths of the files that the check depends on
	original    *project  // if this is its copy at the base
	editsPolicy bool      // a policy file lies in the repository, and differs from the base's
	err         error     // why the base could not be judged
}

func openProjects(ctx context.Context, g *gate, options Options) ([]*project, error) {
	paths := options.Paths
	if len(paths) == 0 {
		paths = []string{"."}
	}
	workDir, err := os.Getwd()
	if err != nil {
		return nil, fault.New(fault.BadFile, "unreadable_file", "cannot find the working folder: %w", err).WithHint("change to one that exists")
	}
	var untracked map[string]bool
	if options.Tracked {
		if untracked, err = listUntracked(ctx, workDir); err != nil {
			return nil, err
		}
	}
	var projects []*project
	seen := map[string]bool{}
	for _, path := range paths {
		info, err := os.Stat(path)
		if err != nil {
			return nil, fault.New(fault.BadFile, "unreadable_file", "cannot check %s: %w", path, errors.Unwrap(err)).WithHint("name a folder or a file that exists")
		}
		p := &project{gate: g, inventory: options.Inventory, untracked: untracked, given: filepath.Clean(path), root: disk.Resolve(workDir, path)}
		if seen[p.root] {
			continue
		}
		seen[p.root] = true
		if !info.IsDir() {
			p.only, p.root, p.given = p.root, filepath.Dir(p.root), filepath.Dir(p.given)
		}
		p.boundary = sync.OnceValue(p.findBoundary)
		if g.compares {
			p.drawn = &sync.Map{}
		}
		projects = append(projects, p)
	}
	return projects, nil
}

func (p *project) findBoundary() string {
	root, _ := filepath.EvalSymlinks(p.root)
	for dir := root; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if disk.NameExists(filepath.Join(dir, ".git")) {
			return dir
		}
	}
	if p.only != "" && classify(p.root, filepath.Base(p.only)) >= pluginManifest {
		return filepath.Dir(root)
	}
	return root
}

// target returns the real path of a path, and whether it exists within the repository.
func (p *project) target(path string) (string, bool) {
	target, err := filepath.EvalSymlinks(path)
	return target, err == nil && disk.Contains(p.boundary(), target)
}

// readInside reads a file that another names. One outside the repository counts as missing.
func (p *project) readInside(path string) ([]byte, error) {
	p.drawOn(path)
	target, inside := p.target(path)
	if !inside {
		return nil, os.ErrNotExist
	}
	return document.ReadFile(target)
}

// escapes reports whether a link takes a path, which need not exist, out of the repository or nowhere.
func (p *project) escapes(path string) bool {
	for path != filepath.Dir(path) && !disk.NameExists(path) {
		path = filepath.Dir(path)
	}
	_, inside := p.target(path)
	return !inside
}

// check reads the settings and catalogs first, since they say where plugins lie and what variables hold,
// then the plugins, then the files that no plugin has read, and last each .npmrc, which only some servers heed.
func (p *project) check(ctx context.Context) {
	first := p.newReport()
	p.reports = []*report{first}
	files := p.files(first)
	for _, f := range files {
		p.drawOn(f.path)
		p.walked = append(p.walked, f.path)
	}
	p.each(ctx, files, func(k kind) bool { return k == settingsFile }, (*report).checkSettings)
	p.settings.merge()

	roots := first.findPlugins(files)
	read := map[string]bool{}
	for _, r := range append(slices.Clip(p.each(ctx, roots, nil, (*report).checkPlugin)), first) {
		for _, path := range r.read {
			read[path] = true
		}
	}
	files = slices.DeleteFunc(files, func(f file) bool { return read[f.path] })
	last := p.each(ctx, files, func(k kind) bool {
		return k != settingsFile && k != pluginManifest && k != catalogFile && k != npmrcFile
	}, (*report).checkFile)
	first.findCollisions(last)
	first.checkPermissions()
	p.each(ctx, files, func(k kind) bool { return k == npmrcFile }, (*report).checkNpmrc)
}

func (p *project) files(r *report) []file {
	if p.only != "" {
		switch kind := classify(p.root, filepath.Base(p.only)); kind {
		case unrelated, possibleFile, unreadFile:
			return []file{{path: p.only, kind: max(kind, serversFile)}}
		default:
			return []file{{path: p.only, kind: kind}}
		}
	}
	files, problems := p.walk()
	r.addAll("", problems)
	for _, f := range files {
		r.checkCase(f)
	}
	return files
}

// each gives every file of a wanted kind a report of its own.
func (p *project) each(ctx context.Context, files []file, wanted func(kind) bool, check func(*report, file)) []*report {
	type job struct {
		*report
		file
	}
	var jobs []job
	start := len(p.reports)
	for _, f := range files {
		if wanted == nil || wanted(f.kind) {
			jobs = append(jobs, job{p.newReport(), f})
			p.reports = append(p.reports, jobs[len(jobs)-1].report)
		}
	}
	inParallel(ctx, jobs, func(j job) { check(j.report, j.file) })
	return p.reports[start:]
}

// checkCase reports a file that the hosts read on macOS and Windows, but that our readers may not find on Linux.
func (r *report) checkCase(f file) {
	name := filepath.Base(f.path)
	switch folder := filepath.Base(filepath.Dir(f.path)); f.kind {
	case projectFile:
	case settingsFile, pluginManifest, catalogFile, serversFile:
		if isHostFolder(fold(folder)) {
			name = folder + "/" + name
		}
	default:
		return
	}
	if name != fold(name) {
		r.add("", entry.Problem{
			Rule: ruleFileCase, Position: document.Position{File: f.path},
			Message: fmt.Sprintf("macOS and Windows read this as %s, and Linux doesn't", fold(name)), Fix: "spell it in lower case",
		})
	}
}
