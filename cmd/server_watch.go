package cmd

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
	"mcpbus/internal/watch"
)

func newServerWatch(a *app) *cobra.Command {
	var resources []string
	var level string
	c := &cobra.Command{
		Use:   "watch [SERVER...] [-- CMD...]",
		Short: "Stay connected to servers and print what changes",
		Long: `Stay connected to every server, or to those named, and print a line for each event: status, log,
resource_updated, list_changed (with what was added, removed and changed), notification, left and config_error.

A server that goes away is pending while it is tried again. Edits to the configuration are followed, so
servers join and leave. It runs until it is interrupted, or until whatever reads its output ends.
With --expect, the first event that fails it ends the watch.`,
		Example: `  mcpbus server watch -o text
  mcpbus server watch files --resource file:///notes.txt
  mcpbus server watch --jq 'select(.event == "list_changed" and .list == "tools")'`,
		RunE: func(c *cobra.Command, args []string) error {
			if !slices.Contains(strings.Fields(conn.LogLevels), level) {
				return usageError("--log-level takes one of %s, not %q", conn.LogLevels, level)
			}
			if err := a.checkStreamFormat(c, true); err != nil {
				return err
			}
			servers, err := a.firstWatched(c, args)
			if err != nil {
				return err
			}
			ctx, stop := context.WithCancelCause(c.Context())
			defer stop(nil)
			if out, ok := a.Out.(*os.File); ok {
				format.AfterReaderLeaves(out, func() { stop(syscall.EPIPE) })
			}
			return (&watch.Watcher{
				Reread:    func() ([]watch.Server, error) { return a.rereadWatched(c, args) },
				Open:      a.newSession,
				Resources: resources, LogLevel: level,
				Print: func(event watch.Event) error {
					return a.printer.PrintItem(rawjson.MustMarshal(event), format.View{Text: func(w io.Writer, _ rawjson.Value) error {
						_, err := fmt.Fprintln(w, event)
						return err
					}})
				},
				Flush: a.printer.Flush, Warn: a.warnf,
			}).Run(ctx, servers)
		},
	}
	c.Flags().StringArrayVar(&resources, "resource", nil, "report updates of the resource at `URI` (repeatable)")
	c.Flags().StringVar(&level, "log-level", "debug", "ask for log messages of `LEVEL` and above")
	a.addServerFlags(c)
	a.addOutputFlags(c)
	c.Flags().Lookup("output").Usage = "print as `json|jsonl|yaml|text`" // a table would have to wait for the end
	return c
}

// firstWatched returns the servers to start with. It fails if the gate refuses a named server or a flag is bad, since
// waiting would not help.
func (a *app) firstWatched(c *cobra.Command, args []string) (servers []watch.Server, err error) {
	all, named, err := a.candidates(c, args)
	if err != nil {
		return nil, err
	}
	for _, server := range all {
		if named && server.Err != nil {
			return nil, server.Err
		}
		if server.Err == nil {
			if _, err := a.sessionOptions(server.Target); err != nil {
				return nil, err
			}
		}
		servers = append(servers, watch.ServerOf(server.Record, server.Target, server.Err))
	}
	if len(servers) == 0 {
		a.notef("no server is configured here yet; any that is added will join")
	}
	return servers, nil
}

func (a *app) rereadWatched(c *cobra.Command, args []string) (servers []watch.Server, err error) {
	resolution, err := a.loader.Reload()
	if err != nil {
		return nil, err
	}
	if c.ArgsLenAtDash() < 0 && len(args) > 0 {
		args = slices.DeleteFunc(slices.Clone(args), func(name string) bool { return !resolve.IsURL(name) && !slices.Contains(resolution.Names(), name) })
		if len(args) == 0 {
			return nil, nil
		}
	}
	all, _, err := a.candidates(c, args)
	for _, server := range all {
		servers = append(servers, watch.ServerOf(server.Record, server.Target, server.Err))
	}
	return servers, err
}
