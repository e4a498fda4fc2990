package cmd

import (
	"cmp"
	"context"
	"slices"

	"github.com/spf13/cobra"

	"mcpbus/internal/auth"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
)

func newAuthStatus(a *app) *cobra.Command {
	var refresh bool
	c := &cobra.Command{
		Use:   "status [SERVER...]",
		Short: "Show which servers are logged in to, and which need a login",
		Long: `Show the login of each server named, or of every active remote server. No token is printed.

A stored login is judged without the network. A server that has none is asked whether it wants one,
unless it has said so in the last 15 minutes.

It exits 6 if a server that was named needs a login.`,
		Example: `  mcpbus auth status -o table
  mcpbus auth status linear >/dev/null || mcpbus auth login linear`,
		RunE: func(c *cobra.Command, args []string) error {
			servers, named, err := a.candidates(c, args)
			if err != nil {
				return err
			}
			if !named {
				servers = slices.DeleteFunc(servers, func(one resolve.Candidate) bool { return one.Err != nil || !one.Target.Entry().TakesLogin() })
			}
			records := make([]auth.Status, len(servers))
			inParallel(len(servers), func(i int) { records[i] = a.authStatus(c.Context(), servers[i], refresh) })
			if err := c.Context().Err(); err != nil {
				return err
			}
			if err := a.print(records, authView()); err != nil || !named {
				return cmp.Or(err, a.skippedFile(named))
			}
			return auth.Verdict(records)
		},
	}
	c.Flags().BoolVar(&refresh, "refresh", false, "ask even a server that has lately said that it needs a login")
	a.addAuthFlags(c)
	a.addOutputFlags(c)
	return c
}

func (a *app) authStatus(ctx context.Context, server resolve.Candidate, refresh bool) auth.Status {
	status := auth.Status{Name: server.Record.Name}
	if server.Err != nil {
		return status.Failed(server.Err)
	}
	if e := server.Target.Entry(); !e.TakesLogin() {
		status.Status, status.Reason = auth.NotNeeded, "a server of type "+e.Type+" takes no login"
		return status
	}
	account, err := a.onlineAccount(server.Target)
	if err != nil {
		return status.Failed(err)
	}
	if refresh {
		account.ForgetRefusal(ctx)
	}
	return account.Status(ctx)
}

func authView() format.View {
	return format.View{Columns: []format.Column{
		column("NAME", "name"),
		column("STATUS", "status"),
		column("STORE", "store"),
		column("EXPIRES", "expiresAt"),
		column("REFRESHABLE", "refreshable"),
		column("REASON", "reason"),
	}}
}
