package cmd

import (
	"cmp"
	"context"
	"net"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/keepalive"
)

func (a *app) keepers() keepalive.Keepers { return keepalive.Keepers{Dirs: a.dirs} }

// findKeeper has a session use the server's kept-alive connection, whenever there is one.
func (a *app) findKeeper(target *resolve.Target, options *conn.Options) error {
	options.Attach = keepalive.Attach(target, a.identity(target), func(ctx context.Context, hello []byte) (net.Conn, error) {
		return a.keepers().Dial(ctx, target, hello, a.notef)
	})
	return nil
}

// identity returns the flags of this command that change how a server sees its client.
func (a *app) identity(target *resolve.Target) keepalive.Identity {
	return keepalive.NewIdentity(target, a.selection.HasOverrides(), a.selection.Roots, a.selection.TLS)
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
	here, _ := os.Getwd()
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		var server resolve.Candidate
		if command != nil {
			server, err = a.loader.Command(command)
		} else {
			server, err = a.loader.Named(word)
		}
		var place daemon.Process
		if server.Target != nil {
			place = a.keepers().Place(server.Target)
		}
		name := cmp.Or(server.Record.Name, word)
		if meant := keepalive.Matching(all, place, word, here); len(meant) > 0 {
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
	}
	return found, nil
}

func errNotKept(name string) error {
	return fault.New(fault.Usage, "not_kept_alive", "server %q is not kept alive in this folder", name).
		WithHint("'mcpbus server start' keeps it alive; -v on any command shows a server's stderr")
}
