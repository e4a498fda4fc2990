package daemon

import (
	"bufio"
	"context"
	"errors"
	"os"
	"os/exec"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// DefaultIdle is how long a process stays unused, unless the user says otherwise.
const DefaultIdle = 30 * time.Minute

// Launch says how to start a process. It gets this one's environment and working folder.
type Launch struct {
	Args []string // the command of this program that calls Run
	Spec []byte   // for Run's open function; it may hold secrets
	Idle time.Duration
	// Owned is for a member of an Owner's group. It never idles out, and is not started again once it is lost.
	Owned bool
}

// order is the line that a new process reads from its stdin.
type order struct {
	Folder, Stem string
	IdleNanos    int64
	Spec         []byte
	Owned        bool
}

// report is the line with which it answers.
type report struct {
	Started bool
	Failure rawjson.Value `json:",omitzero"`
}

// Start returns once a process serves at p, and reports whether this call started it.
// An error from Run's open function comes back as it was.
func (p Process) Start(ctx context.Context, launch Launch) (started bool, err error) {
	if socket, err := p.Dial(ctx); err == nil {
		return false, socket.Close()
	} else if !errors.Is(err, ErrNotRunning) {
		return false, err
	}
	if _, err := disk.Dir(p.folder).Path(); err != nil {
		return false, err
	}
	if err := makePrivate(p.folder); err != nil {
		return false, errNoFolder(p.folder, err)
	}
	line, err := p.spawn(ctx, launch)
	var answer report
	switch {
	case ctx.Err() != nil:
		return false, context.Cause(ctx)
	case err != nil || rawjson.Unmarshal(line, &answer) != nil:
		failure := fault.New(fault.Unreachable, "background_failed", "the background process did not start: %v", err)
		crash, _ := os.ReadFile(p.path(crashFile))
		failure.Stderr = string(crash)
		return false, failure
	case len(answer.Failure) > 0:
		return false, fault.Decode(answer.Failure)
	}
	return answer.Started, nil
}

// spawn starts the process and returns its report. If its stdin closes before that, it gives up.
func (p Process) spawn(ctx context.Context, launch Launch) ([]byte, error) {
	program, err := os.Executable()
	if err != nil {
		return nil, err
	}
	crash, err := os.OpenFile(p.path(crashFile), os.O_WRONLY|os.O_CREATE|os.O_TRUNC|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer crash.Close()
	command := exec.Command(program, launch.Args...)
	command.Stderr = crash
	detach(command)
	stdin, inErr := command.StdinPipe()
	stdout, outErr := command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	if err := command.Start(); err != nil {
		return nil, err
	}
	hangUp := func() { _, _ = stdin.Close(), stdout.Close() }
	defer func() {
		hangUp()
		go command.Wait() //nolint:errcheck // it only reaps, should this process outlive that one
	}()
	defer context.AfterFunc(ctx, hangUp)()
	if _, err := stdin.Write(append(rawjson.MustMarshal(order{p.folder, p.stem, int64(launch.Idle), launch.Spec, launch.Owned}), '\n')); err != nil {
		return nil, err
	}
	return bufio.NewReader(stdout).ReadBytes('\n')
}
