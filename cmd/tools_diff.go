package cmd

import (
	"fmt"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/finding"
	"mcpbus/internal/format"
	"mcpbus/internal/lock"
)

func newToolsDiff(a *app) *cobra.Command {
	var failOn string
	c := &cobra.Command{
		Use:   "diff OLD NEW",
		Short: "Compare two lock files, without starting a server",
		Long: `Print how the lock NEW departs from the lock OLD, as 'tools lock --check' does for live servers. Each
difference is marked breaking, text or compatible, and new text is shown. Either file may be a pipe.

Exits 1 if a difference is at least as grave as --fail-on, and 3 if a file is not a lock.`,
		Example: `  mcpbus tools diff old.lock.json mcp.lock.json -o text
  mcpbus tools diff old.lock.json mcp.lock.json --fail-on breaking -o github`,
		Args: cobra.ExactArgs(2),
		RunE: func(c *cobra.Command, args []string) error {
			threshold, err := thresholdOf(failOn)
			if err != nil {
				return err
			}
			older, err := lock.ReadNamed(args[0])
			if err != nil {
				return err
			}
			newer, err := lock.ReadNamed(args[1])
			if err != nil {
				return err
			}
			outcome, err := older.Diff(newer)
			if err == nil {
				err = a.printOutcome(c, newer, outcome, threshold)
			}
			if drift := older.Drift(outcome.Differences, threshold); err == nil && drift != nil {
				return drift
			}
			return err
		},
	}
	addLockFailOnFlag(c, &failOn)
	a.addOutputFlags(c, "sarif", "github", "junit")
	return c
}

func addLockFailOnFlag(c *cobra.Command, level *string) {
	c.Flags().StringVar(level, "fail-on", "any", "exit 1 on a difference that is `breaking|text|any`; each includes those before it")
}

func thresholdOf(level string) (lock.Threshold, error) {
	least, known := map[string]lock.Impact{"breaking": lock.Breaking, "text": lock.Text, "any": lock.Compatible}[level]
	if !known {
		return lock.Threshold{}, usageError("--fail-on takes breaking, text or any, not %q", level)
	}
	return lock.Threshold{Least: least}, nil
}

// printOutcome prints differences, and warns of suspect text. For CI both are findings, placed in file.
func (a *app) printOutcome(c *cobra.Command, file *lock.File, outcome lock.Outcome, threshold lock.Threshold) error {
	if a.printsForCI() {
		findings := file.Findings(outcome, threshold, fromWorkDir(file.Path))
		return a.printFindings(finding.Report{Name: c.CommandPath(), Findings: findings, Rules: lock.Rules(), FailOn: finding.Error})
	}
	err := a.printInert(outcome.Differences, format.View{Text: lock.WriteText, Columns: []format.Column{
		column("SERVER", "server"), column("KIND", "kind"), column("NAME", "name"), column("IMPACT", "impact"),
		column("CHANGE", "message"), column("NEW TEXT", "texts"),
	}})
	for _, warning := range outcome.Warnings {
		a.warnf("%s", finding.InertJSON(fmt.Appendf(nil, "server %q, %s", warning.Server, warning.Message())))
	}
	return err
}
