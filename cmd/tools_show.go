package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"mcpbus/internal/call"
	"mcpbus/internal/call/catalog"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
)

func newToolsShow(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "show SERVER TOOL",
		Short: "Show one tool",
		Long: `Show one tool as its server describes it. The name may also be written mcp__SERVER__TOOL.

With -o text, each argument is listed by the key that 'mcpbus call' takes, nested ones too, and then
the fields of the result.`,
		Example: `  mcpbus tools show github search_issues -o text
  mcpbus tools show add --jq .inputSchema -- mcpbus demo`,
		RunE: func(c *cobra.Command, args []string) error {
			target, words, err := a.serverAndTool(c, args)
			if err != nil {
				return err
			}
			if len(words) != 1 {
				return usageError("name one tool of server %q", target.Name())
			}
			tool, err := a.lookUpTool(c.Context(), target, words[0])
			if err != nil {
				return err
			}
			return a.printer.Print(catalog.Listing{Target: target, Kind: conn.Tools}.Label(tool.Definition), format.View{Text: catalog.WriteTool})
		},
	}
	a.addServerFlags(c)
	a.addOutputFlags(c)
	return c
}

// lookUpTool connects to a server and returns a tool that is to be described, not called.
func (a *app) lookUpTool(ctx context.Context, target *resolve.Target, name string) (*call.Tool, error) {
	session, err := a.dial(ctx, target)
	if err != nil {
		return nil, err
	}
	return a.newCaller(session, call.Options{}).Lookup(ctx, name)
}
