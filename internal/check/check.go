// Package check judges every server that a repository could bring, with the readers and the policy that
// package resolve uses. It starts nothing, dials nothing, and reads no home folder and no environment.
package check

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/policy"
)

// Options say what to check, and against what.
type Options struct {
	Paths      []string // each a project's folder, or one file
	Policies   []string
	ManagedDir string
	Baseline   string
	Base       string // a git revision, whose findings are old
	Inventory  bool
	Tracked    bool // leave out what git doesn't track
}

// Result is what a check found.
type Result struct {
	Findings       []finding.Finding
	Inventory      []resolve.Record  // if asked for
	Files, Servers int               // how many were judged
	Excused        []finding.Excused // by the policy's exceptions or the baseline
	Excepted       int               // how many of them by the exceptions
	Baselined      int
	Outgrown       int // findings of the baseline that are no more
}

// Summary says in one line how much was judged, and what was found.
func (result *Result) Summary() string {
	errors, warnings := finding.Count(result.Findings, finding.Error), finding.Count(result.Findings, finding.Warning)
	counted := finding.Count(result.Findings, finding.Note)
	summary := fmt.Sprintf("judged %s and %s: %s, %s, %s", phrase.Count(result.Files, "file"), phrase.Count(result.Servers, "server"),
		phrase.Count(errors, "error"), phrase.Count(warnings-errors, "warning"), phrase.Count(counted-warnings, "note"))
	if old := len(result.Findings) - counted; old > 0 {
		summary += fmt.Sprintf("; %s from before the change", phrase.Count(old, "old finding"))
	}
	if result.Excepted > 0 {
		summary += fmt.Sprintf("; the policy's exceptions excuse %d more", result.Excepted)
	}
	if result.Baselined > 0 {
		summary += fmt.Sprintf("; the baseline excuses %d more", result.Baselined)
	}
	if result.Outgrown > 0 {
		summary += fmt.Sprintf("; %s of the baseline can be removed", phrase.Count(result.Outgrown, "finding"))
	}
	return summary
}

// Run checks the paths. An error means that no check could be made; a broken file in a project is a finding.
func Run(ctx context.Context, options Options) (*Result, error) {
	g, err := openGate(options)
	if err != nil {
		return nil, err
	}
	known, err := readBaseline(options.Baseline)
	if err != nil {
		return nil, err
	}
	projects, err := openProjects(ctx, g, options)
	if err != nil {
		return nil, err
	}
	inParallel(ctx, projects, func(p *project) {
		if g.compares {
			p.err = p.checkAgainst(ctx, options.Base)
		} else {
			p.check(ctx)
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	result := &Result{Findings: []finding.Finding{}}
	// The base is judged under today's policy, so the policy's own faults are old unless the change edits it.
	oldPolicy := g.compares && !slices.ContainsFunc(projects, func(p *project) bool { return p.editsPolicy })
	aged := func(findings []found) []found {
		for i := range findings {
			findings[i].Old = oldPolicy
		}
		return findings
	}
	all := aged(g.lint())
	for _, p := range projects {
		if p.err != nil {
			return nil, p.err
		}
		for _, r := range p.reports {
			all, result.Inventory = append(all, r.found...), append(result.Inventory, r.records...)
			result.Files, result.Servers = result.Files+r.files, result.Servers+r.servers
		}
	}
	result.settle(all, g, known)
	if unused := g.unusedExceptions(); unused != nil {
		result.settle(aged(unused), g, known)
		slices.SortStableFunc(result.Findings, func(a, b finding.Finding) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) })
	}
	result.Outgrown = known.left()
	slices.SortStableFunc(result.Inventory, func(a, b resolve.Record) int {
		return cmp.Or(strings.Compare(a.Name, b.Name), strings.Compare(a.Source, b.Source))
	})
	return result, nil
}

// Entry returns what is wrong with one valid, unexpanded entry beyond what reading it showed. It is written at node.
func Entry(name string, written entry.Entry, node document.Node) []finding.Finding {
	r := (&project{gate: &gate{}}).newReport()
	s := &server{name: name, entry: written, node: node, written: node}
	r.lint(s)
	r.findSecrets(node, []*server{s})
	var findings []finding.Finding
	for _, f := range r.found {
		findings = append(findings, f.Finding)
	}
	return finding.Sort(findings)
}

// found is a finding before exceptions and the baseline apply.
type found struct {
	finding.Finding
	unexcusable bool          // no baseline excuses it
	deniedBy    []*policyFile // of several, those that forbid its server
	path        string        // its file, as it was opened
}

// isCredential reports whether the finding is a leaked key, which stays leaked however old it is. Nor does the finding
// identify the value, so a baseline that listed one would excuse any later key there.
func (f *found) isCredential() bool { return f.Rule == ruleSecret && f.Severity == finding.Error }

func (result *Result) settle(all []found, g *gate, known baseline) {
	firm := map[finding.Finding][]*policyFile{} // the findings that no baseline excuses, with the files that each breaches
	restricting := g.policiesThat((*policy.Policy).Restricts)
	findings := make([]finding.Finding, len(all))
	for i, f := range all {
		findings[i] = f.Finding
		switch {
		case f.Rule == ruleDenied:
			firm[f.Finding] = f.deniedBy
		case f.unexcusable:
			firm[f.Finding] = restricting
		case f.isCredential():
			firm[f.Finding] = nil
		}
	}
	findings = finding.Sort(findings)
	result.Findings = slices.Grow(result.Findings, len(findings))
	listed := known.take(findings)
	for i, f := range findings {
		breached, isFirm := firm[f]
		grade := g.grade(f, breached)
		f.Severity = grade.severity
		switch {
		case grade.severity == policy.Off:
		case grade.excepted:
			result.Excepted++
			result.Excused = append(result.Excused, finding.Excused{Finding: f, Reason: withoutTokens(grade.reason)})
		case listed[i] && !isFirm:
			result.Baselined++
			result.Excused = append(result.Excused, finding.Excused{Finding: f, Reason: "The baseline lists it."})
		default:
			result.Findings = append(result.Findings, f)
		}
	}
}

// inParallel calls do for each item, until ctx ends.
func inParallel[T any](ctx context.Context, items []T, do func(T)) {
	var next atomic.Int64
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(items)) {
		workers.Go(func() {
			for i := next.Add(1) - 1; i < int64(len(items)) && ctx.Err() == nil; i = next.Add(1) - 1 {
				do(items[i])
			}
		})
	}
	workers.Wait()
}
