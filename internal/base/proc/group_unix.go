//go:build unix

package proc

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
)

// group is the child's process group, and those that its descendants have made for themselves.
type group struct {
	child  int
	ids    []int
	tether *tether // nil on a system without a shell
}

func startGroup(command *exec.Cmd) (*group, error) {
	g := &group{}
	var err error
	g.tether, err = startTether(command)
	if err == nil {
		g.ids = []int{g.tether.pid()}
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	command.SysProcAttr = groupAttributes(g.tether.pid())
	if err := command.Start(); err != nil {
		g.release()
		return nil, err
	}
	g.child = command.Process.Pid
	g.add(g.child) // it may make a group of its own, as timeout and setsid do
	return g, nil
}

func (g *group) add(id int) {
	g.ids = append(g.ids, id)
	g.tether.cover(id)
}

func (g *group) signal(signal syscall.Signal) {
	for _, id := range g.ids {
		_ = syscall.Kill(-id, signal)
	}
}

// alive counts neither the tether nor zombies, which a container without an init never reaps.
func (g *group) alive() bool { return len(g.survivors()) > 0 }

func (g *group) terminate() { g.signal(syscall.SIGTERM) }
func (g *group) kill()      { g.signal(syscall.SIGKILL) }
func (g *group) release()   { g.tether.release() }

func statusOf(state *os.ProcessState) Status {
	if status, ok := state.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return Status{Code: 128 + int(status.Signal()), Signal: status.Signal().String()}
	}
	return Status{Code: state.ExitCode()}
}

// Shell returns the command and arguments that run a line of the user's in the system's shell.
func Shell(line string) (command string, args []string) { return "/bin/sh", []string{"-c", line} }
