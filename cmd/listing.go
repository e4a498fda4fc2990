package cmd

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"mcpbus/internal/catalog"
	"mcpbus/internal/conn"
	"mcpbus/internal/fault"
	"mcpbus/internal/format"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve"
	"mcpbus/internal/status"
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

// coverage is the servers that a command covers, and what became of each.
type coverage struct {
	servers []candidate
	named   bool
	invalid []string // left out for a fault in their entries
}

// cover returns the named servers, all of which must pass the gate, or else every active one.
func (a *app) cover(c *cobra.Command, args []string) (*coverage, error) {
	all, named, err := a.candidates(c, args)
	if err != nil {
		return nil, err
	}
	covered := &coverage{named: named}
	var pending []string
	for _, server := range all {
		switch {
		case named && server.err != nil:
			return nil, server.err
		case named || server.record.State == resolve.Active:
			covered.servers = append(covered.servers, server)
		case server.record.State == resolve.Pending:
			pending = append(pending, server.record.Name)
		case server.record.State == resolve.Invalid:
			a.warnf("server %q is left out: %s", server.record.Name, server.record.Reason)
			covered.invalid = append(covered.invalid, server.record.Name)
		}
	}
	switch {
	case len(pending) > 0 && len(covered.servers) == 0:
		return nil, fault.New(fault.Blocked, "server_pending", "every server here awaits approval: %s", strings.Join(pending, ", ")).
			WithHint(approvalHint)
	case len(pending) > 0:
		a.notef("left out, awaiting approval: %s (see 'mcpbus server approve')", strings.Join(pending, ", "))
	}
	return covered, nil
}

const approvalHint = "read the entries with 'mcpbus config resolve', then run 'mcpbus server approve NAME...'; in CI, name the file with --config"

// listAll lists one kind of item on each covered server. The listings are those of the servers that answered.
func (a *app) listAll(ctx context.Context, covered *coverage, kind conn.Catalog) ([]catalog.Listing, error) {
	listings := make([]catalog.Listing, len(covered.servers))
	inParallel(len(listings), func(i int) {
		server := &covered.servers[i]
		if server.err != nil {
			return
		}
		listings[i] = catalog.Listing{Target: server.target, Kind: kind}
		var session *conn.Session
		if session, server.err = a.dial(ctx, server.target); server.err == nil {
			listings[i].Items, server.err = a.list(ctx, session, kind)
			go session.Close()
		}
	})
	if len(listings) == 1 && covered.named {
		return listings, covered.servers[0].err
	}
	return listings, ctx.Err()
}

// list is the one way in which commands get a server's items.
func (a *app) list(ctx context.Context, session *conn.Session, kind conn.Catalog) ([]rawjson.Value, error) {
	items, err := session.List(ctx, kind)
	if err == nil {
		a.remember(session.Target(), kind, items)
	}
	return items, err
}

// failures names each server that failed, and returns the error that makes the exit code 1.
func (a *app) failures(covered *coverage) error {
	var failed []string
	for _, server := range covered.servers {
		if server.err != nil {
			a.report(fault.From(server.err))
			failed = append(failed, server.record.Name)
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return fault.New(fault.Negative, "servers_failed", "%d of %d servers failed: %s", len(failed), len(covered.servers), strings.Join(failed, ", "))
}

// printList runs a list command. Its output is the labelled items, after reshape if that isn't nil.
func (a *app) printList(c *cobra.Command, args []string, kind conn.Catalog, view format.View, reshape func(rawjson.Value) rawjson.Value) error {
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
	if err := cmp.Or(a.skippedFile(covered.named), a.failures(covered)); err != nil {
		return err
	}
	switch {
	case len(covered.invalid) > 0:
		return fault.New(fault.Negative, "servers_failed", "not listed, as their entries are invalid: %s", strings.Join(covered.invalid, ", "))
	case len(covered.servers) == 0:
		return status.NoServers()
	}
	return nil
}

// newListCommand completes a command that lists one kind of item in those columns.
func (a *app) newListCommand(c *cobra.Command, kind conn.Catalog, columns ...format.Column) *cobra.Command {
	c.Long += listHelp
	c.RunE = func(c *cobra.Command, args []string) error {
		return a.printList(c, args, kind, format.View{Columns: columns}, nil)
	}
	a.addServerFlags(c)
	a.addOutputFlags(c)
	return c
}

func (a *app) toolbox(session *conn.Session) *catalog.Toolbox {
	return &catalog.Toolbox{
		Target: session.Target(),
		List:   func(ctx context.Context) ([]rawjson.Value, error) { return a.list(ctx, session, conn.Tools) },
	}
}
