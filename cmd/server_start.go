package cmd

import (
	"context"
	"net"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/keepalive"
	"mcpbus/internal/watch"
)

func newServerStart(a *app) *cobra.Command {
	idle := duration(daemon.DefaultIdle)
	c := &cobra.Command{
		Use:   "start (SERVER... | -- CMD...)",
		Short: "Keep servers connected between commands",
		Long: `Connect to each server and leave the connection with a background process. From then on every command
in this folder uses it, with no flag: calls take milliseconds, and the server keeps its state.

The server has this command's environment, -e, -H and --root. A later command may leave those flags out,
but is refused if it gives others. If the server dies, the next command starts it again and says so.

The process leaves after --idle without a command, or at 'mcpbus server stop'.`,
		Example: `  mcpbus server start browser
  mcpbus server start db --idle 2h -e DB_URL=postgres://localhost/test
  mcpbus server start -- mcpbus demo`,
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return usageError("name the servers to keep alive")
			}
			covered, err := a.cover(c, args)
			if err != nil {
				return err
			}
			words, command, _ := splitCommand(c, args) // cover has checked it
			records := make([]watch.Status, len(covered.Servers))
			inParallel(len(records), func(i int) {
				server := covered.Servers[i]
				records[i] = a.startKeeper(c.Context(), server, daemon.Launch{
					Args: []string{"server", "keep"}, Idle: time.Duration(idle), Spec: rawjson.MustMarshal(a.newKeeperSpec(server.Target, words, command)),
				})
			})
			if len(records) == 1 && records[0].Error != nil {
				return records[0].Error
			}
			if err := c.Context().Err(); err != nil {
				return err
			}
			return a.printStatus(records)
		},
	}
	c.Flags().Var(&idle, "idle", "leave after `D` without a command")
	a.addServerFlags(c)
	a.addOutputFlags(c)
	return c
}

// startKeeper starts a server's background process, unless it has one, and connects through it like any command.
func (a *app) startKeeper(ctx context.Context, server resolve.Candidate, launch daemon.Launch) watch.Status {
	record, target := watch.StatusAtGate(server.Record, server.Err), server.Target
	record.Probe(ctx, false, func() (*conn.Session, error) {
		if err := keepalive.Keepable(target); err != nil {
			return nil, err
		}
		return a.dial(ctx, target, func(options *conn.Options) {
			options.Attach = keepalive.Attach(target, a.identity(target), func(ctx context.Context, greeting []byte) (net.Conn, error) {
				socket, started, err := a.keepers().Start(ctx, target, launch, greeting, a.notef)
				record.Reason = ""
				if err == nil && !started {
					record.Reason = "it was kept alive already"
				}
				return socket, err
			})
		})
	})
	return record
}
