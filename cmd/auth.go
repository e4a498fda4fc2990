package cmd

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/auth"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

// authorize wraps base so that it sends and renews t's stored login, and reports when a login is needed.
func (a *app) authorize(t *resolve.Target, base http.RoundTripper) http.RoundTripper {
	if !t.Entry().TakesLogin() {
		return base
	}
	return a.account(t, base)
}

// account returns the user's account at a remote server. base may be nil if nothing is to be sent.
func (a *app) account(t *resolve.Target, base http.RoundTripper) *auth.Account {
	server := auth.ServerOf(t)
	server.Headers = func(ctx context.Context) (http.Header, error) { return conn.New(t, conn.Options{}).Headers(ctx) }
	server.Command = func(verb string) string { return a.commandLine(t, "auth "+verb) }
	server.Timeout = cmp.Or(time.Duration(a.connect.connectTimeout), conn.DefaultConnectTimeout)
	return auth.NewStore(a.dirs, isTerminal(a.Err)).Account(server, base)
}

func (a *app) addAuthFlags(c *cobra.Command) {
	a.addConfigFlags(c)
	a.addSelectionFlags(c, "header", "env")
	a.addNetworkFlags(c)
}

func oneRemoteServer(c *cobra.Command, args []string) error {
	if len(args) != 1 || c.ArgsLenAtDash() >= 0 {
		return errors.New("name one remote server, or give its URL")
	}
	return nil
}

// namedAccount returns the account at the one server that args name.
func (a *app) namedAccount(c *cobra.Command, args []string) (*auth.Account, error) {
	t, _, err := a.oneServer(c, args)
	if err != nil {
		return nil, err
	}
	if e := t.Entry(); !e.TakesLogin() {
		return nil, usageError("%q is a server of type %s, which takes no login", t.Name(), e.Type).
			WithHint("a local server gets its credentials from the entry's env")
	}
	return a.onlineAccount(t)
}

// onlineAccount is account with the command's own network settings.
func (a *app) onlineAccount(t *resolve.Target) (*auth.Account, error) {
	base, err := a.baseTransport(t)
	return a.account(t, base), err
}
