package cmd

import (
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/auth"
	"mcpbus/internal/base/web"
)

func newAuthLogin(a *app) *cobra.Command {
	options := auth.LoginOptions{Wait: 5 * time.Minute}
	var noBrowser bool
	c := &cobra.Command{
		Use:   "login SERVER",
		Short: "Log in to a remote server with OAuth",
		Long: `Log in to a remote server with OAuth, and store the tokens for every other command.

It opens the issuer's page with BROWSER or the desktop's browser. Over SSH, open the printed page
anywhere and paste the address that the browser ends up at. With neither a terminal nor BROWSER
it exits 6 at once; a job uses --client-credentials.

The client is that of --client-id or the entry's oauth.clientId, else that of --client-metadata-url
where the issuer takes one, else one that mcpbus registers. Its secret comes from MCP_CLIENT_SECRET.

The scopes are the entry's or those that the server asks for, along with any that it has since
refused a call for. A login repeats the flags of the last one, except --scope, --no-browser and
--timeout, until you log out.`,
		Example: `  mcpbus auth login linear
  mcpbus auth login https://mcp.example.com/mcp --no-browser --store file
  mcpbus auth login slack --client-id 1601.8899 --callback-port 3118
  mcpbus auth login api --client-credentials --client-id nightly --private-key nightly.pem`,
		Args: oneRemoteServer,
		RunE: func(c *cobra.Command, args []string) error {
			account, err := a.namedAccount(c, args)
			if err != nil {
				return err
			}
			options.Scopes = strings.Fields(strings.Join(options.Scopes, " "))
			options.ClientSecret, options.Say = strings.TrimSpace(os.Getenv("MCP_CLIENT_SECRET")), a.notef
			options.ShowPage = a.noteLink
			attended := isTerminal(a.In) || a.selection.ReadsStdin() && isTerminal(a.Err)
			if !noBrowser && (attended || web.BrowserChosen()) {
				options.Open = web.OpenBrowser
			}
			if noBrowser || isTerminal(a.In) {
				options.Paste = a.In
			}
			status, err := account.Login(c.Context(), options)
			if err != nil {
				return err
			}
			place := "the private file " + status.Path
			if status.Store == auth.StoreKeyring {
				place = "the system keyring"
			}
			a.notef("logged in to %q; the login is kept in %s", status.Name, place)
			return a.print(status, authView())
		},
	}
	flags := c.Flags()
	flags.StringVar(&options.ClientID, "client-id", "", "log in as the client `ID` that you registered with the issuer")
	flags.StringVar(&options.ClientMetadataURL, "client-metadata-url", "", "log in as the client described at `URL`, where the issuer supports that")
	flags.BoolVar(&options.ClientCredentials, "client-credentials", false, "log in as the client itself, without a person")
	flags.StringVar(&options.PrivateKey, "private-key", "", "prove the client's identity with a JWT signed by the PEM key in `FILE`")
	flags.StringVar(&options.KeyID, "key-id", "", "name the private key by `ID` in the JWT")
	flags.StringArrayVar(&options.Scopes, "scope", nil, "ask for exactly these `SCOPES`, separated by spaces (repeatable)")
	flags.BoolVar(&options.RepeatScope, "repeat-scope", false, "send the scopes with each refresh too")
	flags.StringVar(&options.Resource, "resource", "", "name the server to the issuer as `URI`")
	flags.BoolVar(&options.NoResource, "no-resource", false, "don't name the server to the issuer")
	flags.StringArrayVar(&options.AuthParams, "auth-param", nil, "also send the issuer the parameter `KEY=VALUE` (repeatable)")
	flags.BoolVar(&options.AssumePKCE, "assume-pkce", false, "take it that an issuer whose metadata says nothing of PKCE supports it")
	flags.BoolVar(&options.AcceptIssuer, "accept-issuer", false, "accept metadata that names another issuer on the same origin")
	flags.StringVar(&options.CallbackHost, "callback-host", "", "take the redirect at `localhost|127.0.0.1|::1`")
	flags.IntVar(&options.CallbackPort, "callback-port", 0, "take the redirect on `PORT` (default any free one)")
	flags.StringVar(&options.CallbackPath, "callback-path", "", "take the redirect at `PATH` (default /callback)")
	flags.BoolVar(&noBrowser, "no-browser", false, "print the page's address, and read the redirect's from stdin")
	flags.BoolVar(&options.AllowHTTP, "allow-http", false, "allow a server or issuer on another machine to use plain HTTP")
	flags.StringVar(&options.Store, "store", "", "keep the login in the `keyring|file` (default the keyring, where one answers)")
	flags.Var((*duration)(&options.Wait), "timeout", "give up on the login in the browser after `D`")
	c.MarkFlagsMutuallyExclusive("resource", "no-resource")
	a.addAuthFlags(c)
	a.addOutputFlags(c)
	return c
}
