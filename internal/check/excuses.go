package check

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/resolve/entry"
	"mcpbus/internal/resolve/policy"
)

// policyFile is what one --policy says of findings.
type policyFile struct {
	alone      *policy.Policy // its own lists
	severities map[string]finding.Severity
	exceptions policy.Exceptions
	expired    []policy.Exception
}

func newPolicyFile(file *policy.File, alone *policy.Policy) (*policyFile, error) {
	p := &policyFile{alone: alone, severities: map[string]finding.Severity{}}
	for _, s := range file.Severities {
		if err := checkRuleID(s.Rule, s.Position); err != nil {
			return nil, err
		}
		p.severities[s.Rule] = s.Severity
	}
	for _, e := range file.Exceptions {
		if err := checkRuleID(e.Rule, e.Position); err != nil {
			return nil, err
		}
		if e.Expired(time.Now()) {
			p.expired = append(p.expired, e)
		} else {
			p.exceptions.Add(e)
		}
	}
	return p, nil
}

// grade is what policy files make of a finding.
type grade struct {
	severity finding.Severity // or policy.Off
	excepted bool
	reason   string // of the exception
}

// weight is 0 for a finding that isn't reported.
func (g grade) weight() int {
	if g.excepted {
		return 0
	}
	return g.severity.Rank()
}

// gradeBy gives the severity of the last file that sets one, and the first exception.
func gradeBy(files []*policyFile, f finding.Finding) grade {
	g := grade{severity: f.Severity}
	for _, file := range files {
		if set, ok := file.severities[f.Rule]; ok {
			g.severity = set
		}
	}
	for _, file := range files {
		if g.severity == policy.Off || g.excepted {
			break
		}
		g.reason, g.excepted = file.exceptions.Use(f.Rule, f.File, f.Server)
		if !g.excepted && filepath.IsAbs(f.File) {
			g.reason, g.excepted = file.exceptions.Use(f.Rule, fromWorkingFolder(f.File), f.Server)
		}
	}
	return g
}

func fromWorkingFolder(path string) string {
	folder, err := os.Getwd()
	if err != nil || !disk.Contains(folder, path) {
		return path
	}
	relative, _ := filepath.Rel(folder, path)
	return filepath.ToSlash(relative)
}

// grade applies the policy files to a finding. If it is a breach of some of them, each of those grades it alone and
// the gravest grade wins, so that a team's policy can't undo an organisation's.
func (g *gate) grade(f finding.Finding, breached []*policyFile) grade {
	if len(breached) == 0 {
		return gradeBy(g.policies, f)
	}
	grades := make([]grade, len(breached))
	for i := range breached {
		grades[i] = gradeBy(breached[i:i+1], f)
	}
	return slices.MaxFunc(grades, func(a, b grade) int { return a.weight() - b.weight() })
}

// policiesThat returns the files for whose own lists a test holds, if there are several to tell apart.
func (g *gate) policiesThat(test func(*policy.Policy) bool) []*policyFile {
	if len(g.policies) < 2 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(g.policies), func(file *policyFile) bool { return !test(file.alone) })
}

// lint returns the faults of the policy itself.
func (g *gate) lint() []found {
	r := (&project{gate: g}).newReport()
	r.addAll("", g.policy.Lint())
	for _, file := range g.policies {
		for _, e := range file.expired {
			r.add("", entry.Problem{Rule: ruleExpired, Position: e.Position, Subject: e.Label, Fix: "remove it, or give it a later date",
				Message: fmt.Sprintf("%s, for %s, expired on %s (%s)", e.Label, e.Rule, e.Expires.Format(time.DateOnly), e.Reason)})
		}
	}
	return r.found
}

// unusedExceptions returns a finding for each exception that no finding has needed so far.
func (g *gate) unusedExceptions() []found {
	r := (&project{gate: g}).newReport()
	for _, file := range g.policies {
		for _, e := range file.exceptions.Unused() {
			if e.Rule != ruleUnusedException {
				r.add("", entry.Problem{Rule: ruleUnusedException, Position: e.Position, Subject: e.Label, Fix: "remove it, unless another repository needs it",
					Message: fmt.Sprintf("%s, for %s, excuses nothing here", e.Label, e.Rule)})
			}
		}
	}
	return r.found
}
