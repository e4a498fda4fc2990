package cmd

import (
	"crypto/tls"
	"net/http"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"mcpbus/internal/base/web"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

type networkFlags struct {
	shared *pflag.FlagSet
}

// addNetworkFlags gives c the flags of a command that makes HTTP requests. addServerFlags includes them.
func (a *app) addNetworkFlags(c *cobra.Command) {
	f := &a.connect.network
	if f.shared == nil {
		f.shared = pflag.NewFlagSet("", pflag.ContinueOnError)
		f.shared.SortFlags = false
		f.shared.Var(&a.connect.connectTimeout, "connect-timeout", "give up on connecting after `D` (default: MCP_TIMEOUT, else 30s)")
		a.connect.observe.declare(f.shared)
	}
	c.Flags().AddFlagSet(f.shared)
	a.addSelectionFlags(c, "cacert", "cert", "key")
}

func (a *app) tlsSettings() (*tls.Config, error) { return a.selection.TLS.Load() }

// baseTransport is for HTTP requests outside a session: it has the proxy, the TLS settings and the trace.
func (a *app) baseTransport(target *resolve.Target) (http.RoundTripper, error) {
	settings, err := a.tlsSettings()
	return a.observeHTTP(target, web.NewTransport(settings).Via(target.Socket())), err
}

// useNetwork puts the TLS settings, the trace and the login under a session's HTTP requests.
func (a *app) useNetwork(target *resolve.Target, options *conn.Options) (err error) {
	options.WrapHTTP = func(base http.RoundTripper) http.RoundTripper {
		return a.authorize(target, a.observeHTTP(target, base))
	}
	if target.Entry().TakesLogin() {
		options.LoginExtension = a.account(target, nil).Extension
	}
	options.TLS, err = a.tlsSettings()
	return err
}
