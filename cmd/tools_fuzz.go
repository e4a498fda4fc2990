package cmd

import (
	"cmp"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/call"
	"mcpbus/internal/format"
	"mcpbus/internal/fuzz"
	"mcpbus/internal/resolve"
)

func newToolsFuzz(a *app) *cobra.Command {
	var options fuzz.Options
	var asTest bool
	c := &cobra.Command{
		Use:   "fuzz SERVER (TOOL... | --read-only)",
		Short: "Call tools with made-up arguments, and report what breaks",
		Long: `Call each tool with arguments made from its schema: edges first, then a few invalid ones, then random ones.
Report a crash, a hang (after --timeout, here 10s), a server that answers nothing else during a slow call,
an internal error, an uncaught exception, a result that breaks its outputSchema, and stray stdout.
An honest refusal is no finding.

The calls are real. Only the named tools are called, and one without readOnlyHint needs --allow-writes.
The server is never a kept one, and is started again after a crash or a hang. A rate limit ends the run.

Each finding has the simplest arguments that cause it, and a command to paste. The exit code is 1 if there is any.`,
		Example: `  mcpbus tools fuzz echo count_words -- mcpbus demo
  mcpbus tools fuzz counter --allow-writes --runs 500 --seed 7 -o text -- mcpbus demo`,
		RunE: func(c *cobra.Command, args []string) error {
			target, tools, err := a.serverAndTool(c, args)
			switch {
			case err != nil:
				return err
			case options.ReadOnly == (len(tools) > 0):
				return usageError("either name the tools to call, or give --read-only")
			case options.Runs < 1:
				return usageError("--runs must be at least 1")
			}
			options.Tools, options.Note = tools, a.notef
			options.Timeout = cmp.Or(time.Duration(a.connect.timeout), fuzz.DefaultTimeout)
			a.questions.stdinTaken = true // nobody would answer a form a hundred times
			fuzzer := fuzz.New(options)
			session, err := a.newSession(target, listening, fuzzer.Configure)
			if err != nil {
				return err
			}
			a.onExit(session.Close)
			findings, stopped := fuzzer.Run(c.Context(), a.newCaller(session, call.Options{}))
			if stopped != nil && len(findings) == 0 {
				return stopped
			}
			_, command, _ := splitCommand(c, args)
			for i, finding := range findings {
				findings[i].Reproduce = a.reproduction(target, command, finding, options.Timeout)
			}
			if asTest {
				err = fuzz.Tests(findings, options.Timeout).WriteYAML(a.Out)
			} else {
				err = a.printFuzzFindings(findings)
			}
			err = cmp.Or(err, stopped)
			if err != nil || len(findings) == 0 {
				return err
			}
			return fault.New(fault.Negative, "findings", "has %s", phrase.Count(len(findings), "finding")).About(target.Name())
		},
	}
	c.Flags().BoolVar(&options.ReadOnly, "read-only", false, "call every tool that has readOnlyHint")
	c.Flags().BoolVar(&options.AllowWrites, "allow-writes", false, "also call a named tool that may change or delete data")
	c.Flags().IntVar(&options.Runs, "runs", fuzz.DefaultRuns, "try `N` sets of arguments on each tool")
	c.Flags().Uint64Var(&options.Seed, "seed", 1, "draw the random arguments from seed `N`")
	c.Flags().BoolVar(&asTest, "as-test", false, "print the findings as a file for 'mcpbus server test'")
	a.addServerFlags(c)
	a.addOutputFlags(c)
	c.MarkFlagsMutuallyExclusive("read-only", "allow-writes")
	for _, name := range []string{"output", "jq", "expect"} {
		c.MarkFlagsMutuallyExclusive("as-test", name)
	}
	return c
}

// reproduction returns the call that shows a finding. command is the server's, if it was given after "--".
func (a *app) reproduction(target *resolve.Target, command []string, finding fuzz.Finding, timeout time.Duration) string {
	verb, words := "call", []string{finding.Tool, "--args", string(finding.Arguments)}
	if finding.Tool == "" {
		verb, words = "tools list", nil
	}
	if finding.Invalid {
		words = append(words, "--no-validate")
	}
	if finding.Problem == fuzz.Hang {
		words = append(words, "--timeout", timeout.String())
	}
	line := a.commandLineWith(target, command, verb, words...)
	if finding.Problem == fuzz.StrayOutput && !target.Entry().Remote() {
		line = "PYTHONUNBUFFERED=1 " + line
	}
	return target.Redact(line)
}

func (a *app) printFuzzFindings(findings []fuzz.Finding) error {
	return a.print(findings, format.View{
		Columns: []format.Column{column("TOOL", "tool"), column("PROBLEM", "problem"), column("ARGUMENTS", "arguments"), column("MESSAGE", "message")},
		Text: described(func(d *describer, finding fuzz.Finding) {
			d.heading("%s: %s", cmp.Or(finding.Tool, "start"), finding.Problem)
			d.lines("message", finding.Message)
			d.lines("run", finding.Reproduce)
		}),
	})
}
