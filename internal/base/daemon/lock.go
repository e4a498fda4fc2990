package daemon

import (
	"context"
	"os"
	"strconv"

	"github.com/gofrs/flock"
)

// tryLock takes the process's lock, or returns nil if it is held.
func (p Process) tryLock() (*flock.Flock, error) {
	for {
		lock := flock.New(p.path(lockFile))
		if locked, err := lock.TryLock(); !locked {
			return nil, err
		}
		if inPlace(lock) { // its last holder may have removed the file after we opened it
			return lock, nil
		}
		_ = lock.Unlock()
	}
}

// inPlace reports whether a lock's file is still the one at its path. If not, the place may be another's.
func inPlace(lock *flock.Flock) bool {
	held, _ := lock.Stat()
	named, err := os.Stat(lock.Path())
	return err == nil && os.SameFile(held, named)
}

// occupy takes the lock for this process. It returns nil if another process is serving there.
func (p Process) occupy(ctx context.Context) (*flock.Flock, error) {
	for {
		if lock, err := p.tryLock(); lock != nil || err != nil {
			if lock != nil {
				_ = os.WriteFile(lock.Path(), []byte(strconv.Itoa(os.Getpid())), 0o600) // only for a hint
			}
			return lock, err
		}
		if socket, err := p.Dial(ctx); err == nil {
			return nil, socket.Close()
		}
		if err := pause(ctx); err != nil {
			return nil, err
		}
	}
}

// release gives the place up, and leaves no file but those that say how the process ended.
func (p Process) release(lock *flock.Flock) {
	defer func() { _ = lock.Unlock() }()
	if !inPlace(lock) {
		return
	}
	if info, err := os.Stat(p.path(crashFile)); err == nil && info.Size() == 0 {
		_ = os.Remove(p.path(crashFile))
	}
	_ = os.Remove(lock.Path())
}
