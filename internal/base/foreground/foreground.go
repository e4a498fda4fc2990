// Package foreground runs a command in this process's stead: with its standard files, its terminal and the signals
// that are sent to it. This process stays only to clean up afterwards.
package foreground

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"syscall"

	"mcpbus/internal/base/fault"
)

// The exit codes of env and the shells for a command that did not start.
const (
	notRunnable = 126
	notFound    = 127
)

// Status is how a command ended.
type Status struct {
	Code   int       // 128 plus the signal's number if one ended it, as in a shell
	signal os.Signal // that signal, if this process can end by it too
}

// Run runs a command with those further variables, and waits for it. Nothing else may be handling signals.
// With an error, the status is 126 or 127.
func Run(argv []string, variables ...string) (Status, error) {
	command := exec.Command(argv[0], argv[1:]...)
	if errors.Is(command.Err, exec.ErrDot) { // the user's PATH asks for it
		command.Err = nil
	}
	command.Env = append(os.Environ(), variables...)
	command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
	status, err := run(command)
	switch {
	case errors.Is(err, syscall.ENOEXEC) && command.Path != "/bin/sh": // a script without #!, as env takes it
		return Run(slices.Concat([]string{"/bin/sh", command.Path}, argv[1:]), variables...)
	case err == nil:
		return status, nil
	case errors.Is(err, exec.ErrNotFound), errors.Is(err, fs.ErrNotExist):
		return Status{Code: notFound}, fault.New(fault.Usage, "command_not_found", "command %q, or its interpreter, was not found", argv[0]).
			WithHint("install it, or give its path")
	}
	return Status{Code: notRunnable}, fault.New(fault.Usage, "command_not_executable", "cannot run %q: %w", argv[0], fault.WithoutPath(err)).
		WithHint("a script needs chmod +x; or make its interpreter the command")
}
