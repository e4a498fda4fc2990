package cmd

import (
	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/check"
	"mcpbus/internal/format"
)

type checkFlags struct {
	check.Options
	failOn string
	rules  bool
}

func newConfigCheck(a *app) *cobra.Command {
	var flags checkFlags
	c := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Find faults, leaked keys and forbidden servers in a repository",
		Long: `Judge every server that a repository could bring: nested .mcp.json files, settings, plugins,
bundles, subagents and other hosts' files. Each PATH is a project of its own, or one file; the
default is the working folder.

Nothing is started or dialled, and your home folder and environment play no part, so a repository
gives the same findings on every machine. The policy is --policy and --managed-dir and nothing else.

Exits 1 if a finding is at least as grave as --fail-on, and 3 if a PATH, the policy, the baseline
or the commit of --base can't be read.`,
		Example: `  mcpbus config check -o text
  mcpbus config check --policy policy.yaml -o sarif > mcp.sarif
  mcpbus config check > baseline.json; mcpbus config check --baseline baseline.json
  mcpbus config check repos/* --inventory -o table`,
		RunE: func(c *cobra.Command, args []string) error {
			flags.Paths, flags.Policies = args, a.selection.Policies
			if c.Flags().Changed("base") && flags.Base == "" {
				return usageError("--base needs a commit, such as origin/main")
			}
			if c.Flags().Changed("managed-dir") {
				flags.ManagedDir = a.loader.ManagedDir
			}
			if err := a.checkManagedDir(c); err != nil {
				return err
			}
			return a.runCheck(c, flags)
		},
	}
	a.addOutputFlags(c, "sarif", "github", "junit")
	a.addSelectionFlags(c, "policy")
	a.addManagedDirFlag(c)
	c.Flags().StringVar(&flags.failOn, "fail-on", "error", "exit 1 on a finding that is at least an `error|warning|note`")
	c.Flags().StringVar(&flags.Baseline, "baseline", "", "excuse the findings in `FILE`, an earlier run's JSON, except credentials and breaches of the policy")
	c.Flags().StringVar(&flags.Base, "base", "", "fail only on what has changed since the git commit `REV`; earlier findings are marked as old")
	c.Flags().BoolVar(&flags.Inventory, "inventory", false, "print every server that was judged, as records, in place of the findings")
	c.Flags().BoolVar(&flags.Tracked, "tracked", false, "run git to leave out the working folder's untracked files")
	c.Flags().BoolVar(&flags.rules, "rules", false, "print the rules, and check nothing")
	c.MarkFlagsMutuallyExclusive("inventory", "rules")
	return c
}

func (a *app) runCheck(c *cobra.Command, flags checkFlags) error {
	failOn, output := finding.Severity(flags.failOn), a.output.format
	if err := checkFailOn(flags.failOn); err != nil {
		return err
	}
	switch {
	case (flags.Inventory || flags.rules) && finding.Renders(output) && output != "text":
		return usageError("-o %s is only for findings", output)
	case flags.rules:
		return a.print(check.Rules(), format.View{Columns: []format.Column{column("RULE", "id"), column("SEVERITY", "severity"), column("SUMMARY", "summary")}})
	}
	result, err := check.Run(c.Context(), flags.Options)
	if err != nil {
		return err
	}
	if flags.Inventory {
		err = a.printInert(result.Inventory, recordsView())
	} else {
		err = a.printFindings(finding.Report{Name: c.CommandPath(), Findings: result.Findings, Excused: result.Excused, Compared: flags.Base != "",
			Rules: check.Rules(), FailOn: failOn, Excerpt: check.Excerpts()})
	}
	if err != nil {
		return err
	}
	a.notef("%s", result.Summary())
	if count := finding.Count(result.Findings, failOn); count > 0 {
		return a.checkFailed(count, flags)
	}
	return nil
}

// checkFailed returns the error of a failed check. The summary has said it already, so the error is silent unless the
// findings weren't printed or --errors json is set.
func (a *app) checkFailed(count int, flags checkFlags) error {
	failure := fault.New(fault.Negative, "findings", "findings at or above %s: %d", flags.failOn, count)
	switch {
	case flags.Inventory:
		return failure.WithHint("run it without --inventory to see them")
	case a.errorFormat == "json":
		return failure
	}
	return exitStatus(fault.Negative)
}
