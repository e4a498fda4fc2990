package cmd

import (
	"errors"
	"io"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/format"
)

func newServerLogs(a *app) *cobra.Command {
	var follow bool
	c := &cobra.Command{
		Use:   "logs (SERVER | -- CMD...)",
		Short: "Print what a kept-alive server wrote to stderr",
		Long: `Print the end of a kept-alive server's stderr, with its secrets masked. Lines that start with "mcpbus:"
say when it exited and was started again. The log is held in memory, and ends with 'mcpbus server stop'.`,
		Example: `  mcpbus server logs browser | tail
  mcpbus server logs browser --follow`,
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 || len(args) > 1 && c.ArgsLenAtDash() < 0 {
				return usageError("name one server")
			}
			kept, err := a.findKept(c, args, func(missing error) error { return missing })
			if err != nil {
				return err
			}
			err = kept[0].Process.Log(c.Context(), textWriter{a.printer}, follow)
			if errors.Is(err, daemon.ErrNotRunning) {
				return errNotKept(kept[0].Name)
			}
			return err
		},
	}
	c.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing until the server is stopped")
	a.addConfigFlags(c)
	return c
}

// textWriter prints each piece of text at once, made safe for a terminal.
type textWriter struct{ printer *format.Printer }

func (w textWriter) Write(text []byte) (int, error) {
	return len(text), w.printer.PrintText(func(out io.Writer) error { _, err := out.Write(text); return err })
}
