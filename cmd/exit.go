package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
)

// exitClosedPipe is what a shell reports for a command that SIGPIPE ended.
const exitClosedPipe = 141

// exitStatus ends a command with that code and no message, as a proxy passes on its child's status.
type exitStatus int

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// watchedOutput is stdout for code that has no way to return a failed write: cobra's help, and the proxies.
type watchedOutput struct {
	out  io.Writer
	lost atomic.Pointer[fault.Error]
}

func (w *watchedOutput) Write(text []byte) (int, error) {
	n, err := w.out.Write(text)
	if _, isFull := fullStdout(err); isFull {
		w.lost.Store(format.Unwritten(err))
	}
	return n, err
}

// fullStdout finds a failure to write stdout, other than that its reader has left.
func fullStdout(err error) (*fs.PathError, bool) {
	write, ok := errors.AsType[*fs.PathError](err)
	return write, ok && write.Op == "write" && write.Path == os.Stdout.Name() && !errors.Is(err, syscall.EPIPE)
}

func usageError(format string, args ...any) *fault.Error {
	return fault.New(fault.Usage, "usage", format, args...)
}

// exit prints a command's error, once, and returns the exit code.
func (a *app) exit(ctx context.Context, c *cobra.Command, args []string, err error) int {
	if lost := a.watched.lost.Load(); lost != nil {
		err = lost
	}
	if err == nil && a.printer != nil {
		err = a.printer.Verdict()
	}
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	failure := fault.From(err)
	switch write, isFull := fullStdout(err); {
	case isFull:
		failure = format.Unwritten(write)
	case !a.parsed:
		failure = unparsed(c, err)
		// Parsing may have stopped before it reached --errors.
		if at := slices.Index(args, "--errors"); slices.Contains(args, "--errors=json") || at >= 0 && at+1 < len(args) && args[at+1] == "json" {
			a.errorFormat = "json"
		}
	case ctx.Err() != nil && failure.Kind != fault.Interrupted:
		failure = &fault.Error{Kind: fault.Interrupted, Code: "interrupted", Message: "interrupted", Details: failure.Details}
	case errors.Is(err, syscall.EPIPE) && failure.Server == "":
		return exitClosedPipe
	}
	if here, _ := resolve.WorkingFolder(); failure.Code == fault.CodeUnknownServer && a.selection.Dir == "" && cmp.Or(a.selection.Origin, here) != here {
		failure.AppendHint("in a session, names resolve in " + a.selection.Origin + "; -C . looks in this folder")
	}
	if failure.Kind == fault.Usage && failure.Hint() == "" {
		failure.Hints = []string{fmt.Sprintf("see '%s --help'", c.CommandPath())}
	}
	if a.errorFormat == "json" {
		a.reportJSON(failure)
	} else {
		a.report(failure)
	}
	return int(failure.Kind)
}
