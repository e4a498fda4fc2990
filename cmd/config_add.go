package cmd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve"
	"mcpbus/internal/resolve/entry"
)

func newConfigAdd(a *app) *cobra.Command {
	var addition resolve.Addition
	c := &cobra.Command{
		Use:   "add NAME (URL | -- CMD...)",
		Short: "Add a server to Claude Code's configuration",
		Long: `Write a server to the file of a scope, and print its record. Every other byte of the file stays, and
nothing is started. A server that the policy denies is refused.

The local scope is yours in this project, and user is yours everywhere; both are in ~/.claude.json.
The project scope is .mcp.json in the working folder, which others read too: write a secret there as
'${NAME}', in single quotes, so that it is filled in only when the server starts.`,
		Example: `  mcpbus config add files -- npx -y @modelcontextprotocol/server-filesystem@2025.8.21 .
  mcpbus config add docs https://docs.example.com/mcp -H 'Authorization: Bearer ${DOCS_TOKEN}' --scope project
  mcpbus config add db -e 'DB_URL=${DB_URL}' --scope user -- db-mcp --read-only`,
		RunE: func(c *cobra.Command, args []string) error {
			if err := checkScope(addition.Scope); err != nil {
				return err
			}
			if err := readAddition(c, args, &addition); err != nil {
				return err
			}
			return a.addServer(c, addition)
		},
	}
	flags := c.Flags()
	flags.StringVarP((*string)(&addition.Scope), "scope", "s", string(resolve.Local), "write to the scope `local|project|user`")
	flags.StringVarP(&addition.Entry.Type, "transport", "t", "", "the transport, `stdio|http|sse|ws` (default: by the command or URL)")
	flags.StringVar(&addition.Entry.OAuth.ClientID, "client-id", "", "log in with the OAuth client `ID`")
	flags.IntVar(&addition.Entry.OAuth.CallbackPort, "callback-port", 0, "take the login's redirect on `PORT`")
	flags.BoolVar(&addition.AllowSecret, "allow-secret", false, "write a recognised credential to .mcp.json all the same")
	a.addSelectionFlags(c, "header", "env", "policy", "show-secrets")
	a.addOutputFlags(c)
	return c
}

func checkScope(scope resolve.Scope) error {
	if !scope.Editable() {
		return usageError("--scope takes local, project or user, not %q", scope)
	}
	return nil
}

// readAddition completes an addition with the name and the URL or command.
func readAddition(c *cobra.Command, args []string, addition *resolve.Addition) error {
	words, command, err := splitCommand(c, args)
	e := &addition.Entry
	switch {
	case err != nil:
		return err
	case !slices.Contains([]string{"", entry.Stdio, entry.HTTP, entry.SSE, entry.WS}, e.Type):
		return usageError("--transport takes stdio, http, sse or ws, not %q", e.Type)
	case len(words) == 1 && command != nil && cmp.Or(e.Type, entry.Stdio) == entry.Stdio:
		e.Type, e.Command, e.Args = entry.Stdio, command[0], command[1:]
	case len(words) == 2 && command == nil && e.Type != entry.Stdio && (e.Type != "" || strings.Contains(words[1], "://") || strings.HasPrefix(words[1], "${")):
		e.Type, e.URL = cmp.Or(e.Type, entry.TypeOfURL(words[1])), words[1]
	case len(words) == 1 && command != nil:
		return usageError("--transport %s needs a URL, not a command", e.Type)
	default:
		return usageError("give a name and a URL, or a name and then -- COMMAND")
	}
	if e.OAuth != (entry.OAuth{}) && e.Type != entry.HTTP && e.Type != entry.SSE {
		return usageError("--client-id and --callback-port are for a server of type http or sse")
	}
	addition.Name = words[0]
	return nil
}

func (a *app) addServer(c *cobra.Command, addition resolve.Addition) error {
	gate, err := a.loader.Gate()
	if err != nil {
		return err
	}
	source, cautions, err := gate.Add(c.Context(), addition)
	if err != nil {
		return err
	}
	for _, caution := range cautions {
		a.warnf("%s", caution)
	}
	resolution, err := a.loader.Reload()
	if err != nil {
		return err
	}
	records, _ := resolution.Named(addition.Name)
	at := slices.IndexFunc(records, func(r resolve.Record) bool { return r.Scope == addition.Scope && r.Source == source })
	if at < 0 {
		return fault.New(fault.BadFile, "file_busy", "server %q was written to %s, but another program has taken it out again", addition.Name, source).WithHint("try again")
	}
	record := records[at]
	for _, warning := range record.Warnings {
		a.warnf("%s", warning)
	}
	if record.State == resolve.Pending {
		a.notef("a project's server runs once it is approved: mcpbus server approve %s", record.Name)
	} else if record.State != resolve.Active {
		a.notef("server %q was added, but is %s: %s", record.Name, record.State, record.Reason)
	}
	return a.printRecord(record)
}

func newConfigRemove(a *app) *cobra.Command {
	var scope resolve.Scope
	c := &cobra.Command{
		Use:               "remove NAME",
		ValidArgsFunction: (&completer{app: a, fits: func(r resolve.Record) bool { return r.Scope.Editable() }}).complete,
		Short:             "Remove a server from Claude Code's configuration",
		Long: `Delete a server from its file, and print the record that it had. Every other byte of the file stays.
--scope is needed only if the name is in more than one scope. Of a project's .mcp.json files, the
nearest one that has the name is changed.`,
		Example: `  mcpbus config remove files
  mcpbus config remove docs --scope project`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if err := checkScope(cmp.Or(scope, resolve.Local)); err != nil {
				return err
			}
			resolution, err := a.loader.Resolution()
			if err != nil {
				return err
			}
			record, err := resolution.Remove(c.Context(), args[0], scope)
			if err != nil {
				return err
			}
			if resolution, err = a.loader.Reload(); err == nil {
				if left, _ := resolution.Named(record.Name); len(left) > 0 {
					a.notef("the name %q still stands for the %s server in %s", record.Name, left[0].Scope, left[0].Place())
				}
			}
			return a.printRecord(record)
		},
	}
	c.Flags().StringVarP((*string)(&scope), "scope", "s", "", "remove from the scope `local|project|user`")
	a.addSelectionFlags(c, "show-secrets")
	a.addOutputFlags(c)
	return c
}
