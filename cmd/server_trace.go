package cmd

import (
	"io"
	"os"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
	"mcpbus/internal/trace"
)

func newServerTrace(a *app) *cobra.Command {
	c := &cobra.Command{
		Use:   "trace FILE",
		Short: "Show a recorded trace as a timeline",
		Long: `Show a trace from --trace or 'server tap': each request with its outcome and duration, what was never
answered, and what else the server wrote. Steps come in the order in which they finished. FILE may be -.`,
		Example: `  mcpbus server trace call.jsonl -o text
  mcpbus server trace call.jsonl --jq 'map(select(.outcome == "unanswered"))'`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			source, err := a.readTrace(args[0])
			if err != nil {
				return err
			}
			var step *trace.Step
			view := format.View{Text: func(w io.Writer, _ rawjson.Value) error {
				_, err := io.WriteString(w, step.String()+"\n")
				return err
			}, Columns: []format.Column{
				column("AT MS", "atMs"), column("SERVER", "server"), column("DIRECTION", "direction"), column("KIND", "kind"), column("METHOD", "method"),
				column("SUBJECT", "subject"), column("OUTCOME", "outcome"), column("MS", "durationMs"), column("TEXT", "text"),
			}}
			return a.printer.PrintSequence(func(yield func(rawjson.Value, error) bool) {
				for step, err = range trace.Timeline(source) {
					if err == nil {
						err = c.Context().Err()
					}
					value := rawjson.Value("{}") // the text is made from the step itself
					if a.output.format != "text" || a.output.jq != "" || a.output.expect != nil {
						value = rawjson.MustMarshal(step)
					}
					if !yield(value, err) {
						return
					}
				}
			}, view)
		},
	}
	a.addOutputFlags(c)
	return c
}

func (a *app) readTrace(path string) (trace.Source, error) {
	if path == "-" {
		return trace.Source{Name: "stdin", From: a.In, Warn: a.warnf}, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return trace.Source{}, fault.New(fault.BadFile, "bad_trace", "%w", err).WithHint("record a trace with --trace FILE")
	}
	a.onExit(func() { _ = file.Close() })
	return trace.Source{Name: path, From: file, Warn: a.warnf}, nil
}
