package cmd

import (
	"os"

	"github.com/spf13/cobra"

	"mcpbus/internal/trace"
)

func newServerReplay(a *app) *cobra.Command {
	var server string
	c := &cobra.Command{
		Use:   "replay TRACE",
		Short: "Be a stdio server that answers from a trace",
		Long: `Serve MCP on stdio from a trace, so that a script can be tested without the real server.

Requests are matched by method and parameters. Banners, stderr, questions and crashes happen as they were
recorded. A request that wasn't recorded gets an error that names the nearest one.`,
		Example: `  mcpbus call github search_issues query=is:open --trace search.jsonl
  mcpbus call search_issues query=is:open -- mcpbus server replay search.jsonl`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if args[0] == "-" {
				return usageError("stdin is for the client, so the trace must be a file")
			}
			source, err := a.readTrace(args[0])
			if err != nil {
				return err
			}
			recording, err := trace.Load(source, server)
			if err != nil {
				return err
			}
			return exitStatus(recording.Serve(c.Context(), a.In, &a.watched, a.Err, os.Getenv(trace.ReplayVariable)))
		},
	}
	c.Flags().StringVar(&server, "server", "", "replay the server `NAME`, if the trace has several")
	return c
}
