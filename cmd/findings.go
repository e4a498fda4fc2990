package cmd

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"slices"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/finding"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
)

// printFindings prints findings in any of the output formats.
func (a *app) printFindings(report finding.Report) error {
	if finding.Renders(a.output.format) && a.output.jq == "" {
		a.printer.Judge(rawjson.MustMarshal(report.Findings))
		// The renderers leave no control character but their own colours, which the printer would spell out.
		report.Color = isTerminal(a.Out) && wantsColor()
		return finding.Render(a.Out, a.output.format, report)
	}
	columns := []format.Column{
		column("SEVERITY", "severity"), column("RULE", "rule"), column("FILE", "file"),
		column("LINE", "line"), column("SERVER", "server"), column("MESSAGE", "message"),
	}
	if report.Compared {
		columns = slices.Insert(columns, 1, column("OLD", "old"))
	}
	return a.printInert(report.Findings, format.View{Columns: columns})
}

// printInert prints a value that quotes a repository or a server, escaped so that a CI runner finds no command in it.
func (a *app) printInert(value any, view format.View) error {
	text, err := rawjson.Marshal(value)
	if err != nil {
		return err
	}
	if output := a.output.format; a.output.jq == "" && (output == "table" || output == "csv" || output == "yaml") {
		text = finding.PlainJSON(text)
	}
	if write := view.Text; write != nil {
		view.Text = func(w io.Writer, value rawjson.Value) error {
			var out bytes.Buffer
			if err := write(&out, value); err != nil {
				return err
			}
			_, err := w.Write(finding.InertJSON(out.Bytes()))
			return err
		}
	}
	return a.printer.Print(finding.InertJSON(text), view)
}

func checkFailOn(severity string) error {
	if finding.Severity(severity).Rank() == 0 {
		return usageError("--fail-on takes error, warning or note, not %q", severity)
	}
	return nil
}

// printsForCI reports whether the output is in one of the formats that only findings have.
func (a *app) printsForCI() bool {
	return finding.Renders(a.output.format) && a.output.format != "text"
}

// fromWorkDir returns a path as CI systems look for it: relative, if it lies in the working folder.
func fromWorkDir(path string) string {
	workDir, _ := os.Getwd() // without one the path stays as it is
	if relative, err := filepath.Rel(workDir, path); err == nil && disk.Contains(workDir, path) {
		path = relative
	}
	return filepath.ToSlash(path)
}
