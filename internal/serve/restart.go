package serve

import (
	"context"
	"errors"
	"time"

	"mcpbus/internal/watch"
)

// drainTime is how long the calls in flight get to finish, before their server is restarted after an edit.
const drainTime = 10 * time.Second

// restartingError says that nothing was sent, because the server is being restarted after an edit.
type restartingError struct{ over <-chan struct{} }

func (restartingError) Error() string { return "the server is restarting" }

func isRestarting(err error) bool { return errors.As(err, new(restartingError)) }

// acrossRestarts runs try, and runs it anew after each restart that it has met.
func acrossRestarts[T any](ctx context.Context, try func() (T, error)) (T, error) {
	for {
		result, err := try()
		restart, met := errors.AsType[restartingError](err)
		if !met {
			return result, err
		}
		select {
		case <-restart.over:
		case <-ctx.Done():
			return result, context.Cause(ctx)
		}
	}
}

// edited reports whether the member is making way for a successor.
func (m *member) edited() bool { return errors.Is(context.Cause(m.life), watch.ErrEdited) }

// restarting returns a restartingError from the edit of the server's entry until its first try to connect is over.
func (m *member) restarting() error {
	switch {
	case m.edited():
		return restartingError{m.replaced}
	case m.restarted && !isClosed(m.tried):
		return restartingError{m.tried}
	}
	return nil
}

// succeed takes over the listings of the member that m replaces, so that no other server claims its names and URIs
// during the restart.
func (m *member) succeed(before *member) {
	m.restarted = true
	before.mu.Lock()
	defer before.mu.Unlock()
	for method, shelf := range before.lists {
		m.lists[method].last = shelf.last
	}
}

// hold keeps a restart waiting for a call, until release. A call that comes too late gets a restartingError.
func (m *member) hold() (release func(), err error) {
	m.holding.Lock()
	defer m.holding.Unlock()
	if err := m.restarting(); err != nil {
		return nil, err
	}
	m.calls.Add(1)
	return m.calls.Done, nil
}

// drain waits for the calls that hold an edited member, but not past drainTime.
func (m *member) drain() {
	ctx, drained := context.WithTimeout(m.gateway.life, drainTime)
	m.holding.Lock()
	go func() {
		defer drained()
		m.calls.Wait()
	}()
	m.holding.Unlock()
	<-ctx.Done()
}
