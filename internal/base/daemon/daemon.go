// Package daemon runs this program again as a detached process, behind a socket that only this user can reach.
//
// A process holds a lock file for as long as it lives, which is how two starts give one process and how a stale
// socket is told from a busy one. What it is to do reaches it on a pipe, and its log stays in its memory, so no
// secret is on a command line or on disk.
package daemon

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/version"
)

// A connection opens with one of these bytes, which the process echoes. Other versions rely on them.
const (
	verbUse    = 'u'
	verbStatus = 'i'
	verbStop   = 'q'
	verbLog    = 'l'
	verbFollow = 'f'
)

// The files of a process.
const (
	socketFile = ".sock"
	lockFile   = ".lock"
	crashFile  = ".crash" // its own stderr, which only a panic reaches
	endedFile  = ".ended" // why it left unasked, until a caller has been told
	heldFile   = ".held"  // there from an owned process's start until it is stopped, so one that is lost leaves it
)

// patience is how long a process gets to answer a question about itself.
const patience = 10 * time.Second

var (
	// ErrNotRunning is the error for a process that isn't there.
	ErrNotRunning = errors.New("not running")
	// ErrDied is ErrNotRunning for the first to find that a process ended without cleaning up.
	ErrDied = fmt.Errorf("%w: it was killed, or it crashed", ErrNotRunning)
)

// Group is the processes of one kind, in every project and version.
type Group struct {
	Dir  disk.Dir // the runtime folder
	Kind string   // such as "lsp"
}

// Process identifies one background process by its files. It may not be running.
type Process struct {
	folder string // empty if there is no home
	stem   string // of its files: a digest of the name, a dash, and a digest of the key and version
}

// Status is what a running process says of itself.
type Status struct {
	Process Process       `json:"-"`
	PID     int           `json:"pid"`
	Version string        `json:"version"`
	Info    rawjson.Value `json:"info,omitzero"` // Service.Info
}

// Process returns the place for a name and a key under this version of the program.
func (g Group) Process(name, key string) Process {
	folder, _ := g.Dir.Path(g.Kind)
	return Process{folder, fmt.Sprintf("%.4x-%.10x", sha256.Sum256([]byte(name)), sha256.Sum256([]byte(version.Build()+"\x00"+name+"\x00"+key)))}
}

// Exists reports whether the group has its folder, which the first start makes.
func (g Group) Exists() bool {
	folder, _ := g.Dir.Path(g.Kind)
	_, err := os.Stat(folder)
	return err == nil
}

// Places returns the group's processes that have a socket.
func (g Group) Places() []Process {
	folder, _ := g.Dir.Path(g.Kind)
	return within(folder, "", socketFile)
}

// SameName returns the other processes with p's name that have a socket.
func (p Process) SameName() (others []Process) {
	for _, other := range within(p.folder, p.name(), socketFile) {
		if other != p {
			others = append(others, other)
		}
	}
	return others
}

func (p Process) name() string {
	name, _, _ := strings.Cut(p.stem, "-")
	return name
}

func within(folder, prefix, suffix string) (found []Process) {
	files, _ := os.ReadDir(folder)
	for _, file := range files {
		if stem, ok := strings.CutSuffix(file.Name(), suffix); ok && strings.HasPrefix(stem, prefix) {
			found = append(found, Process{folder, stem})
		}
	}
	return found
}

func (p Process) path(file string) string { return filepath.Join(p.folder, p.stem+file) }

// Dial returns a connection to the process's Service.Serve, or ErrNotRunning. The process is not idle while one is
// open. firstWords are sent with the opening byte, which saves a round trip.
func (p Process) Dial(ctx context.Context, firstWords ...byte) (net.Conn, error) {
	socket, err := p.open(ctx, verbUse, firstWords...)
	return socket, p.explainAbsence(err)
}

