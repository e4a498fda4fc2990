package cmd

import (
	"context"
	"net"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/keepalive"
	"mcpbus/internal/watch"
)

func newServerRestart(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "restart (SERVER... | -- CMD...)",
		Short: "Start kept-alive servers afresh",
		Long: `End each server that 'mcpbus server start' or a session keeps alive, start it again with the same
environment and flags, and print its status record. Its state is gone, and calls in flight get 2s to finish.
If its entry has been edited or its background process has gone, it gets this command's environment and flags.

In a session, this is how a script goes on after state_lost.`,
		Example: `  mcpbus server start browser && mcpbus server restart browser`,
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError("name the servers to restart")
			}
			return a.reportKept(c, args, a.restartKept)
		},
	}
	a.addServerFlags(c)
	a.addOutputFlags(c)
	return c
}

func (a *app) restartKept(ctx context.Context, server resolve.Candidate) watch.Status {
	if server.Target == nil {
		return watch.StatusAtGate(server.Record, server.Err)
	}
	keepers := a.keepers()
	places, err := keepers.Restartable(ctx, server.Target, a.identity(server.Target), a.notef)
	if err == nil && places == nil {
		err = errNotKept(server.Record.Name)
	}
	record := watch.StatusAtGate(server.Record, err)
	for _, place := range places {
		record = a.probeKeeper(ctx, server, keepalive.Orders{Restart: true}, func(ctx context.Context, greeting []byte) (net.Conn, error) {
			socket, _, err := keepers.Start(ctx, place, server.Target, greeting, a.launch(server.Target, daemon.DefaultIdle), a.notef)
			return socket, err
		})
		if record.Error != nil {
			break
		}
	}
	return record
}
