package cmd

import (
	"os"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/version"
)

const rootHelp = `mcpbus is an agent host's MCP layer, opened up as stages that print JSON: gather config from every
scope, apply policy and approvals, connect over any transport, log in, list, call and read.

SERVER is a configured name or a URL. With "-- CMD ARGS..." at the end, that command is the server.

Exit codes:
  0  success                               5  could not start, reach or keep the server
  1  the answer is no (isError, findings)  6  needs login
  2  bad usage, unknown server or tool     7  the server answered with a JSON-RPC error
  3  an unreadable or invalid file         8  timed out
  4  blocked by policy or approval         9  the server needs input that nobody gave`

const rootExample = `  mcpbus call add a=2 b=3 -- mcpbus demo
  mcpbus config resolve -o table
  mcpbus call github search_issues query=is:open --jq '.content[0].text'`

// Tree returns the command tree, from which man pages and completions are generated.
func Tree() *cobra.Command { return newRoot(&app{}, func(string) bool { return true }) }

// newRoot builds the command tree. Only the groups that are needed get their commands, which keeps start-up short.
func newRoot(a *app, needed func(group string) bool) *cobra.Command {
	root := newGroup("mcpbus", "A toolbox of scriptable stages for the Model Context Protocol", rootExample)
	root.Long = rootHelp
	root.Version = version.Number()
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetIn(a.In)
	a.watched.out = a.Out
	root.SetOut(&a.watched)
	root.SetErr(a.Err)
	root.SetUsageFunc(a.writeUsage)
	root.PersistentPreRunE = a.prepare
	a.selectionFlags = a.selection.declare()
	root.PersistentFlags().AddFlag(a.selectionFlags.Lookup("directory"))
	root.PersistentFlags().StringVar(&a.errorFormat, "errors", "text", "print errors as `text|json`")
	root.PersistentFlags().StringVar(&a.connect.observe.traceFile, "trace", "", "a trace `FILE`, to which only a command that connects writes")

	for _, construct := range topLevel {
		root.AddCommand(construct(a))
	}
	for _, g := range groups {
		group := newGroup(g.name, g.short, g.example)
		if needed(g.name) {
			for _, construct := range g.commands {
				group.AddCommand(construct(a))
			}
		}
		root.AddCommand(group)
	}
	return root
}

// newGroup returns a command that only holds others. A mistyped subcommand fails with a suggestion.
func newGroup(name, short, example string) *cobra.Command {
	return &cobra.Command{
		Use:     name,
		Short:   short,
		Example: example,
		Args:    cobra.ArbitraryArgs,
		// The flags may be those of the subcommand that was meant.
		FParseErrWhitelist: cobra.FParseErrWhitelist{UnknownFlags: true},
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return c.Help()
			}
			return unknownCommand(c, args[0])
		},
	}
}

// prepare runs once the command line has parsed, and before any command.
func (a *app) prepare(c *cobra.Command, args []string) error {
	if c.Name() == cobra.ShellCompRequestCmd {
		a.attachCompletion(c.Root(), args)
	}
	if a.errorFormat != "text" && a.errorFormat != "json" {
		return usageError("--errors takes text or json, not %q", a.errorFormat)
	}
	if err := c.ValidateFlagGroups(); err != nil {
		return err
	}
	if err := c.ValidateRequiredFlags(); err != nil {
		return err
	}
	a.parsed = true
	if a.selection.Dir != "" {
		if err := os.Chdir(a.selection.Dir); err != nil {
			return fault.New(fault.Usage, "bad_directory", "-C: %w", err).WithHint("name a folder that exists")
		}
	}
	a.dirs = disk.LocateDirs() // after -C, which a relative MCPBUS_HOME starts from
	a.loader.Dirs = a.dirs
	if err := a.openPrinter(c); err != nil {
		return err
	}
	return a.openTrace(c, args)
}
