package cmd

import (
	"cmp"
	"context"
	"io"
	"os"
	"syscall"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
	"mcpbus/internal/fuzz"
	"mcpbus/internal/suite"
	"mcpbus/internal/trace"
)

func newServerTrace(a *app) *cobra.Command {
	var follow, asTest bool
	var server string
	c := &cobra.Command{
		Use:   "trace FILE",
		Short: "Show a recorded trace as a timeline",
		Long: `Show a trace from --trace or 'server tap': each request with its outcome and duration, what was never
answered, and what else the server wrote. Steps come in the order in which they finished. FILE may be -.`,
		Example: `  mcpbus server trace call.jsonl -o text
  mcpbus server trace call.jsonl --jq 'map(select(.outcome == "unanswered"))'
  mcpbus server trace call.jsonl --as-test > regression.yaml`,
		Args: cobra.ExactArgs(1),
		RunE: func(c *cobra.Command, args []string) error {
			if server != "" && !asTest {
				return usageError("--server needs --as-test").WithHint("to see one server's steps, filter them with --jq")
			}
			if follow {
				return a.followTimeline(c, args[0])
			}
			source, err := a.readTrace(args[0])
			if err != nil {
				return err
			}
			if !asTest {
				return a.printTimeline(c.Context(), source)
			}
			tests, err := suite.FromTrace(source, server, fuzz.IsBug)
			if err != nil {
				return err
			}
			return a.printer.PrintText(tests.WriteYAML)
		},
	}
	c.Flags().BoolVarP(&follow, "follow", "f", false, "print each step as the trace grows, until interrupted")
	c.Flags().BoolVar(&asTest, "as-test", false, "print the requests as a file for 'server test'")
	c.Flags().StringVar(&server, "server", "", "with --as-test, take the requests of the server `NAME`, if the trace has several")
	a.addOutputFlags(c)
	for _, name := range []string{"follow", "output", "jq", "expect"} {
		c.MarkFlagsMutuallyExclusive("as-test", name)
	}
	return c
}

// stepView shows whichever step the pointer leads to at the time.
func stepView(step **trace.Step) format.View {
	return format.View{Text: func(w io.Writer, _ rawjson.Value) error {
		_, err := io.WriteString(w, (*step).String()+"\n")
		return err
	}, Columns: []format.Column{
		column("AT MS", "atMs"), column("SERVER", "server"), column("DIRECTION", "direction"), column("KIND", "kind"), column("METHOD", "method"),
		column("SUBJECT", "subject"), column("OUTCOME", "outcome"), column("MS", "durationMs"), column("TEXT", "text"),
	}}
}

func (a *app) printTimeline(ctx context.Context, source trace.Source) (err error) {
	var step *trace.Step
	return a.printer.PrintSequence(func(yield func(rawjson.Value, error) bool) {
		for step, err = range trace.Timeline(source) {
			if err == nil {
				err = ctx.Err()
			}
			value := rawjson.Value("{}") // the text is made from the step itself
			if a.output.format != "text" || a.output.jq != "" || a.output.expect != nil {
				value = rawjson.MustMarshal(step)
			}
			if !yield(value, err) {
				return
			}
		}
	}, stepView(&step))
}

// followTimeline prints each step at once, on a line of its own.
func (a *app) followTimeline(c *cobra.Command, path string) (err error) {
	if err := a.checkStreamFormat(c, true); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(c.Context())
	defer stop(nil)
	if out, ok := a.Out.(*os.File); ok {
		format.AfterReaderLeaves(out, func() { stop(syscall.EPIPE) })
	}
	source := trace.Source{Name: path, From: trace.Follow(ctx, path), Warn: a.warnf}
	if path != "-" && !disk.Exists(path) {
		a.notef("waiting for %s to appear", path)
	} else if path == "-" || !disk.IsRegular(path) { // a pipe waits for more by itself
		source, err = a.readTrace(path)
		if err != nil {
			return err
		}
	}
	for step, err := range trace.Timeline(source) {
		if err := cmp.Or(c.Context().Err(), context.Cause(ctx), err); err != nil {
			return err
		}
		if err := cmp.Or(a.printer.PrintItem(rawjson.MustMarshal(step), stepView(&step)), a.printer.Flush()); err != nil {
			return err
		}
	}
	return cmp.Or(c.Context().Err(), context.Cause(ctx))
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
