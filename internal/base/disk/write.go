package disk

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
	"github.com/rogpeppe/go-internal/robustio"

	"mcpbus/internal/base/fault"
)

// Write replaces the file at path with data, atomically and durably. A symlink is followed and an
// existing file keeps its mode, its group and on Linux its ACL; a new one gets perm, and missing folders are made as private as it is.
func Write(path string, data []byte, perm fs.FileMode) error {
	return replace(path, bytes.NewReader(data), perm, CreateBeside, (*os.File).Sync)
}

// CheckWritable refuses a file that exists and is read-only, for root too. A rename alone would not heed its mode.
func CheckWritable(path string) error {
	if info, err := os.Stat(path); err == nil && (info.Mode().Perm()&0o222 == 0 || !mayWrite(path)) {
		return fault.New(fault.BadFile, "write_failed", "cannot write %s: it is read-only (%s)", path, info.Mode().Perm()).
			WithHint("nothing was changed; make it writable with chmod, or ask its owner to")
	}
	return nil
}

// WriteFrom is Write for content that is not in memory, to a file that must not be read-only.
func WriteFrom(path string, content io.Reader, perm fs.FileMode) error {
	if err := CheckWritable(path); err != nil {
		return err
	}
	return replace(path, content, perm, CreateBeside, (*os.File).Sync)
}

// WriteCache is Write for a private file that can be made again, and so need not wait for the disk.
func WriteCache(path string, data []byte) error {
	return replace(path, bytes.NewReader(data), 0o600, createTemp, func(*os.File) error { return nil })
}

var errForeignGroup = errors.New("it would lose its group, of which you are not a member")

func replace(path string, content io.Reader, perm fs.FileMode, create func(string) (*os.File, error), flush func(*os.File) error) (err error) {
	defer func() {
		// A fault of the content is none of the disk's, and has its own advice.
		if _, ofContent := errors.AsType[*fault.Error](err); err == nil || ofContent {
			return
		}
		next := "check the folder's permissions and free space"
		if errors.Is(err, errForeignGroup) {
			next = "give it a group of yours with chgrp, or run the command as a member of its group"
		}
		err = fault.New(fault.BadFile, "write_failed", "cannot write %s: %w", path, fault.WithoutPath(err)).WithHint("the file is as it was; %s", next)
	}()
	target := followLinks(path)
	if err := os.MkdirAll(filepath.Dir(target), folderMode(perm)); err != nil {
		return err
	}
	existing, statErr := os.Stat(target)
	if statErr == nil {
		perm = existing.Mode().Perm()
	}
	temp, err := create(target)
	if err != nil {
		return err
	}
	if statErr == nil && !keepOwner(temp, existing) {
		return errors.Join(errForeignGroup, temp.Close(), os.Remove(temp.Name()))
	}
	if statErr == nil {
		err = keepACL(temp, target)
	}
	if err == nil {
		_, err = io.Copy(temp, content)
	}
	if err = errors.Join(err, temp.Chmod(perm), flush(temp), temp.Close()); err == nil {
		err = robustio.Rename(temp.Name(), target) // on Windows, a reader blocks it for a moment
	}
	if err != nil {
		_ = os.Remove(temp.Name())
	}
	return err
}

// followLinks returns where a write to path lands, even if the last link dangles.
func followLinks(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			dir, _ := filepath.EvalSymlinks(filepath.Dir(path))
			target = filepath.Join(dir, target)
		}
		path = target
	}
	return path
}

func folderMode(perm fs.FileMode) fs.FileMode {
	if perm&0o044 == 0 {
		return 0o700
	}
	return 0o755
}

// Lock takes an exclusive lock, across processes, on a lock file of ours at path.
// The system releases it if the process dies.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path)
	if err = os.MkdirAll(filepath.Dir(path), 0o700); err == nil {
		_, err = lock.TryLockContext(ctx, 2*time.Millisecond)
	}
	if ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	}
	if err != nil {
		return nil, fault.New(fault.BadFile, "write_failed", "cannot lock %s: %w", path, fault.WithoutPath(err)).
			WithHint("make the folder writable, or set MCPBUS_HOME to one that is")
	}
	return func() { _ = lock.Unlock() }, nil
}
