package cmd

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/catalog"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
	"mcpbus/internal/watch"
)

// maxServersAtOnce bounds the processes and connections of a command that covers many servers.
const maxServersAtOnce = 64

const listHelp = `

With no SERVER it covers every active server, all at once. If one fails, the rest are printed, the
failure is named on stderr, and the exit code is 1. So it is with no active server, and a file of servers
that can't be read makes it 3.`

// inParallel runs work for each index below count, and waits.
func inParallel(count int, work func(i int)) {
	var group errgroup.Group
	group.SetLimit(maxServersAtOnce)
	for i := range count {
		group.Go(func() error { work(i); return nil })
	}
	_ = group.Wait()
}

// listAll lists one kind of item on each covered server. The listings are those of the servers that answered.
func (a *app) listAll(ctx context.Context, covered *resolve.Coverage, kind conn.ListKind) ([]catalog.Listing, error) {
	listings := make([]catalog.Listing, len(covered.Servers))
	inParallel(len(listings), func(i int) {
		server := &covered.Servers[i]
		if server.Err != nil {
			return
		}
		listings[i] = catalog.Listing{Target: server.Target, Kind: kind}
		session, err := a.dial(ctx, server.Target)
		if err == nil {
			listings[i].Items, err = a.list(ctx, session, kind)
			go session.Close()
		}
		server.Err = err
	})
	if len(listings) == 1 && covered.Named {
		return listings, covered.Servers[0].Err
	}
	return listings, ctx.Err()
}

// list is the one way in which commands get a server's items.
func (a *app) list(ctx context.Context, session *conn.Session, kind conn.ListKind) ([]rawjson.Value, error) {
	items, err := session.List(ctx, kind)
	if err == nil {
		a.remember(session.Target(), kind, items)
	}
	return items, err
}

// failures names each server that failed, and returns the error that makes the exit code 1.
func (a *app) failures(covered *resolve.Coverage) error {
	var failed []string
	for _, server := range covered.Servers {
		if server.Err != nil {
			a.report(fault.From(server.Err))
			failed = append(failed, server.Record.Name)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return fault.New(fault.Negative, "servers_failed", "%d of %d servers failed: %s", len(failed), len(covered.Servers), strings.Join(failed, ", "))
}

// printList runs a list command. Its output is the labelled items, after reshape if that isn't nil.
func (a *app) printList(c *cobra.Command, args []string, kind conn.ListKind, view format.View, reshape func(rawjson.Value) rawjson.Value) error {
	covered, err := a.cover(c, args)
	if err != nil {
		return err
	}
	listings, err := a.listAll(c.Context(), covered, kind)
	if err != nil {
		return err
	}
	items := catalog.Array(listings)
	if reshape != nil {
		items = reshape(items)
	}
	if err := a.printer.Print(items, view); err != nil {
		return err
	}
	if err := cmp.Or(a.skippedFile(covered.Named), a.failures(covered)); err != nil {
		return err
	}
	switch {
	case len(covered.Invalid) > 0:
		return fault.New(fault.Negative, "servers_failed", "not listed, as their entries are invalid: %s", strings.Join(covered.Invalid, ", "))
	case len(covered.Servers) == 0:
		return watch.NoServers()
	}
	return nil
}

// newListCommand completes a command that lists one kind of item in those columns.
func (a *app) newListCommand(c *cobra.Command, kind conn.ListKind, columns ...format.Column) *cobra.Command {
	c.Long += listHelp
	c.RunE = func(c *cobra.Command, args []string) error {
		return a.printList(c, args, kind, format.View{Columns: columns}, nil)
	}
	a.addServerFlags(c)
	a.addOutputFlags(c)
	return c
}
