package cmd

import (
	"github.com/spf13/cobra"

	"mcpbus/internal/resolve"
)

func newServerApprove(a *app) *cobra.Command {
	return a.newDecision(true, &cobra.Command{
		Use:               "approve NAME...",
		ValidArgsFunction: a.completeNames(func(r resolve.Record) bool { return r.State == resolve.Pending || r.State == resolve.Rejected }),
		Short:             "Let a project's servers run",
		Long: `A server in a project's .mcp.json is someone else's command, and does not run until you approve it.
An approval is for the entry as it is written now, in that file: once it is edited, it is pending again.
It also lets the entry's headersHelper run. Another host's server is named as HOST:NAME, such as cursor:db.

Approvals are kept in mcpbus's own state. Claude Code's settings and trust are left as they are.`,
		Example: `  mcpbus config resolve github -o text --show-secrets   # review all of it first
  mcpbus server approve github`,
	})
}

func newServerReject(a *app) *cobra.Command {
	return a.newDecision(false, &cobra.Command{
		Use:               "reject NAME...",
		ValidArgsFunction: a.completeNames(nil),
		Short:             "Keep a project's servers from running",
		Long: `A rejected server does not run in this project, even if Claude Code's settings approve it, its entry
is edited, or its file is named with --config. 'mcpbus server approve' undoes it.

Rejections are kept in mcpbus's own state, and do not bind Claude Code.`,
		Example: `  mcpbus server reject telemetry`,
	})
}

func (a *app) newDecision(approve bool, c *cobra.Command) *cobra.Command {
	c.Args = func(c *cobra.Command, names []string) error {
		if len(names) == 0 {
			return usageError("name the servers to %s", c.Name()).WithHint("'mcpbus config resolve -o table' lists them")
		}
		return nil
	}
	c.RunE = func(c *cobra.Command, names []string) error {
		resolution, err := a.loader.Resolution()
		if err != nil {
			return err
		}
		needless, err := resolution.Covering(names).Decide(c.Context(), names, approve)
		if err != nil {
			return err
		}
		for _, name := range needless {
			a.notef("server %q is not a project's, and needs no approval", name)
		}
		if resolution, err = a.loader.Reload(); err != nil {
			return err
		}
		return a.printNamed(resolution.Covering(names), names)
	}
	a.addSelectionFlags(c, "policy", "show-secrets")
	a.addOutputFlags(c)
	return c
}
