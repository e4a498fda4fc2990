// Package proc starts child processes and makes sure that they, and whatever they start, end.
package proc

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"mcpbus/internal/base/secret"
)

// How long a child may take to leave by itself once its stdin is closed.
const (
	Moment    = 2 * time.Millisecond // when it has nothing to save
	FlushTime = 2 * time.Second      // when it may have, but a long wait is unlikely to help
	SaveTime  = 10 * time.Second     // when it may have
)

const (
	termTime  = 500 * time.Millisecond // from TERM to KILL
	drainTime = 100 * time.Millisecond // for the pipes of a child that has exited, which another process may hold open
)

// Spec says what to start.
type Spec struct {
	Command string // sought in the PATH of Environ; a relative path starts at Dir
	Args    []string
	Dir     string
	Environ []string
	// OnStderr gets each line of stderr with its ending, and overlong lines in pieces. It must not keep the slice.
	OnStderr func(line []byte)
	// Secrets are never split between two pieces, so that each piece can be masked alone. It may be nil.
	Secrets *secret.Redactor
}

// Child is a running process in a group of its own, which ends if this process dies. Whoever starts one must Stop it.
type Child struct {
	Stdin io.WriteCloser
	// Stdout ends soon after the child does, even if another process still holds the pipe.
	Stdout io.Reader

	stdout, stderr *outputPipe
	tail           *tail
	group          *group
	pid            int
	exited         chan struct{}
	status         Status
	stopOnce       sync.Once
}

// Status is how a process ended.
type Status struct {
	Code   int    // 128 plus the signal's number if one ended it, as in a shell
	Signal string // that signal's description
}

// Start starts a child. Its error is a fault that says what was sought, and where.
func Start(spec Spec) (*Child, error) {
	path, err := Find(spec.Command, spec.Dir, spec.Environ)
	if err != nil {
		return nil, err
	}
	var ours, theirs [3]*os.File
	var errs [3]error
	theirs[0], ours[0], errs[0] = os.Pipe()
	ours[1], theirs[1], errs[1] = os.Pipe()
	ours[2], theirs[2], errs[2] = os.Pipe()
	defer closeAll(theirs)

	command := &exec.Cmd{
		Path: path, Args: append([]string{spec.Command}, spec.Args...), Dir: spec.Dir, Env: spec.Environ,
		Stdin: theirs[0], Stdout: theirs[1], Stderr: theirs[2],
	}
	var members *group
	if err = errors.Join(errs[:]...); err == nil {
		members, err = startGroup(command)
	}
	if err != nil {
		closeAll(ours)
		return nil, startError(path, err)
	}
	child := &Child{Stdin: ours[0], group: members, pid: command.Process.Pid, exited: make(chan struct{})}
	child.stdout, child.stderr = &outputPipe{file: ours[1]}, &outputPipe{file: ours[2]}
	child.Stdout = child.stdout
	child.tail = drain(child.stderr, spec.OnStderr, spec.Secrets)
	go func() {
		_ = command.Wait() // the state says all
		child.status = statusOf(command.ProcessState)
		close(child.exited)
		child.stdout.windDown()
	}()
	return child, nil
}

// PID returns the child's process id.
func (c *Child) PID() int { return c.pid }

// Exited is closed when the child itself has ended.
func (c *Child) Exited() <-chan struct{} { return c.exited }

// Wait returns the child's status if it ends within limit, by which time its stderr has been read too.
func (c *Child) Wait(limit time.Duration) (Status, bool) {
	if !closedWithin(c.exited, limit) {
		return Status{}, false
	}
	closedWithin(c.tail.done, drainTime)
	return c.status, true
}

// Stderr returns the end of what the child has written there, not yet masked.
func (c *Child) Stderr() string { return c.tail.String() }

// Stop closes stdin and gives the child's whole group grace to leave, then sends TERM, then KILL.
func (c *Child) Stop(grace time.Duration) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	c.StopAfter(ctx)
}

// StopAfter is Stop with a grace that lasts until a context ends. It reports whether the group left by itself.
func (c *Child) StopAfter(grace context.Context) (left bool) {
	left = true
	c.stop(grace, func(bool) { left = false })
	return left
}

// Departure says how a child's group ended when it was stopped.
type Departure struct {
	Lingered  bool     // something outlasted the grace
	Stayed    bool     // the child itself did
	Survivors []string // the processes that did, where the system tells
	Killed    bool     // something outlasted TERM too
}

// Dismiss is Stop that also reports which signals were needed.
func (c *Child) Dismiss(grace time.Duration) (d Departure) {
	ctx, cancel := context.WithTimeout(context.Background(), grace)
	defer cancel()
	c.stop(ctx, func(kill bool) {
		d.Killed = kill
		if !kill {
			d.Lingered, d.Stayed, d.Survivors = true, !closedWithin(c.exited, 0), c.group.survivors()
		}
	})
	return d
}

func (c *Child) stop(grace context.Context, beforeSignal func(kill bool)) {
	c.stopOnce.Do(func() {
		c.group.adoptStrays()
		_ = c.Stdin.Close()
		if !c.goneBefore(grace) {
			beforeSignal(false)
			c.group.terminate()
			if !c.goneWithin(termTime) {
				beforeSignal(true)
				c.group.kill()
				c.goneWithin(termTime)
			}
		}
		c.group.release()
		c.stderr.windDown()
		closedWithin(c.tail.done, drainTime)
		_ = c.stdout.file.Close()
		_ = c.stderr.file.Close()
	})
}

func (c *Child) goneWithin(limit time.Duration) bool {
	ctx, cancel := context.WithTimeout(context.Background(), limit)
	defer cancel()
	return c.goneBefore(ctx)
}

func (c *Child) goneBefore(end context.Context) bool {
	select {
	case <-c.exited:
	case <-end.Done():
		if !closedWithin(c.exited, 0) {
			return false
		}
	}
	for pause := time.Millisecond; c.group.alive(); pause = min(2*pause, 25*time.Millisecond) {
		if end.Err() != nil {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

func closedWithin(done <-chan struct{}, limit time.Duration) bool {
	select {
	case <-done:
		return true
	default:
	}
	select {
	case <-done:
		return true
	case <-time.After(limit):
		return false
	}
}

func closeAll(files [3]*os.File) {
	for _, file := range files {
		_ = file.Close()
	}
}

// Ticks returns a count that changes while the child's group uses the processor, where the system tells.
func (c *Child) Ticks() (total int, known bool) { return c.group.ticks() }
