package cmd

import (
	"cmp"
	"context"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"mcpbus/internal/background"
	"mcpbus/internal/conn"
	"mcpbus/internal/fault"
	"mcpbus/internal/keepalive"
	"mcpbus/internal/resolve"
)

func (a *app) keepers() keepalive.Keepers { return keepalive.Keepers{Dirs: a.dirs} }

// findKeeper has a session use the server's kept-alive connection, whenever there is one.
func (a *app) findKeeper(target *resolve.Target, options *conn.Options) error {
	options.Identity = a.identity(target).Encode()
	options.Attach = func(ctx context.Context, greeting []byte) (io.ReadWriteCloser, error) {
		return a.keepers().Dial(ctx, target, greeting, a.notef)
	}
	return nil
}

// identity returns what this command's flags add to who a server takes it for.
func (a *app) identity(target *resolve.Target) keepalive.Identity {
	return keepalive.NewIdentity(target, len(a.config.headers)+len(a.config.env) > 0, a.questions.roots, a.connect.network.files)
}

// findKept returns the keepers that the arguments name. missing decides about a server that has none.
func (a *app) findKept(c *cobra.Command, args []string, missing func(error) error) (found []keepalive.Kept, err error) {
	words, command, err := splitCommand(c, args)
	if err != nil {
		return nil, err
	}
	if command != nil {
		if words = []string{""}; len(args) > len(command) {
			return nil, usageError("%q stands before --, but the command after it is the server", args[0])
		}
	}
	all, unanswered := a.keepers().All(c.Context())
	here, _ := os.Getwd()
	for _, word := range slices.Compact(slices.Sorted(slices.Values(words))) {
		var server candidate
		if command != nil {
			server, err = a.commandServer(command)
		} else {
			server, err = a.namedServer(word)
		}
		var place background.Process
		if server.target != nil {
			place = a.keepers().Place(server.target)
		}
		name := cmp.Or(server.record.Name, word)
		if meant := keepalive.Meant(all, place, word, here); len(meant) > 0 {
			found = append(found, meant...)
			continue
		}
		if err = cmp.Or(unanswered, err); err == nil {
			keepalive.NoteNamesakes(c.Context(), place, a.notef)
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
