package lsp

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve"
)

// Planner decides which servers a command is about, and in which workspaces.
type Planner struct {
	Languages         *resolve.Languages
	Server, Workspace string // those that the user chose, or ""
	WorkDir, Home     string
}

// Job is a server in one workspace, and the places that it is asked about.
type Job struct {
	Target *resolve.LanguageTarget
	Spec   Spec
	Places []Place
	// OneOfMany is for a server that nobody named: if it fails, the others' answers still count.
	OneOfMany bool
}

func (p Planner) newJob(target *resolve.LanguageTarget, file string) (*Job, error) {
	root, err := workspace(cmp.Or(p.Workspace, target.Definition.WorkspaceFolder), p.WorkDir, p.Home, file)
	spec := Spec{Name: target.Name(), Definition: target.Definition, Dir: target.Dir(), Environ: target.Environ(), Root: root}
	return &Job{Target: target, Spec: spec}, err
}

func (p Planner) jobFor(file string) (*Job, error) {
	choose, by := p.Languages.ForFile, file
	if p.Server != "" {
		choose, by = p.Languages.Named, p.Server
	}
	target, err := choose(by)
	if err != nil {
		return nil, err
	}
	return p.newJob(target, file)
}

// ForPlaces gives each place to the server and the workspace of its file. A place that can't be asked about is refused first.
func (p Planner) ForPlaces(places []Place) (jobs []*Job, err error) {
	if _, err := readTexts(places); err != nil {
		return nil, err
	}
	byKind := map[[2]string]*Job{}
	for _, place := range places {
		_, suffix, _ := strings.Cut(filepath.Base(place.File), ".")
		kind := [2]string{filepath.Dir(place.File), suffix}
		if byKind[kind] == nil {
			if byKind[kind], err = p.jobFor(place.File); err != nil {
				return nil, err
			}
			jobs = append(jobs, byKind[kind])
		}
		byKind[kind].Places = append(byKind[kind].Places, place)
	}
	return merge(jobs), nil
}

// merge joins the jobs that one server can do.
func merge(jobs []*Job) (merged []*Job) {
	byKey := map[string]*Job{}
	for _, job := range jobs {
		key := job.Spec.Key()
		if first := byKey[key]; first != nil {
			first.Places = append(first.Places, job.Places...)
		} else {
			byKey[key], merged = job, append(merged, job)
		}
	}
	return merged
}

// ForWorkspace returns a job for the chosen server or, if there is none, for each that has files in the workspace.
// Each is shown one such file, without which some servers load no project.
func (p Planner) ForWorkspace() (jobs []*Job, err error) {
	targets := make([]*resolve.LanguageTarget, 1)
	if p.Server != "" {
		targets[0], err = p.Languages.Named(p.Server)
	} else {
		targets, err = p.Languages.Active()
	}
	if err != nil {
		return nil, err
	}
	for _, target := range targets {
		job, err := p.newJob(target, "")
		if err != nil {
			return nil, err
		}
		if len(target.Definition.Languages) > 0 {
			job.Places = sample(job.Spec.Root, target.Serves)
		}
		if job.Places != nil || len(targets) == 1 {
			jobs = append(jobs, job)
		}
	}
	if jobs == nil {
		return nil, fault.New(fault.Usage, "no_language_server", "the workspace has no file that a language server is configured for").
			WithHint("name its folder with --workspace; 'mcpbus lsp list' shows the servers")
	}
	for _, job := range jobs {
		job.OneOfMany = len(jobs) > 1
	}
	return jobs, nil
}

// ToKeep returns the servers that words stand for, each of which is a server's name or a file. No words stand for ForWorkspace's.
func (p Planner) ToKeep(words []string) (jobs []*Job, err error) {
	if len(words) == 0 {
		words = []string{p.Server}
	}
	var files []string
	for _, word := range words {
		if word != "" && p.isFile(word) {
			files = append(files, word)
			continue
		}
		chosen := p
		chosen.Server = word
		named, err := chosen.ForWorkspace()
		if err != nil {
			return nil, err
		}
		for _, job := range named {
			// The workspace must be the one that a question about its files will go to.
			if job.Places != nil {
				asked, err := p.newJob(job.Target, job.Places[0].File)
				if err != nil {
					return nil, err
				}
				job.Spec = asked.Spec
			}
		}
		jobs = append(jobs, named...)
	}
	ofFiles, err := p.ForPlaces(Files(files))
	return merge(append(jobs, ofFiles...)), err
}

// isFile reports whether a word stands for a file rather than a server.
func (p Planner) isFile(word string) bool {
	info, err := os.Stat(word)
	return !p.Languages.Has(word) && (err == nil && !info.IsDir() || strings.ContainsAny(word, `./\`))
}

// ToStop picks the kept servers that words stand for, or with none, all of the workspace's. It goes by name, so that a
// server is found even if its definition has changed or been denied since. absent is told of each that isn't running.
func (p Planner) ToStop(kept []Kept, words []string, absent func(name, workspace string)) (chosen []Kept, err error) {
	here, err := workspace(p.Workspace, p.WorkDir, p.Home, "")
	if err != nil {
		return nil, err
	}
	if len(words) == 0 {
		return slices.DeleteFunc(kept, func(k Kept) bool { return !k.Near(here) }), nil
	}
	for _, word := range words {
		name, near := word, here
		running := slices.ContainsFunc(kept, func(k Kept) bool { return k.answers(word) })
		if !running && p.isFile(word) {
			job, err := p.jobFor(absolute(word))
			if err != nil {
				return nil, err
			}
			name, near = job.Spec.Name, job.Spec.Root
		} else if _, err := p.Languages.Named(word); !running && fault.HasCode(err, fault.CodeUnknownServer) {
			return nil, err
		}
		found := false
		for _, k := range kept {
			if !k.answers(name) || !k.Near(near) {
				continue
			}
			found = true
			if !slices.ContainsFunc(chosen, func(other Kept) bool { return other.PID == k.PID }) {
				chosen = append(chosen, k)
			}
		}
		if !found {
			absent(name, near)
		}
	}
	return chosen, nil
}
