// Package cmd is the command line: flags, help and wiring. The rules live under internal.
package cmd

import (
	"context"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
	"mcpbus/internal/serve/keepalive"
)

// Streams are a process's standard files.
type Streams struct {
	In       io.Reader
	Out, Err io.Writer
}

// app is what every command shares. Each group of flags is declared beside the code that reads it.
type app struct {
	Streams
	loader    resolve.Loader
	dirs      disk.Dirs
	interrupt context.Context // ends at Ctrl-C, also once the command has returned
	session   keepalive.Session
	// releaseSignals gives signals the effect that they had when the process started.
	releaseSignals func()

	errorFormat    string
	output         outputFlags
	selection      selection
	selectionFlags *pflag.FlagSet
	connect        connectFlags
	questions      questionFlags

	parsed  bool // errors before this is set are cobra's, and mean bad usage
	printer *format.Printer
	watched watchedOutput

	stderrMu     sync.Mutex
	stderrClosed bool // the error object is out, and must stay the last line
	statusShown  bool // a line of progress stands on the terminal

	exitMu sync.Mutex
	atExit []func()
}

// Main runs this process's command line until it ends or is interrupted, and returns the exit code.
func Main(managedDir string) int {
	putOffFirstCollection()
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	// Taking over signals waits for a new thread, so it goes on beside the reading of files.
	signals, taken, interruptIgnored := make(chan os.Signal, 4), make(chan struct{}), signal.Ignored(os.Interrupt)
	go func() {
		// A closed stdout must be a write error, not sudden death, so that children are still ended.
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGPIPE)
		if !signal.Ignored(syscall.SIGHUP) { // as under nohup
			signal.Notify(signals, syscall.SIGHUP)
		}
		close(taken)
		for received := range signals {
			if received != syscall.SIGPIPE {
				interrupt()
			}
		}
	}()
	return run(ctx, os.Args[1:], Streams{os.Stdin, os.Stdout, os.Stderr}, managedDir, func() {
		<-taken
		signal.Stop(signals)
		if interruptIgnored {
			signal.Ignore(os.Interrupt)
		}
	})
}

// putOffFirstCollection lets the heap reach 12 MB before its first collection. The libraries' start-up alone
// nearly fills the usual 4 MB, so most commands would pay for one and gain nothing.
func putOffFirstCollection() {
	usual := debug.SetGCPercent(300)
	runtime.AddCleanup(new(*int), func(percent int) { debug.SetGCPercent(percent) }, usual)
}

// Run runs one command and returns its exit code. The managed folder is an argument, so that tests can
// set it and users can't.
func Run(ctx context.Context, args []string, streams Streams, managedDir string) int {
	return run(ctx, args, streams, managedDir, func() {})
}

func run(ctx context.Context, args []string, streams Streams, managedDir string, releaseSignals func()) int {
	a := &app{Streams: streams, interrupt: ctx, releaseSignals: releaseSignals}
	a.loader = resolve.Loader{
		Selection: &a.selection.Selection, ManagedDir: managedDir, Stdin: a.In, Secrets: a.secrets(), Warn: a.warnf, Note: a.notef,
	}
	root := newRoot(a, func(group string) bool { return slices.Contains(args, group) })
	root.SetArgs(args)
	root.PersistentPreRunE = func(c *cobra.Command, args []string) error {
		a.joinSession(c)
		return a.prepare(c, args)
	}
	defer a.cleanUp()
	code := make(chan int, 1)
	go func() {
		command, err := root.ExecuteContextC(ctx)
		code <- a.exit(ctx, command, args, err)
	}()
	select {
	case c := <-code:
		return c
	case <-ctx.Done():
	}
	select {
	case c := <-code:
		return c
	case <-time.After(interruptTime):
		return int(fault.Interrupted)
	}
}

// interruptTime is how long an interrupted command gets to wind up. One stuck on stdin or stdout never would.
const interruptTime = 3 * time.Second

// onExit registers end to run after the result or error is printed. All such functions run concurrently.
func (a *app) onExit(end func()) {
	a.exitMu.Lock()
	defer a.exitMu.Unlock()
	a.atExit = append(a.atExit, end)
}

func (a *app) cleanUp() {
	a.exitMu.Lock()
	defer a.exitMu.Unlock()
	var ends sync.WaitGroup
	for _, end := range a.atExit {
		ends.Go(end)
	}
	ends.Wait()
}

// SystemManagedDir returns the folder in which administrators put Claude Code's managed files.
func SystemManagedDir() string {
	switch runtime.GOOS {
	case "darwin":
		return "/Library/Application Support/ClaudeCode"
	case "windows":
		return `C:\Program Files\ClaudeCode`
	}
	return "/etc/claude-code"
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}
