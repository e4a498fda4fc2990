package cmd

import (
	"cmp"
	"regexp"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/elicit"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/suite"
)

func newServerTest(a *app) *cobra.Command {
	var options suite.Options
	var only string
	c := &cobra.Command{
		Use:   "test SERVER FILE...",
		Short: "Run files of tests against a server",
		Long: `Run the tests of each FILE, print a record for each, and exit 1 if any fails. FILE is YAML, and may be -:

  tests:
    - name: sums are exact
      steps:
        - call: add
          arguments: {a: 0.1, b: 0.2}
          expect: ['.structuredContent.sum == 0.3']
        - {call: add, arguments: {a: one}, fails: true}

A step is call, read, prompt or request, and may have arguments, with, answers, timeout, wait, fails, expect, capture and
snapshot. Each file gets a fresh connection, and never a server that is kept alive.`,
		Example: `  echo 'tests: [{name: echoes, steps: [{call: echo, arguments: {text: hi}}]}]' > demo.yaml
  mcpbus server test demo.yaml -o text -- mcpbus demo
  mcpbus server test demo.yaml --isolate -o junit -- mcpbus demo > report.xml`,
		RunE: func(c *cobra.Command, args []string) error {
			target, paths, err := a.oneServer(c, args)
			if err != nil {
				return err
			}
			options.Only, err = regexp.Compile(only)
			if err != nil {
				return usageError("--run: %v", err)
			}
			options.Variables, err = format.ParseVariables(a.output.variables)
			if err != nil {
				return err
			}
			files, err := a.readTests(paths, options.Variables)
			if err != nil {
				return err
			}
			options.Redact, options.Warn = a.redact, a.warnf
			options.Open = func(adjust func(*conn.Options)) (*conn.Session, *elicit.Asker, error) {
				session, err := a.newSession(target, adjust)
				return session, a.questions.asker, err
			}
			report, err := suite.Run(c.Context(), files, options)
			if report.Results == nil {
				return err
			}
			if err := cmp.Or(a.printTests(c, report), err); err != nil {
				return err
			}
			if failed := report.Failed(); failed > 0 {
				return fault.New(fault.Negative, "tests_failed", "%s failed, %s", phrase.Count(failed, "test"), report.Summary())
			}
			a.notef("%s", report.Summary())
			return nil
		},
	}
	c.Flags().StringVar(&only, "run", "", "run only the tests whose names match `REGEXP`")
	c.Flags().BoolVar(&options.Isolate, "isolate", false, "give each test its own connection")
	c.Flags().BoolVar(&options.Update, "update", false, "write the snapshots, in FILE.snap")
	a.addServerFlags(c)
	a.addOutputFlags(c, "junit", "github")
	return c
}

func (a *app) readTests(paths []string, variables format.Variables) (files []*suite.File, err error) {
	if len(paths) == 0 {
		return nil, usageError("name a file of tests").WithHint("'mcpbus server test --help' shows one")
	}
	for _, path := range paths {
		var source []byte
		if path == "-" {
			path = suite.Stdin
			source, err = document.ReadAll(path, a.In)
		} else {
			source, err = document.ReadNamed(path)
		}
		if err != nil {
			return nil, err
		}
		file, err := suite.Parse(path, source, variables)
		if err != nil {
			return nil, err
		}
		files = append(files, file)
	}
	return files, nil
}

func (a *app) printTests(c *cobra.Command, report *suite.Report) error {
	if finding.Renders(a.output.format) && a.output.jq == "" {
		a.printer.Judge(rawjson.MustMarshal(report.Results))
		return finding.RenderCases(a.Out, a.output.format, c.CommandPath(), report.Cases())
	}
	return a.printInert(report.Results, format.View{Columns: []format.Column{
		column("STATUS", "status"), column("FILE", "file"), column("LINE", "line"), column("NAME", "name"),
		column("MS", "durationMs"), column("MESSAGE", "failure", "message"),
	}})
}
