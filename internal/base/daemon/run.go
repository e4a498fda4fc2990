package daemon

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"net"
	"os"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/version"
)

// Service is the work of a background process.
type Service struct {
	// Info is given to whoever asks for the process's Status. It must hold no secret.
	Info rawjson.Value
	// Serve handles one caller, concurrently with the others. The connection is closed when it returns. When the
	// process is to exit, ctx ends, and Serve has a moment to send its last messages.
	Serve func(ctx context.Context, caller net.Conn)
	// Done, if not nil, makes the process leave, once it is closed and no caller is left.
	Done <-chan struct{}
	// Close runs last, and ends the service's children.
	Close func()
}

// Opener makes the service from a Launch's Spec. Its context ends when the process is to leave,
// or if the starter gives up waiting. The end of what is written to log is kept for Process.Log.
type Opener func(ctx context.Context, spec []byte, log io.Writer) (Service, error)

const (
	farewellTime = 500 * time.Millisecond // for Serve, once the process is to leave
	settleTime   = 100 * time.Millisecond // without callers, before memory is given back
	checkTime    = 2 * time.Second        // between looks at whether callers can still find the process
	restingBytes = 3 << 20                // allocated since, below which that isn't worth a collection
)

// Run is the whole life of a process that Start started, given its standard files.
func Run(ctx context.Context, stdin io.Reader, stdout io.Writer, open Opener) error {
	input := bufio.NewReader(stdin)
	var given order
	if line, _ := input.ReadBytes('\n'); rawjson.Unmarshal(line, &given) != nil || given.Stem == "" {
		return fault.New(fault.Usage, "usage", "this command is for mcpbus's own use").WithHint("see 'mcpbus server start --help'")
	}
	ctx, leave := context.WithCancel(ctx)
	defer leave()
	starter, starterGone := context.WithCancel(context.Background())
	go func() { _, _ = input.ReadByte(); starterGone() }()
	outliveStarter := context.AfterFunc(starter, leave)
	answer := func(r report, err error) {
		outliveStarter()
		if err != nil {
			r.Failure = fault.Encode(err)
		}
		_, _ = stdout.Write(append(rawjson.MustMarshal(r), '\n'))
	}

	h := &host{place: Process{given.Folder, given.Stem}, leave: leave, idleTime: cmp.Or(time.Duration(given.IdleNanos), DefaultIdle)}
	defer h.dismissStoppers()
	if given.Owned {
		h.idleTime = math.MaxInt64
		go func() { h.place.awaitOwner(); leave() }()
		defer h.place.tidyIfOrphaned()
	}
	lock, err := h.place.occupy(ctx)
	if lock == nil {
		answer(report{}, err)
		return nil
	}
	h.lock = lock
	defer h.place.release(lock)
	if h.service, err = open(ctx, given.Spec, &h.log); err != nil {
		answer(report{}, err)
		return nil
	}
	if h.service.Close != nil {
		defer h.service.Close()
	}
	listener, err := h.place.listen()
	if err == nil && given.Owned {
		err = h.place.hold()
		if err != nil {
			_ = os.Remove(h.place.path(socketFile))
			_ = listener.Close()
		}
	}
	answer(report{Started: true}, err)
	if err == nil {
		h.serve(ctx, listener)
	}
	return nil
}

func (p Process) listen() (listener *net.UnixListener, err error) {
	path := p.path(socketFile)
	_ = os.Remove(path) // the lock is ours, so it is stale
	err = withAddress(path, func(address *net.UnixAddr) (err error) {
		listener, err = net.ListenUnix("unix", address)
		return err
	})
	if err != nil {
		return nil, fault.New(fault.BadFile, "write_failed", "cannot make a socket in %s: %w", p.folder, err).
			WithHint("set MCPBUS_HOME to a folder on a local disk")
	}
	listener.SetUnlinkOnClose(false) // its address may have been a temporary one
	_ = os.Chmod(path, 0o600)        // the folder keeps others out already
	return listener, nil
}

// host is a running process.
type host struct {
	place      Process
	lock       *flock.Flock
	service    Service
	log        journal
	leave      context.CancelFunc
	idleTime   time.Duration
	serving    sync.WaitGroup
	returnedAt atomic.Uint64 // how much had been allocated when memory was last given back

	mu           sync.Mutex
	callers      int
	idled        bool
	idle, settle *time.Timer
	stoppers     []net.Conn
}

