package lsp

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"mcpbus/internal/base/daemon"
	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/rawjson"
)

// defaultRestarts is how often in a row a kept server that crashes is started again.
const defaultRestarts = 3

// keeperGrace is how long after a query's timeout its keeper may take to report that.
const keeperGrace = 5 * time.Second

// Kept is a server that is kept alive.
type Kept struct {
	Name      string `json:"name"`
	Workspace string `json:"workspace"`
	Status    string `json:"status"` // connected or stopped
	KeptAlive bool   `json:"keptAlive"`
	PID       int    `json:"pid"` // of the process that keeps it

	process daemon.Process
}

// Process returns the place of the process that keeps the server alive, if one does.
func (s Spec) Process(runtime disk.Dir) daemon.Process {
	return daemon.Group{Dir: runtime, Kind: daemonKind}.Process(s.Name, s.Key())
}

// AllKept returns the servers that are kept alive, in every workspace. A process that doesn't answer is left out.
func AllKept(ctx context.Context, dirs disk.Dirs) (all []Kept) {
	statuses, _ := daemon.Running(ctx, dirs, daemonKind)
	for _, status := range statuses {
		all = append(all, KeptBy(status))
	}
	return all
}

// Near reports whether the server's workspace holds a folder or lies in it.
func (k Kept) Near(dir string) bool {
	return disk.Contains(k.Workspace, dir) || disk.Contains(dir, k.Workspace)
}

// answers reports whether a word is the server's name, or its key in its plugin.
func (k Kept) answers(word string) bool { return k.Name == word || strings.HasSuffix(k.Name, ":"+word) }

// Stop ends the server.
func (k *Kept) Stop(ctx context.Context) error {
	k.Status, k.KeptAlive = "stopped", false
	return k.process.Stop(ctx)
}

// order is the one line that a caller sends.
type order struct {
	Query        Query `json:"query"`
	SettleNanos  int64 `json:"settleNanos"`
	TimeoutNanos int64 `json:"timeoutNanos"`
	Trace        bool  `json:"trace,omitzero"`
}

// reply is the line that answers it. Under Trace, one with just a message comes first for each of those.
type reply struct {
	Message string        `json:"message,omitempty"`
	Sent    bool          `json:"sent,omitzero"`
	Answer  Answer        `json:"answer"`
	Failure rawjson.Value `json:"failure,omitzero"`
}

