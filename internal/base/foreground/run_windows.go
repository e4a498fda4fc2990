package foreground

import (
	"cmp"
	"os"
	"os/exec"
	"os/signal"
)

// Shell returns the user's shell.
func Shell() string { return cmp.Or(os.Getenv("SHELL"), os.Getenv("COMSPEC"), "cmd.exe") }

// run sits out Ctrl-C, which the console sends to the command too.
func run(command *exec.Cmd) (Status, error) {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt)
	defer signal.Stop(signals)
	if err := command.Run(); command.ProcessState == nil {
		return Status{}, err
	}
	return Status{Code: command.ProcessState.ExitCode()}, nil
}

// Repeat does nothing, since no signal ends a process here.
func (Status) Repeat() {}
