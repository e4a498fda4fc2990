package cmd

import (
	"io"

	"github.com/spf13/cobra"

	"mcpbus/internal/call/arguments"
)

// argumentFlags are --args and --file, for arguments that don't fit on a command line.
type argumentFlags struct {
	object string
	files  []string
}

func (f *argumentFlags) declare(c *cobra.Command) {
	c.Flags().StringVar(&f.object, "args", "", "start from an object of arguments: `JSON`, @FILE, or - for stdin")
	c.Flags().StringArrayVar(&f.files, "file", nil, "set an argument to a file's text: `KEY=PATH` (repeatable)")
}

func (f *argumentFlags) parse(pairs []string, stdin io.Reader) (*arguments.Parsed, error) {
	return arguments.Parse(arguments.Input{Pairs: pairs, Files: f.files, Object: f.object, Stdin: stdin})
}

// freeStdin returns stdin, or nil if the configuration has taken it: read again, it would pass for an empty file.
func (a *app) freeStdin() io.Reader {
	if a.selection.ReadsStdin() {
		return nil
	}
	return a.In
}
