package cmd

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve"
	"mcpbus/internal/watch"
)

func newServe(a *app) *cobra.Command {
	var filter serve.Filter
	var locked lockedFlags
	c := &cobra.Command{
		Use:   "serve [SERVER...] [-- CMD...]",
		Short: "Be one stdio MCP server that offers all the others",
		Long: `Serve MCP on stdin and stdout, offering the tools of every active server, or of those named, as
mcp__server__tool, with their instructions, prompts, resources and skills. While a server has resources, the
tools ListMcpResourcesTool and ReadMcpResourceTool are offered too. MCP Apps are not. Any host that starts this
gets mcpbus's policy, logins and recovery.

Results pass as the server wrote them. Progress, cancellation, questions and changes are relayed, whichever
protocol versions the two sides speak. Servers join and leave as they come up and as the configuration changes.

A glob matches a tool's whole name, the part after mcp__server__, or its server's name for it. --deny-tool
wins over --allow-tool. They, --locked and permissions.deny rules hold for calls as well as lists.`,
		Example: `  mcpbus serve
  mcpbus serve github files --allow-tool 'mcp__github__get_*' --allow-tool 'mcp__files__*' --deny-tool 'write_*'
  mcpbus serve --config .mcp.json --locked --max-output-tokens 25000`,
		RunE: func(c *cobra.Command, args []string) error {
			if a.selection.ReadsStdin() {
				return usageError("stdin cannot hold both the configuration and the host's messages").WithHint("give the configuration as --config <(...)")
			}
			if err := filter.Check(); err != nil {
				return err
			}
			a.questions.stdinTaken = true
			config := serve.Config{
				Reread:     func() ([]watch.Server, error) { return a.rereadWatched(c, args) },
				CheckRules: a.loader.CheckRules,
				Options: func(target *resolve.Target) (conn.Options, error) {
					options, err := a.sessionOptions(target)
					locked.adjust(&options)
					return options, err
				},
				Own: a.answeredByFlags(), Filter: filter,
				Store: a.store(), MaxTokens: a.output.maxTokens, MaxMessageBytes: int(a.connect.maxMessageSize),
				Note: a.notef, Report: func(err error) { a.report(fault.From(err)) },
			}
			var err error
			if config.Lock, err = locked.read(); err != nil {
				return err
			}
			if config.Servers, err = a.firstWatched(c, args); err != nil {
				return err
			}
			ctx, stop := context.WithCancel(c.Context())
			defer stop()
			if out, ok := a.Out.(*os.File); ok {
				format.AfterReaderLeaves(out, stop)
			}
			err = serve.Gateway(ctx, config, a.In, a.Out)
			if errors.Is(err, context.Canceled) {
				return c.Context().Err()
			}
			return err
		},
	}
	c.Flags().StringArrayVar(&filter.Allow, "allow-tool", nil, "offer only tools that match a `GLOB` (repeatable)")
	c.Flags().StringArrayVar(&filter.Deny, "deny-tool", nil, "offer no tool that matches `GLOB` (repeatable)")
	locked.declare(c)
	a.addServerFlags(c)
	a.addLimitFlag(c)
	return c
}
