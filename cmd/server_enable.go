package cmd

import (
	"slices"

	"github.com/spf13/cobra"

	"mcpbus/internal/resolve"
)

func newServerEnable(a *app) *cobra.Command {
	return a.newSwitch(true, &cobra.Command{
		Use:   "enable NAME...",
		Short: "Switch disabled servers back on in this project",
		Long: `Take the names out of this project's disabledMcpServers in ~/.claude.json, and print the servers'
records. Every other byte of the file stays. Enabling approves nothing and lifts no policy.`,
		Example: `  mcpbus server enable github`,
	})
}

func newServerDisable(a *app) *cobra.Command {
	return a.newSwitch(false, &cobra.Command{
		Use:   "disable NAME...",
		Short: "Switch servers off in this project",
		Long: `Add the names to this project's disabledMcpServers in ~/.claude.json, and print the servers' records.
Neither Claude Code nor mcpbus starts them here until they are enabled again. It works for a server of
any scope, and every other byte of the file stays.`,
		Example: `  mcpbus server disable github plugin:docs:search`,
	})
}

func (a *app) newSwitch(on bool, c *cobra.Command) *cobra.Command {
	c.ValidArgsFunction = a.completeNames(func(r resolve.Record) bool { return (r.State == resolve.Disabled) == on })
	c.Args = cobra.MinimumNArgs(1)
	c.RunE = func(c *cobra.Command, names []string) error {
		resolution, err := a.loader.Resolution()
		if err != nil {
			return err
		}
		if err := resolution.Switch(c.Context(), names, on); err != nil {
			return err
		}
		if resolution, err = a.loader.Reload(); err != nil {
			return err
		}
		ended := resolve.Active
		if on {
			ended = resolve.Disabled
		}
		if err := resolution.CheckEdited(names, ended); err != nil {
			return err
		}
		return a.printNamed(resolution, slices.DeleteFunc(names, func(name string) bool {
			records, gone := resolution.Named(name)
			if gone == nil && on && records[0].State != resolve.Active {
				a.notef("server %q is still %s: %s", name, records[0].State, records[0].Reason)
			}
			return gone != nil
		}))
	}
	a.addConfigFlags(c)
	a.addOutputFlags(c)
	return c
}
