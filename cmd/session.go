package cmd

import (
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/foreground"
	"mcpbus/internal/conn"
	"mcpbus/internal/serve/keepalive"
)

func newSession(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "session [COMMAND [ARG...]]",
		Short: "Run a script or a shell whose servers stay alive",
		Long: `Run COMMAND, or your shell, and exit with its status. Inside, every mcpbus command keeps each server
alive from its first use, so calls take milliseconds and the server keeps its state. The servers belong to this
session alone, and end when COMMAND does. Flags of mcpbus end at COMMAND.

Server names resolve in the folder where the session began, unless a command has -C. Other values of -e, -H
or --root get a server of their own. If a server dies, commands to it send nothing and exit 5 (state_lost)
until 'mcpbus server restart'.

A script gets a session of its own with this first line:

  #!/usr/bin/env -S mcpbus session bash`,
		Example: `  mcpbus session sh -c 'mcpbus call browser navigate url=https://example.com && mcpbus call browser snapshot'`,
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveDefault
		},
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				args = []string{foreground.Shell()}
			}
			a.releaseSignals()
			if err := c.Context().Err(); err != nil {
				return err
			}
			session, end, err := keepalive.BeginSession(a.dirs)
			if err != nil {
				return err
			}
			status, err := foreground.Run(args, append(session.Variables(), "PWD="+session.Origin)...)
			notice := time.AfterFunc(conn.QuietWait, func() { a.notef("a server has not exited yet; waiting in case it is saving its work") })
			end()
			notice.Stop()
			if err != nil {
				failure := fault.From(err)
				failure.Kind = fault.Kind(status.Code) // COMMAND may give any lower code
				return failure
			}
			status.Repeat()
			return exitStatus(status.Code)
		},
	}
	c.Flags().SetInterspersed(false)
	return c
}

// joinSession has a command use the session that it runs in, if there is one. Server names then resolve where that
// began, but for the commands that are about the files of the current folder.
func (a *app) joinSession(c *cobra.Command) {
	a.session = keepalive.CurrentSession()
	words := strings.Fields(c.CommandPath())[1:]
	byCurrentFolder := []string{"config check", "config add", "config remove", "server enable", "server disable", "tools lock", "lsp", "plugin"}
	if len(words) > 0 && !slices.Contains(byCurrentFolder, words[0]) && !slices.Contains(byCurrentFolder, strings.Join(words, " ")) && c.ArgsLenAtDash() < 0 {
		a.selection.Origin = a.session.Origin
	}
}