func (h *host) serve(ctx context.Context, listener net.Listener) {
	h.idle = time.AfterFunc(h.idleTime, h.leaveIdle)
	h.settle = time.AfterFunc(settleTime, h.returnMemory)
	go func() {
		h.awaitEnd(ctx)
		h.withdraw()
		_ = listener.Close()
	}()
	for {
		caller, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			break
		} else if err != nil {
			time.Sleep(10 * time.Millisecond) // out of descriptors, until a caller leaves
			continue
		}
		h.serving.Go(func() { h.handle(ctx, caller) })
	}
	h.serving.Wait()
}

// awaitEnd returns when the process is to leave. One whose files were removed does, since nothing could stop it.
func (h *host) awaitEnd(ctx context.Context) {
	checks := time.NewTicker(checkTime)
	defer checks.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-h.service.Done:
			h.leaveIfUnused()
			<-ctx.Done()
		case <-checks.C:
			if _, err := os.Lstat(h.place.path(socketFile)); err != nil || !inPlace(h.lock) {
				h.leaveIfUnused()
			}
		}
	}
}

// withdraw removes the socket, and records the end unless a caller or the service has brought it about.
func (h *host) withdraw() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !inPlace(h.lock) {
		return
	}
	if !h.idled && len(h.stoppers) == 0 && !h.done() {
		h.place.recordEnd(endedSignal)
	} else {
		_ = os.Remove(h.place.path(heldFile))
	}
	_ = os.Remove(h.place.path(socketFile))
}

func (h *host) handle(ctx context.Context, caller net.Conn) {
	defer context.AfterFunc(ctx, func() { _ = caller.SetDeadline(time.Now().Add(farewellTime)) })()
	verb := make([]byte, 1)
	if _, err := caller.Read(verb); err != nil || verb[0] == verbUse && !h.enter(ctx) || verb[0] == verbStatus && h.done() {
		_ = caller.Close()
		return
	}
	_, _ = caller.Write(verb)
	switch verb[0] {
	case verbUse:
		defer h.exit()
		h.service.Serve(ctx, caller)
	case verbLog, verbFollow:
		h.log.send(ctx, caller, verb[0] == verbFollow)
	case verbStatus, verbStop:
		_, _ = caller.Write(rawjson.MustMarshal(Status{PID: os.Getpid(), Version: version.Number(), Info: h.service.Info}))
	}
	if verb[0] != verbStop {
		_ = caller.Close()
		return
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.stoppers = append(h.stoppers, caller)
	h.leave()
}

// dismissStoppers tells those who asked the process to stop that it has.
func (h *host) dismissStoppers() {
	for _, stopper := range h.stoppers {
		_ = stopper.Close()
	}
}

func (h *host) enter(ctx context.Context) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	if ctx.Err() != nil || h.done() {
		return false
	}
	h.callers++
	h.idle.Stop()
	h.settle.Stop()
	return true
}

func (h *host) exit() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.callers--
	if h.callers > 0 {
		return
	}
	h.idle.Reset(h.idleTime)
	h.settle.Reset(settleTime)
	if h.done() {
		h.leave()
	}
}

// done reports whether the service has ended. From that moment the process is not running, to anyone who comes.
func (h *host) done() bool {
	select {
	case <-h.service.Done:
		return true
	default:
		return false
	}
}

// leaveIdle records the end first, so that a caller who is turned away learns why.
func (h *host) leaveIdle() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.callers == 0 && len(h.stoppers) == 0 {
		h.idled = true
		h.place.recordEnd(endedIdle)
		h.leave()
	}
}

func (h *host) leaveIfUnused() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.callers == 0 {
		h.leave()
	}
}

// returnMemory gives back what messages took. An idle process would otherwise keep it for minutes.
func (h *host) returnMemory() {
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory) // runtime/metrics would cost every command its initialisation
	if memory.TotalAlloc-h.returnedAt.Load() > restingBytes {
		h.returnedAt.Store(memory.TotalAlloc)
		debug.FreeOSMemory()
	}
}