// AskKept puts a query to a kept server. The error is daemon.ErrNotRunning if there is none.
func AskKept(ctx context.Context, process daemon.Process, q Query, options Options) (Answer, error) {
	// The keeper reports its own timeouts. This one is for a keeper that has stopped altogether.
	ctx, cancel := context.WithTimeoutCause(ctx, q.Timeout+keeperGrace, fault.New(fault.Timeout, fault.CodeTimeout,
		"the process that keeps the language server alive did not answer within %s", q.Timeout).WithHint("end it with 'mcpbus lsp stop'"))
	defer cancel()
	conn, err := process.Dial(ctx)
	if err != nil {
		return Answer{}, err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	_, _ = conn.Write(append(rawjson.MustMarshal(order{q, int64(q.Settle), int64(q.Timeout), options.traces()}), '\n'))
	for input := bufio.NewReader(conn); ; {
		line, err := input.ReadBytes('\n')
		var r reply
		switch {
		case ctx.Err() != nil:
			return Answer{}, context.Cause(ctx)
		case err != nil || rawjson.Unmarshal(line, &r) != nil:
			return Answer{}, daemon.ErrDied
		case r.Message != "":
			options.pass(r.Sent, rawjson.Value(r.Message))
		case r.Failure != nil:
			return r.Answer, fault.Decode(r.Failure)
		default:
			return r.Answer, nil
		}
	}
}

// keeper answers the callers of a background process in turn, from one server.
type keeper struct {
	spec      Spec
	options   Options
	tracing   atomic.Pointer[net.Conn] // the caller whose turn it is, if it wants the messages
	turn      chan struct{}            // holds a token while the fields below are in use
	session   *Session
	restarts  int          // since the last answer
	libraries []disk.Stamp // as they were when it started
	giveUp    context.CancelFunc
}

// Keep starts a server, and returns the service of the background process that keeps it.
func Keep(ctx context.Context, spec Spec, log io.Writer) (daemon.Service, error) {
	k := &keeper{spec: spec, turn: make(chan struct{}, 1)}
	k.options = Options{Watch: true, Log: func(line string) { _, _ = fmt.Fprintln(log, strings.TrimRight(line, "\r\n")) }}
	k.options.Trace = func(sent bool, message rawjson.Value) {
		if caller := k.tracing.Load(); caller != nil {
			_, _ = (*caller).Write(append(rawjson.MustMarshal(reply{Message: string(message), Sent: sent}), '\n'))
		}
	}
	var err error
	if k.session, err = k.start(ctx); err != nil {
		return daemon.Service{}, err
	}
	alive, giveUp := context.WithCancel(context.Background())
	k.giveUp = giveUp
	return daemon.Service{
		Info:  rawjson.MustMarshal(Kept{Name: spec.Name, Workspace: spec.Root}),
		Serve: k.serve,
		Done:  alive.Done(),
		Close: func() {
			k.session.Close(cmp.Or(time.Duration(spec.Definition.ShutdownTimeout)*time.Millisecond, proc.FlushTime))
		},
	}, nil
}

func (k *keeper) start(ctx context.Context) (*Session, error) {
	k.libraries = libraryStamps(k.spec)
	return Start(ctx, k.spec, k.options)
}

func (k *keeper) serve(ctx context.Context, caller net.Conn) {
	input := bufio.NewReader(caller)
	var given order
	if line, _ := input.ReadBytes('\n'); rawjson.Unmarshal(line, &given) != nil {
		return
	}
	q := given.Query
	q.Settle, q.Timeout = time.Duration(given.SettleNanos), time.Duration(given.TimeoutNanos)
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() { _, _ = input.ReadByte(); cancel() }() // a caller that leaves takes its query with it
	var tracing *net.Conn
	if given.Trace {
		tracing = &caller
		// A caller that has stopped reading must not hold the server up for good.
		_ = caller.SetWriteDeadline(time.Now().Add(q.Timeout + keeperGrace))
	}
	answer, err := k.ask(ctx, q, tracing)
	if ctx.Err() != nil {
		return // a caller that is still there asks a server of its own
	}
	r := reply{Answer: answer}
	if err != nil {
		r.Failure = fault.Encode(err)
	}
	_, _ = caller.Write(append(rawjson.MustMarshal(r), '\n'))
}

func (k *keeper) ask(ctx context.Context, q Query, tracing *net.Conn) (Answer, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, q.Timeout, errTimedOut)
	defer cancel()
	select {
	case k.turn <- struct{}{}:
		defer func() { <-k.turn }()
	case <-ctx.Done():
		return Answer{}, fault.New(fault.Timeout, fault.CodeTimeout, "language server %q was busy with other commands for %s", k.spec.Name, q.Timeout).WithHint("raise --timeout")
	}
	k.tracing.Store(tracing)
	defer k.tracing.Store(nil)
	if !k.session.alive() || !slices.Equal(k.libraries, libraryStamps(k.spec)) {
		if err := k.restart(ctx); err != nil {
			k.giveUp()
			return Answer{}, err
		}
	}
	answer, err := k.session.Ask(ctx, q)
	if err == nil {
		k.restarts = 0
	}
	return answer, err
}

// restart replaces a server that has crashed, or whose libraries have changed under it.
func (k *keeper) restart(ctx context.Context) error {
	warning := ""
	if k.session.alive() {
		k.session.Close(Moment)
	} else {
		d, crash := k.spec.Definition, k.session.lost()
		if d.RestartOnCrash != nil && !*d.RestartOnCrash || k.restarts >= *cmp.Or(d.MaxRestarts, new(defaultRestarts)) {
			return fault.From(crash).WithHint("it is no longer kept alive; start it again with 'mcpbus lsp start'")
		}
		k.restarts++
		k.session.end(proc.Moment)
		warning = crash.Error() + ", and was started again"
	}
	session, err := k.start(ctx)
	if err != nil {
		return err
	}
	session.update(func() { session.warn(warning) })
	k.session = session
	return nil
}

const daemonKind = "lsp"

// KeptBy describes the server that a process keeps.
func KeptBy(status daemon.Status) Kept {
	return Kept{rawjson.GetString(status.Info, "name"), rawjson.GetString(status.Info, "workspace"), "connected", true, status.PID, status.Process}
}
