package cmd

import (
	"slices"

	"github.com/spf13/cobra"
)

func newConfigResolve(a *app) *cobra.Command {
	var allHosts bool
	c := &cobra.Command{
		Use:               "resolve [NAME...]",
		ValidArgsFunction: a.completeNames(nil),
		Short:             "Show every server, where it came from, and why it is or isn't live",
		Long: `Read the files that Claude Code reads, and print a record of each server: its scope, its source,
its state and the reason for it, and its entry with variables filled in. Servers that lost their name
to another, or that are blocked or invalid, are listed too. Nothing is started or dialled.

With --all-hosts, the user's and this project's servers in VS Code, Cursor, Claude Desktop, Gemini CLI,
Codex and OpenCode are listed too. A name that several hosts use becomes HOST:NAME.

Secrets are masked. The records can still be piped into any command with --config -, which finds the
real values again by each record's origin. A file that had to be skipped is named on stderr.`,
		Example: `  mcpbus config resolve -o table
  mcpbus config resolve --all-hosts -o table
  mcpbus config resolve github -o text
  mcpbus config resolve --jq 'map(select(.scope == "user"))' | mcpbus server status --config -
  mcpbus config resolve --managed-dir ./rollout --jq '.[] | select(.state == "denied") | .name'`,
		RunE: func(c *cobra.Command, names []string) error {
			if err := a.checkManagedDir(c); err != nil {
				return err
			}
			resolution, err := a.loader.Resolution()
			if err != nil {
				return err
			}
			if allHosts {
				resolution = resolution.WithAllHosts()
			}
			a.loader.ExplainMissing(resolution)
			if len(names) == 0 {
				view := recordsView()
				if allHosts {
					view.Columns = slices.Insert(view.Columns, 1, column("HOST", "host"))
				}
				return a.print(resolution.Records, view)
			}
			return a.printNamed(resolution, names)
		},
	}
	c.Flags().BoolVar(&allHosts, "all-hosts", false, "also read the user's and this project's files of every other host")
	a.addConfigFlags(c)
	c.MarkFlagsMutuallyExclusive("all-hosts", "config")
	a.addManagedDirFlag(c)
	a.addOutputFlags(c)
	return c
}