func (p Process) open(ctx context.Context, verb byte, firstWords ...byte) (net.Conn, error) {
	if p.folder == "" || checkPrivate(p.folder) != nil {
		return nil, ErrNotRunning
	}
	socket, err := p.connect(ctx)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	echo := []byte{verb}
	if _, err = socket.Write(append(echo, firstWords...)); err == nil {
		_, err = io.ReadFull(socket, echo)
	}
	if err == nil {
		return socket, nil
	}
	_ = socket.Close()
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	return nil, ErrNotRunning // it is on its way out
}

func (p Process) connect(ctx context.Context) (socket net.Conn, err error) {
	for {
		if _, err := os.Lstat(p.path(socketFile)); err != nil {
			return nil, ErrNotRunning
		}
		err = withAddress(p.path(socketFile), func(address *net.UnixAddr) (err error) {
			socket, err = net.DialUnix("unix", nil, address)
			return err
		})
		switch {
		case err == nil:
			return socket, nil
		case errors.Is(err, fs.ErrPermission):
			return nil, fault.New(fault.Unreachable, "connect_failed", "cannot reach the background process: %w", err).
				WithHint("allow this command to use Unix sockets, or give it an MCPBUS_HOME of its own")
		}
		if lock, _ := p.tryLock(); lock != nil {
			err = ErrNotRunning
			if os.Remove(p.path(socketFile)) == nil {
				err = ErrDied
				p.recordEnd(endedSignal) // for the next caller, if this is only a look
			}
			p.release(lock)
			return nil, err
		}
		// It lives, so its queue of callers is full, or it is replacing a stale socket.
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

func pause(ctx context.Context) error {
	backoff.Sleep(ctx, 2*time.Millisecond)
	return context.Cause(ctx)
}

// Status asks the process about itself, which does not count as using it.
func (p Process) Status(ctx context.Context) (Status, error) { return p.ask(ctx, verbStatus, patience) }

// Stop ends the process and waits until its service has closed. One that isn't running is no error.
func (p Process) Stop(ctx context.Context) error {
	_, err := p.ask(ctx, verbStop, patience+proc.SaveTime)
	if errors.Is(err, ErrNotRunning) {
		return nil
	}
	return err
}

func (p Process) ask(ctx context.Context, verb byte, limit time.Duration) (Status, error) {
	ctx, stop := context.WithTimeout(ctx, limit)
	defer stop()
	var reply strings.Builder
	status := Status{Process: p}
	err := p.copyReply(ctx, verb, &reply)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		pid, _ := os.ReadFile(p.path(lockFile))
		return status, fault.New(fault.Timeout, fault.CodeTimeout, "the background process %s has not answered within %s", pid, limit).
			WithHint("end it with 'kill -9 %s'", pid)
	case err == nil && rawjson.Unmarshal([]byte(reply.String()), &status) != nil:
		return status, ErrNotRunning
	}
	return status, err
}

// Log writes the end of the process's log to out. With follow, it goes on until the process or ctx ends.
func (p Process) Log(ctx context.Context, out io.Writer, follow bool) error {
	if follow {
		return p.copyReply(ctx, verbFollow, out)
	}
	return p.copyReply(ctx, verbLog, out)
}

func (p Process) copyReply(ctx context.Context, verb byte, out io.Writer) error {
	socket, err := p.open(ctx, verb)
	if err != nil {
		return err
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { _ = socket.Close() })()
	_, err = io.Copy(out, socket)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// Running returns the processes of a kind, in every project and version. With an error it returns the others.
func Running(ctx context.Context, dirs disk.Dirs, kind string) ([]Status, error) {
	var places []Process
	for _, dir := range []disk.Dir{dirs.Runtime, dirs.FormerRuntime} {
		places = append(places, Group{dir, kind}.Places()...)
	}
	return Statuses(ctx, places)
}

// Statuses asks the processes that run at some places. With an error it returns the others.
func Statuses(ctx context.Context, places []Process) (all []Status, failure error) {
	for _, place := range places {
		status, err := place.Status(ctx)
		if err == nil {
			all = append(all, status)
		} else if !errors.Is(err, ErrNotRunning) {
			failure = err
		}
	}
	return all, failure
}
