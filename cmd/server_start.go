package cmd

import (
	"context"
	"net"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/keepalive"
	"mcpbus/internal/watch"
)

func newServerStart(a *app) *cobra.Command {
	idle := duration(daemon.DefaultIdle)
	var sources []string
	c := &cobra.Command{
		Use:   "start (SERVER... | -- CMD...)",
		Short: "Keep servers connected between commands",
		Long: `Connect to each server and leave the connection with a background process. From then on every command
in this folder uses it, with no flag: calls take milliseconds, and the server keeps its state.

The server has this command's environment, -e, -H and --root. A later command may leave those flags out,
but is refused if it gives others. If the server dies, the next command starts it again and says so.

With --watch, a stdio server is restarted when its source changes, once calls in flight have ended. If it no
longer starts, the next call shows why.

The process leaves after --idle without a command, or at 'mcpbus server stop'.`,
		Example: `  mcpbus server start browser
  mcpbus server start db --idle 2h -e DB_URL=postgres://localhost/test
  mcpbus server start --watch . -- mcpbus demo`,
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError("name the servers to keep alive")
			}
			return a.reportKept(c, args, func(ctx context.Context, server resolve.Candidate) watch.Status {
				return a.startKeeper(ctx, server, time.Duration(idle), sources)
			})
		},
	}
	c.Flags().StringArrayVar(&sources, "watch", nil, "restart the server when the file or folder at `PATH` changes (repeatable)")
	c.Flags().Var(&idle, "idle", "leave after `D` without a command")
	a.addServerFlags(c)
	a.addOutputFlags(c)
	return c
}

// startKeeper starts a server's background process, unless it has one.
func (a *app) startKeeper(ctx context.Context, server resolve.Candidate, idle time.Duration, sources []string) watch.Status {
	keepers, target, identity, started := a.keepers(), server.Target, a.identity(server.Target), false
	record := a.probeKeeper(ctx, server, keepalive.Orders{Watch: sources}, func(ctx context.Context, greeting []byte) (socket net.Conn, err error) {
		socket, started, err = keepers.Start(ctx, keepers.Place(target, identity), target, greeting, a.launch(target, idle), a.notef)
		return socket, err
	})
	if record.Error != nil {
		return record
	}
	if err := keepers.NoteStarted(target, identity); err != nil {
		record.Fail(err)
	} else if !started {
		record.Reason = "it was kept alive already"
	}
	return record
}
