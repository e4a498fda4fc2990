//go:build unix

package foreground

import (
	"cmp"
	"errors"
	"os"
	"os/exec"
	"os/signal"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Shell returns the user's shell.
func Shell() string { return cmp.Or(os.Getenv("SHELL"), "/bin/sh") }

// run keeps the command in this process's group, so that a terminal and a shell's jobs treat the two as one.
func run(command *exec.Cmd) (Status, error) {
	passed := []os.Signal{
		syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGTERM, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
		syscall.SIGTSTP, syscall.SIGCONT, syscall.SIGWINCH,
	}
	passed = slices.DeleteFunc(passed, signal.Ignored) // so the command ignores them too, as under nohup
	signals := make(chan os.Signal, len(passed))
	signal.Notify(signals, passed...)
	defer signal.Stop(signals)
	witness := startWitness(passed)
	defer witness.close()
	command.SysProcAttr = attributes()
	if err := command.Start(); err != nil {
		return Status{}, err
	}
	pid, suspending := command.Process.Pid, false
	changes := make(chan syscall.WaitStatus)
	go awaitChanges(pid, changes)
	for {
		select {
		case received := <-signals:
			suspending = received == syscall.SIGTSTP
			if received == syscall.SIGCONT && hasOwnGroup(pid) {
				passTerminal(pid)
			}
			if !witness.got(received) || hasOwnGroup(pid) {
				_ = command.Process.Signal(received)
			}
		case change := <-changes:
			switch {
			case !change.Stopped():
				return statusOf(change), nil
			// SIGTTIN and SIGTTOU have stopped the whole group, and whoever sent SIGSTOP to the command alone will continue it alone.
			case change.StopSignal() == syscall.SIGTSTP, suspending, hasOwnGroup(pid):
				suspending = false
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
			}
		}
	}
}

// awaitChanges reports each time that a child stops, and then its end.
func awaitChanges(pid int, changes chan<- syscall.WaitStatus) {
	for {
		var change syscall.WaitStatus
		if _, err := syscall.Wait4(pid, &change, syscall.WUNTRACED, nil); errors.Is(err, syscall.EINTR) {
			continue
		}
		changes <- change
		if !change.Stopped() {
			return
		}
	}
}

// hasOwnGroup is true of an interactive shell.
func hasOwnGroup(pid int) bool {
	group, _ := syscall.Getpgid(pid)
	return group == pid
}

// passTerminal gives the terminal to a group, if fg has just given it to ours.
func passTerminal(group int) {
	if owner, err := unix.IoctlGetInt(syscall.Stdin, unix.TIOCGPGRP); err == nil && owner == syscall.Getpgrp() {
		_ = unix.IoctlSetPointerInt(syscall.Stdin, unix.TIOCSPGRP, group)
	}
}

func statusOf(end syscall.WaitStatus) Status {
	if !end.Signaled() {
		return Status{Code: end.ExitStatus()}
	}
	status := Status{Code: 128 + int(end.Signal())}
	// Go answers any other signal with a dump of its stacks, or not at all.
	if slices.Contains([]syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL}, end.Signal()) {
		status.signal = end.Signal()
	}
	return status
}

// Repeat ends this process by the signal that ended the command, if one did. Only then does Ctrl-C end a shell's loop.
func (s Status) Repeat() {
	if number, ok := s.signal.(syscall.Signal); ok && !signal.Ignored(number) {
		_ = syscall.Kill(os.Getpid(), number)
		time.Sleep(time.Second) // another thread may be the one to take it
	}
}
