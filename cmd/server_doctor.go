package cmd

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/doctor"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
	"mcpbus/internal/watch"
)

type doctorFlags struct {
	asHost, probe bool
	failOn        string
}

func newServerDoctor(a *app) *cobra.Command {
	var flags doctorFlags
	c := &cobra.Command{
		Use:   "doctor [SERVER... | -- CMD...]",
		Short: "Find out why a server fails, and how to mend it",
		Long: `Walk the way to a server and report each step: its entry, how Claude Code would treat it, its process
or the network, the protocol, and its tools. Each check passes, warns, fails, or is skipped because it
depends on one that failed. A warning or a failure names the cause and a fix. With no SERVER, examine
all that are not switched off, at once.

Last come the probes: a second client, a foreign Origin, and requests that are wrong on purpose. They
can evict a faulty server's other users, so they run only on stdio and loopback unless you give --probe.

The doctor makes connections of its own, even to a server that is kept alive, and calls none of its tools.
Unless you set limits, it waits twice as long as Claude Code for the server to start, and 30s for a list.

The exit code is 1 if a check fails, or with --fail-on warning if one warns.`,
		Example: `  mcpbus server doctor github -o text
  mcpbus server doctor github --as-host -o text
  mcpbus server doctor github -o junit > doctor.xml
  mcpbus server doctor -o text -- npx -y @modelcontextprotocol/server-memory
  mcpbus server doctor https://mcp.example.com/mcp --jq '.[] | select(.status == "fail")'`,
		RunE: func(c *cobra.Command, args []string) error { return a.runDoctor(c, args, flags) },
	}
	c.Flags().BoolVar(&flags.asHost, "as-host", false, "also start it with the bare PATH and variables of a desktop app, and name what it then lacks")
	c.Flags().BoolVar(&flags.probe, "probe", false, "run the probes on a server of another machine too")
	c.Flags().StringVar(&flags.failOn, "fail-on", "error", "exit 1 on a verdict that is at least an `error|warning`")
	a.addServerFlags(c)
	a.addOutputFlags(c, "sarif", "github", "junit")
	return c
}

func (a *app) runDoctor(c *cobra.Command, args []string, flags doctorFlags) error {
	if err := checkFailOn(flags.failOn); err != nil {
		return err
	}
	servers, named, err := a.candidates(c, args)
	if err != nil {
		return err
	}
	var subjects []doctor.Subject
	for _, server := range servers {
		if !named && watch.StatusAtGate(server.Record, server.Err).Status == watch.Disabled {
			a.notef("server %q is left out: it is %s", server.Record.Name, server.Record.State)
			continue
		}
		subject, err := a.doctorSubject(c, server)
		if err != nil {
			return err
		}
		subject.AsHost, subject.Probe = flags.asHost, flags.probe
		subjects = append(subjects, subject)
	}
	if len(subjects) == 0 {
		return cmp.Or(a.skippedFile(named), watch.NoServers())
	}
	checks, errs := make([][]doctor.Check, len(subjects)), make([]error, len(subjects))
	inParallel(len(subjects), func(i int) { checks[i], errs[i] = doctor.Examine(c.Context(), subjects[i]) })
	if err := cmp.Or(errs...); err != nil {
		return err
	}

	report := finding.Report{Name: c.CommandPath(), FailOn: finding.Severity(flags.failOn)}
	var failures []string
	for i, subject := range subjects {
		record := subject.Records[0]
		report.Findings = append(report.Findings, doctor.Findings(record, fromWorkDir(record.Source), checks[i])...)
		if failed := doctor.Failed(checks[i], report.FailOn); len(failed) > 0 {
			failures = append(failures, fmt.Sprintf("server %q fails %s", record.Name, strings.Join(failed, ", ")))
		}
	}
	if a.printsForCI() {
		err = a.printFindings(report)
	} else {
		err = a.printChecks(slices.Concat(checks...), doctor.Style{Servers: !named || len(subjects) > 1})
	}
	if err == nil && len(failures) > 0 {
		err = fault.New(fault.Negative, "checks_failed", "%s", strings.Join(failures, "; "))
	}
	return cmp.Or(a.skippedFile(named), err)
}

// doctorSubject returns a server to examine, also if the gate refuses it.
func (a *app) doctorSubject(c *cobra.Command, server resolve.Candidate) (subject doctor.Subject, err error) {
	subject = doctor.Subject{
		Records: []resolve.Record{server.Record}, Target: server.Target, Refusal: server.Err,
		Environ: os.Environ(),
		Options: a.sessionOptions,
		Waiting: func(limit time.Duration) { a.notef("waiting up to %s for %q to answer", limit, server.Record.Name) },
	}
	c.Flags().Visit(func(flag *pflag.Flag) { subject.Flags = append(subject.Flags, "--"+flag.Name, "-"+flag.Shorthand) })
	if c.ArgsLenAtDash() < 0 && !resolve.IsURL(server.Record.Name) {
		resolution, err := a.loader.Resolution()
		if err != nil {
			return subject, err
		}
		subject.Definition = resolution.Definition(server.Record.Name)
		subject.Records, err = resolution.Named(server.Record.Name)
		if err != nil {
			return subject, err
		}
	}
	if server.Target != nil && server.Target.Entry().TakesLogin() {
		subject.Account, err = a.onlineAccount(server.Target)
	}
	return subject, err
}

func (a *app) printChecks(checks []doctor.Check, style doctor.Style) error {
	if file, ok := a.Out.(*os.File); ok && isTerminal(file) && a.output.format == "text" && a.output.jq == "" {
		style.Color = wantsColor()
		style.Width, _, _ = term.GetSize(int(file.Fd()))
		// The printer would spell out the colours.
		return doctor.WriteText(file, checks, style)
	}
	columns := []format.Column{column("CHECK", "check"), column("STATUS", "status"), column("MS", "durationMs"), column("MESSAGE", "message"), column("FIX", "fix")}
	if style.Servers {
		columns = slices.Insert(columns, 0, column("SERVER", "server"))
	}
	return a.printInert(checks, format.View{
		Columns: columns,
		Text: func(w io.Writer, value rawjson.Value) error {
			var shown []doctor.Check
			if err := rawjson.Unmarshal(value, &shown); err != nil {
				return err
			}
			return doctor.WriteText(w, shown, style)
		},
	})
}
