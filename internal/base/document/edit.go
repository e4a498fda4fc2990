package document

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
)

// Edit is a file that others may be writing too. It need not exist.
type Edit struct {
	Path  string      // absolute
	Perm  fs.FileMode // if it has to be made
	Locks disk.Dir    // where our lock files go, so that none litters a project
	// HostLocked means that Claude Code guards the file with a folder named Path + ".lock".
	HostLocked bool
}

// Update changes the file's JSON. A file that doesn't parse is left alone, and a blank one counts as {}.
// change runs again, on the new content, if another program rewrote the file meanwhile.
func (f Edit) Update(ctx context.Context, change func(*EditedText) error) error {
	return f.Rewrite(ctx, func(old []byte) ([]byte, error) {
		if _, err := Parse(f.Path, old, Strict); err != nil {
			failure := fault.From(err)
			return nil, failure.PrependHint("nothing was changed")
		}
		text := newText(f.Path, old)
		before := text.bytes
		if err := change(text); err != nil || bytes.Equal(text.bytes, before) {
			return old, err
		}
		return text.bytes, nil
	})
}

// Rewrite is Update for a caller that makes the whole content. The file isn't touched if that is the same.
func (f Edit) Rewrite(ctx context.Context, change func(old []byte) ([]byte, error)) error {
	unlock, err := f.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()
	const attempts = 20
	for attempt := range attempts {
		time.Sleep(time.Duration(attempt) * time.Millisecond)
		old, err := ReadFile(f.Path)
		if err != nil && !IsMissing(err) {
			return err
		}
		content, err := change(old)
		if err != nil || bytes.Equal(content, old) {
			return err
		}
		if swapped, err := disk.Swap(f.Path, old, content, f.Perm); swapped || err != nil {
			return err
		}
	}
	return f.busy("keeps being rewritten by another program", "try again")
}

func (f Edit) busy(what, next string) error {
	return fault.New(fault.BadFile, "file_busy", "%s %s", f.Path, what).WithHint("nothing was changed; %s", next)
}

func (f Edit) lock(ctx context.Context) (unlock func(), err error) {
	// Every path to one file must take one lock, and hold it from before the file exists.
	target, err := filepath.EvalSymlinks(f.Path)
	if err != nil {
		folder, _ := filepath.EvalSymlinks(filepath.Dir(f.Path))
		target = filepath.Join(folder, filepath.Base(f.Path))
	}
	path, err := f.Locks.Path("locks", fmt.Sprintf("%.8x", sha256.Sum256([]byte(target))))
	if err != nil {
		return nil, err
	}
	unlockOurs, err := disk.Lock(ctx, path)
	if err != nil || !f.HostLocked {
		return unlockOurs, err
	}
	unlockHosts, err := f.lockAsHost(ctx)
	if err != nil {
		unlockOurs()
		return nil, err
	}
	return func() { unlockHosts(); unlockOurs() }, nil
}

// staleAfter is the age at which the host's lock is taken to be that of a process that died.
const staleAfter = 10 * time.Second

// lockAsHost takes Claude Code's lock on the file. A stale lock is ignored, and left for Claude Code to remove.
func (f Edit) lockAsHost(ctx context.Context) (unlock func(), err error) {
	folder := f.Path + ".lock"
	for start := time.Now(); time.Since(start) < 2*staleAfter; time.Sleep(5 * time.Millisecond) {
		err := os.Mkdir(folder, 0o700)
		if err == nil {
			return func() { _ = os.Remove(folder) }, nil
		}
		// Whatever else keeps us from making a folder there, the write will report.
		if info, statErr := os.Lstat(folder); !errors.Is(err, fs.ErrExist) || statErr == nil && time.Since(info.ModTime()) > staleAfter {
			return func() {}, nil
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
	}
	return nil, f.busy("stays locked by another program", "if Claude Code is not running, remove "+folder)
}
