package cmd

import (
	"io"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/doctor"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
)

func newServerDoctor(a *app) *cobra.Command {
	var asHost bool
	c := &cobra.Command{
		Use:   "doctor (SERVER | -- CMD...)",
		Short: "Find out why a server fails, and how to mend it",
		Long: `Walk the way to one server and report each step: its entry, how Claude Code would treat it, its process
or the network, the protocol, and its tools. Each check passes, warns, fails, or is skipped because it
depends on one that failed. A warning or a failure names the cause and a fix.

The doctor makes a connection of its own, even to a server that is kept alive, and never calls a tool.
Unless you set limits, it waits twice as long as Claude Code for the server to start, and 30s for a list.

The exit code is 1 if a check fails.`,
		Example: `  mcpbus server doctor github -o text
  mcpbus server doctor github --as-host -o text
  mcpbus server doctor -o text -- npx -y @modelcontextprotocol/server-memory
  mcpbus server doctor https://mcp.example.com/mcp --jq '.[] | select(.status == "fail")'`,
		RunE: func(c *cobra.Command, args []string) error {
			subject, err := a.doctorSubject(c, args)
			if err != nil {
				return err
			}
			subject.AsHost = asHost
			checks, err := doctor.Examine(c.Context(), subject)
			if err == nil {
				err = a.printChecks(checks)
			}
			if failed := doctor.Failed(checks); err == nil && len(failed) > 0 {
				return fault.New(fault.Negative, "checks_failed", "server %q fails %s", subject.Records[0].Name, strings.Join(failed, ", "))
			}
			return err
		},
	}
	c.Flags().BoolVar(&asHost, "as-host", false, "also start it with the bare PATH and variables of a desktop app, and name what it then lacks")
	a.addServerFlags(c)
	a.addOutputFlags(c)
	return c
}

// doctorSubject returns the one server that args name, also if the gate refuses it.
func (a *app) doctorSubject(c *cobra.Command, args []string) (subject doctor.Subject, err error) {
	if len(args) == 0 || len(args) > 1 && c.ArgsLenAtDash() < 0 {
		return subject, usageError("name one server, give its URL, or end with -- COMMAND")
	}
	servers, _, err := a.candidates(c, args)
	if err != nil {
		return subject, err
	}
	server := servers[0]
	subject = doctor.Subject{
		Records: []resolve.Record{server.Record}, Target: server.Target, Refusal: server.Err,
		Environ: os.Environ(),
		Options: a.sessionOptions,
		Waiting: func(limit time.Duration) { a.notef("waiting up to %s for %q to answer", limit, server.Record.Name) },
	}
	c.Flags().Visit(func(flag *pflag.Flag) { subject.Flags = append(subject.Flags, "--"+flag.Name, "-"+flag.Shorthand) })
	if c.ArgsLenAtDash() < 0 && !resolve.IsURL(args[0]) {
		resolution, err := a.loader.Resolution()
		if err != nil {
			return subject, err
		}
		subject.Definition = resolution.Definition(args[0])
		if subject.Records, err = resolution.Named(args[0]); err != nil {
			return subject, err
		}
	}
	if server.Target != nil && server.Target.Entry().TakesLogin() {
		subject.Account, err = a.onlineAccount(server.Target)
	}
	return subject, err
}

func (a *app) printChecks(checks []doctor.Check) error {
	if file, ok := a.Out.(*os.File); ok && isTerminal(file) && a.output.format == "text" && a.output.jq == "" {
		width, _, _ := term.GetSize(int(file.Fd()))
		// The printer would spell out the colours.
		return doctor.WriteText(file, checks, doctor.Style{Color: wantsColor(), Width: width})
	}
	return a.print(checks, format.View{
		Columns: []format.Column{
			column("CHECK", "check"), column("STATUS", "status"), column("MS", "durationMs"), column("MESSAGE", "message"), column("FIX", "fix"),
		},
		Text: func(w io.Writer, value rawjson.Value) error {
			var shown []doctor.Check
			if err := rawjson.Unmarshal(value, &shown); err != nil {
				return err
			}
			return doctor.WriteText(w, shown, doctor.Style{})
		},
	})
}
