package daemon

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
)

// Owner is a process's hold on a group of its own, whose members leave when it lets go or dies.
// The hold is a lock on a file beside the group's folder, which the system releases in either case.
type Owner struct {
	Folder string // by which Owned finds the group
	lock   *flock.Flock
}

// Own makes a new group in dir, and removes the files of those whose owners were killed.
func Own(dir disk.Dir) (*Owner, error) {
	parent, err := dir.Path()
	if err != nil {
		return nil, err
	}
	if err := makePrivate(parent); err != nil {
		return nil, errNoFolder(parent, err)
	}
	for _, abandoned := range within(parent, "", lockFile) {
		if lock, _ := abandoned.tryLock(); lock != nil {
			_ = os.RemoveAll(abandoned.path(""))
			abandoned.release(lock)
		}
	}
	for { // another process may take a new lock for an abandoned one
		place := Process{parent, rand.Text()[:10]}
		lock, err := place.tryLock()
		if err != nil {
			return nil, errNoFolder(parent, err)
		}
		if lock != nil {
			return &Owner{place.path(""), lock}, nil
		}
	}
}

// Owned returns the group with an Owner's folder.
func Owned(folder string) Group {
	return Group{Dir: disk.Dir(filepath.Dir(folder)), Kind: filepath.Base(folder)}
}

// Release has the group's members leave, waits until they have, and removes their files.
func (o *Owner) Release() {
	Process{filepath.Dir(o.Folder), filepath.Base(o.Folder)}.release(o.lock)
	ctx, stop := context.WithTimeout(context.Background(), patience+proc.SaveTime)
	defer stop()
	for _, member := range within(o.Folder, "", lockFile) {
		for {
			lock, err := member.tryLock()
			if lock != nil {
				member.release(lock)
			}
			if lock != nil || err != nil || pause(ctx) != nil {
				break
			}
		}
	}
	_ = os.RemoveAll(o.Folder)
}

// ownerLock is free, or missing, once the owner of p's group has gone.
func (p Process) ownerLock() *flock.Flock {
	return flock.New(p.folder+lockFile, flock.SetFlag(os.O_RDONLY))
}

// Orphaned reports whether the owner of p's group has gone.
func (p Process) Orphaned() bool {
	lock := p.ownerLock()
	defer func() { _ = lock.Unlock() }()
	locked, err := lock.TryRLock()
	return locked || err != nil
}

// awaitOwner returns when the owner of p's group has gone.
func (p Process) awaitOwner() {
	lock := p.ownerLock()
	_ = lock.RLock()
	_ = lock.Unlock()
}

// tidyIfOrphaned removes what p leaves behind, and the folder with the last of it, once no owner is there to do so.
func (p Process) tidyIfOrphaned() {
	if p.Orphaned() {
		p.Forget()
		p.Forgive()
		_ = os.Remove(p.folder)
	}
}

func errNoFolder(folder string, err error) error {
	return fault.New(fault.BadFile, "write_failed", "cannot keep a socket in %s: %w", folder, err).WithHint("set MCPBUS_HOME to a folder of your own")
}
