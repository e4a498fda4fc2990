package cmd

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
	"mcpbus/internal/watch"
)

func newServerStatus(a *app) *cobra.Command {
	var refresh bool
	c := &cobra.Command{
		Use:   "status [SERVER...] [-- CMD...]",
		Short: "Connect to servers and report how each is",
		Long: `Connect to every server at once, or to those named, and print a status record for each: connected,
failed, needs-auth, pending (awaiting approval) or disabled (also rejected and denied).

The exit code is 0 only if every server that wasn't switched off is connected, and there is at least one.
With no SERVER, a file of servers that can't be read makes it 3.`,
		Example: `  mcpbus server status -o table
  mcpbus server status --jq '.[] | select(.status != "connected") | .name'
  mcpbus server status https://mcp.example.com/mcp`,
		RunE: func(c *cobra.Command, args []string) error {
			servers, named, err := a.candidates(c, args)
			if err != nil {
				return err
			}
			records := make([]watch.Status, len(servers))
			inParallel(len(servers), func(i int) { records[i] = a.probeStatus(c.Context(), servers[i], refresh) })
			if err := c.Context().Err(); err != nil {
				return err
			}
			err = a.printStatus(records)
			return cmp.Or(a.skippedFile(named), err)
		},
	}
	c.Flags().BoolVar(&refresh, "refresh", false, "ask again a server that lately needed a login, and probe each server's protocol era anew")
	a.addServerFlags(c)
	a.addOutputFlags(c)
	return c
}

func (a *app) probeStatus(ctx context.Context, server resolve.Candidate, refresh bool) watch.Status {
	record := watch.StatusAtGate(server.Record, server.Err)
	if record.Status != "" {
		return record
	}
	record.Probe(ctx, true, func() (*conn.Session, error) {
		if server.Target.Entry().TakesLogin() {
			if account := a.account(server.Target, nil); refresh {
				account.ForgetRefusal(ctx)
			} else if err := account.RecentRefusal(); err != nil {
				return nil, err
			}
		}
		return a.dial(ctx, server.Target, func(options *conn.Options) { options.Reprobe = refresh })
	})
	return record
}

// printStatus prints the records, and fails unless every server that wasn't switched off is connected.
func (a *app) printStatus(records []watch.Status) error {
	view := format.View{Columns: []format.Column{
		column("NAME", "name"), column("SCOPE", "scope"), column("TRANSPORT", "transport"), column("STATUS", "status"),
		column("PROTOCOL", "protocolVersion"), column("MS", "latencyMs"), column("REASON", "reason"),
	}}
	if err := a.print(records, view); err != nil {
		return err
	}
	for _, record := range records {
		if record.Error != nil {
			a.report(record.Error)
		}
	}
	return watch.Verdict(records, resolve.ApprovalHint)
}

// skippedFile fails if the command was to cover every server, and a file of them could not be read.
func (a *app) skippedFile(named bool) error {
	if named {
		return nil
	}
	resolution, err := a.loader.Resolution()
	if err != nil {
		return err
	}
	return watch.SkippedFile(resolution)
}
