package check

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"mcpbus/internal/base/disk"
)

// checkAgainst is check that also marks the findings which the project had at a revision. That is judged in a
// temporary copy of the files that matter.
func (p *project) checkAgainst(ctx context.Context, name string) error {
	base, err := openRevision(ctx, p.boundary(), name)
	if err != nil {
		return err
	}
	defer base.close()
	p.check(ctx)
	now := p.versions()
	for _, path := range p.gate.files {
		p.drawOn(path)
	}
	files, err := base.list(p.matters(now))
	if err != nil {
		return err
	}

	temporary, err := os.MkdirTemp("", "mcpbus-base-")
	if err != nil {
		return base.failed(err)
	}
	defer os.RemoveAll(temporary)
	past, err := p.copyIn(temporary)
	if err != nil {
		return base.failed(err)
	}
	if err := base.copyTo(past.boundary(), files); err != nil {
		return err
	}
	past.check(ctx)

	had, earlier := map[version]int{}, map[fingerprint][]source{}
	for _, f := range past.versions() {
		had[f.version]++
		earlier[f.version.fingerprint] = f.sources
	}
	edited := func(path string) bool {
		then := filepath.Join(past.boundary(), p.inRepository(path))
		return disk.Exists(then) && hashFile(then) != hashFile(path)
	}
	for _, f := range now {
		switch program := slices.IndexFunc(f.programs, edited); {
		case had[f.version] == 0:
			f.explainNew(changed(earlier[f.version.fingerprint], f.sources))
		case program >= 0:
			f.explainNew(filepath.ToSlash(p.inRepository(f.programs[program])))
		default:
			had[f.version]--
			f.Old = !f.isCredential()
		}
	}
	for _, path := range p.gate.files {
		if real, inside := p.target(path); inside && hashFile(filepath.Join(past.boundary(), p.inRepository(real))) != hashFile(real) {
			p.editsPolicy = true
		}
	}
	return nil
}

// changed names the first source of an entry that differs between two revisions, or returns "".
func changed(was, now []source) string {
	for i := range min(len(was), len(now)) {
		if was[i] != now[i] {
			return now[i].name
		}
	}
	return ""
}

// explainNew says why a finding that the base had too counts as new.
func (f *found) explainNew(changed string) {
	if !f.isCredential() {
		f.Changed = withoutTokens(changed)
	}
}

// copyIn returns the same project in an empty repository under a folder. Names are kept, since they say what a file is.
func (p *project) copyIn(folder string) (*project, error) {
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, err
	}
	top := filepath.Join(folder, filepath.Base(p.boundary()))
	root, _ := filepath.EvalSymlinks(p.root)
	past := &project{original: p, gate: p.gate, given: p.given, root: filepath.Join(top, p.inRepository(root)), boundary: func() string { return top }, drawn: &sync.Map{}}
	if p.only != "" {
		past.only = filepath.Join(past.root, filepath.Base(p.only))
	}
	return past, os.MkdirAll(top, 0o700)
}

// inRepository returns a real path as counted from the top of the repository.
func (p *project) inRepository(real string) string {
	relative, _ := filepath.Rel(p.boundary(), real)
	return relative
}

// drawOn notes that the check depends on a file, which need not exist, so that its earlier version is fetched.
func (p *project) drawOn(path string) {
	if p.drawn != nil {
		p.drawn.Store(path, true)
	}
}

// matters returns a test for the parts of a revision that its check needs: what the walk would take, and what the
// working tree's check drew on.
func (p *project) matters(findings []versioned) func(object) bool {
	top := p.boundary()
	root, _ := filepath.EvalSymlinks(p.root)
	needed := map[string]bool{}
	need := func(path string) {
		for path := range disk.Ancestors(path) {
			needed[path] = true
		}
	}
	need(root)
	for key := range p.drawn.Range {
		path, _ := key.(string)
		if below, err := filepath.Rel(p.root, path); err == nil {
			need(filepath.Join(root, below))
		}
		if real, inside := p.target(path); inside {
			need(real)
		}
	}
	// A finding that something is missing must not seem old because the copy lacks it too.
	misses := slices.ContainsFunc(findings, func(f versioned) bool { rule, _ := findRule(f.Rule); return rule.hides })
	return func(o object) bool {
		path := filepath.Join(top, o.path)
		dir, name := filepath.Dir(path), filepath.Base(path)
		switch {
		case needed[path]:
			return true
		case o.isFolder():
			return misses || disk.Contains(root, path) && !isSkipped(dir, name)
		}
		return o.isLink() || classify(dir, name) != unrelated || misses && !disk.NameExists(path)
	}
}
