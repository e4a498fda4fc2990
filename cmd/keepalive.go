package cmd

import (
	"cmp"
	"context"
	"net"
	"slices"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/keepalive"
	"mcpbus/internal/watch"
)

func (a *app) keepers() keepalive.Keepers {
	return keepalive.Keepers{Dirs: a.dirs, Session: a.session, Moved: a.selection.Dir != ""}
}

// findKeeper has a connection go through the server's keeper, whenever there is one. In mcpbus session there always is.
func (a *app) findKeeper(target *resolve.Target, options *conn.Options) error {
	identity := a.identity(target)
	options.Attach = keepalive.Attach(target, identity, keepalive.Orders{}, func(ctx context.Context, hello []byte) (net.Conn, error) {
		return a.keepers().Dial(ctx, target, identity, hello, a.launch(target, daemon.DefaultIdle), a.notef)
	})
	return nil
}

// identity returns the flags of this command that change how a server sees its client.
func (a *app) identity(target *resolve.Target) keepalive.Identity {
	identity := keepalive.NewIdentity(target, a.selection.HasOverrides(), a.selection.Roots, a.selection.TLS)
	identity.ProtocolVersion = string(a.connect.protocolVersion)
	return identity
}

// reportKept has keep act on each server that args name, all at once, and prints the records.
func (a *app) reportKept(c *cobra.Command, args []string, keep func(context.Context, resolve.Candidate) watch.Status) error {
	covered, err := a.cover(c, args)
	if err != nil {
		return err
	}
	records := make([]watch.Status, len(covered.Servers))
	inParallel(len(records), func(i int) { records[i] = keep(c.Context(), covered.Servers[i]) })
	if len(records) == 1 && records[0].Error != nil {
		return records[0].Error
	}
	if err := c.Context().Err(); err != nil {
		return err
	}
	return a.printStatus(records)
}

// probeKeeper gives orders to the keeper that dial reaches, and connects through it like any command.
func (a *app) probeKeeper(ctx context.Context, server resolve.Candidate, orders keepalive.Orders, dial keepalive.Dialer) watch.Status {
	record, target := watch.StatusAtGate(server.Record, server.Err), server.Target
	record.Probe(ctx, false, func() (_ *conn.Session, err error) {
		if err := keepalive.Keepable(target); err != nil {
			return nil, err
		}
		orders.Watch, err = keepalive.Watchable(target, orders.Watch)
		if err != nil {
			return nil, err
		}
		return a.dial(ctx, target, func(options *conn.Options) {
			options.Attach = keepalive.Attach(target, a.identity(target), orders, dial)
		})
	})
	return record
}

// findKept returns the kept servers that the arguments name. For one that isn't kept, it returns what missing makes of
// the error.
func (a *app) findKept(c *cobra.Command, args []string, missing func(error) error) (found []keepalive.Kept, err error) {
	words, command, err := splitCommand(c, args)
	if err != nil {
		return nil, err
	}
	if command != nil {
		words = []string{""}
		if len(args) > len(command) {
			return nil, usageError("%q stands before --, but the command after it is the server", args[0])
		}
	}
	all, unanswered := a.keepers().All(c.Context())
	here, _ := a.selection.Folder()
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		var server resolve.Candidate
		if command != nil {
			server, err = a.loader.Command(command)
		} else {
			server, err = a.loader.Named(word)
		}
		var place daemon.Process
		if server.Target != nil {
			place = a.keepers().Place(server.Target, a.identity(server.Target))
		}
		name := cmp.Or(server.Record.Name, word)
		if meant := a.keepers().Matching(all, place, word, here); len(meant) > 0 {
			found = append(found, meant...)
			continue
		}
		if err = cmp.Or(unanswered, err); err == nil {
			keepalive.NoteSameName(c.Context(), place, a.notef)
			err = missing(errNotKept(name))
		}
		if err != nil {
			return nil, err
		}
		place.Forget() // the user wants it gone, so its end is no news
		place.ForgiveSameName()
	}
	return found, nil
}

func errNotKept(name string) error {
	return fault.New(fault.Usage, "not_kept_alive", "is not kept alive in this folder").About(name).
		WithHint("'mcpbus server start' keeps it alive; -v on any command shows a server's stderr")
}
