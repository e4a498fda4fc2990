package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
	"mcpbus/internal/lsp"
)

func newLSPDiagnostics(a *app) *cobra.Command {
	var failOn string
	c := &cobra.Command{
		Use:   "diagnostics FILE... [-- CMD...]",
		Short: "Show the errors and warnings in files",
		Long: `Print what language servers find wrong in files. Each file's extension chooses its server, and the servers
work at once. Exits 1 if a diagnostic is an error, or as grave as --fail-on.

An empty list means that the server has looked and found nothing. One that hasn't finished by --timeout
is an error (exit 8).`,
		Example: `  mcpbus lsp diagnostics main.go -o text -- gopls
  mcpbus lsp diagnostics src/*.py --lsp-config .lsp.json -o github
  mcpbus lsp diagnostics main.go app.py --fail-on warning -o sarif > diagnostics.sarif`,
	}
	newLanguageQuery(a, c, func(ctx context.Context, l *languageCommand, files []string) error {
		if len(files) == 0 {
			return usageError("name the files to diagnose")
		}
		if err := checkFailOn(failOn); err != nil {
			return err
		}
		answer, err := l.askAbout(ctx, lsp.Query{Kind: lsp.Diagnostics}, lsp.Files(files))
		if err != nil {
			return err
		}
		report := lsp.Report(answer.Diagnostics)
		report.FailOn = finding.Severity(failOn)
		if finding.Renders(a.output.format) && a.output.jq == "" {
			a.printer.Judge(rawjson.MustMarshal(answer.Diagnostics))
			err = a.printFindings(report)
		} else {
			err = a.printer.Print(finding.InertJSON(rawjson.MustMarshal(answer.Diagnostics)), format.View{Columns: placeColumns(
				column("SEVERITY", "severity"), column("MESSAGE", "message"))})
		}
		if failing := finding.Count(report.Findings, report.FailOn); err == nil && failing > 0 {
			return fault.New(fault.Negative, "diagnostics_found", "diagnostics of severity %s or worse: %d", failOn, failing)
		}
		return err
	}).StringVar(&failOn, "fail-on", string(finding.Error), "exit 1 for a diagnostic as grave as `error|warning|note`")
	a.addOutputFlags(c, "sarif", "github", "junit")
	return c
}
