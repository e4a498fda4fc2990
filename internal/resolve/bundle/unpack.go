package bundle

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
)

// unpackOnce makes dir hold the archive. dir appears whole or not at all, so its existence is proof
// that it is complete, and of several commands that race only one does the work.
func (a *archive) unpackOnce(dir string) error {
	if hold(dir) {
		return nil
	}
	unlock, err := disk.Lock(context.Background(), filepath.Join(filepath.Dir(dir), "unpack.lock"))
	if err != nil {
		return err
	}
	defer unlock()
	if hold(dir) {
		return nil
	}
	removeUnusedFolders(filepath.Dir(dir))
	partial := filepath.Join(filepath.Dir(dir), partialName)
	if err = os.RemoveAll(partial); err == nil {
		err = a.unpack(partial)
	}
	if err == nil {
		_ = os.WriteFile(dir+markSuffix, []byte(inventory(partial)), 0o600) // without it, dir is never removed
		err = os.Rename(partial, dir)
	}
	if err == nil {
		hold(dir)
		return nil
	}
	_ = os.RemoveAll(partial)
	if errors.As(err, new(*fs.PathError)) || errors.As(err, new(*os.LinkError)) {
		return fault.New(fault.BadFile, "write_failed", "cannot unpack the bundle: %w", err).
			WithHint("check the cache folder's permissions and free space, or set MCPBUS_HOME")
	}
	return err
}

// unpack writes folders, then files, then links, and never over an existing name. Nothing is written
// through a link even where the file system takes two spellings for one name.
func (a *archive) unpack(dir string) error {
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	for _, folder := range a.folders {
		if err := os.MkdirAll(filepath.Join(dir, folder), 0o755); err != nil {
			return err
		}
	}
	if err := a.writeFiles(dir); err != nil {
		return err
	}
	for _, l := range a.links {
		if err := os.Symlink(filepath.FromSlash(l.target), filepath.Join(dir, l.name)); err != nil {
			return err
		}
	}
	return nil
}

func (a *archive) writeFiles(dir string) error {
	// Each worker takes a run of neighbours, so that workers seldom wait for one folder's lock.
	const run = 16
	var next atomic.Int64
	group, failed := errgroup.WithContext(context.Background())
	for range min(runtime.GOMAXPROCS(0), 8) {
		group.Go(func() error {
			buffer := make([]byte, 128<<10)
			for failed.Err() == nil {
				end := int(next.Add(run))
				if end-run >= len(a.files) {
					break
				}
				for _, m := range a.files[end-run : min(end, len(a.files))] {
					if err := m.write(dir, buffer); err != nil {
						return fmt.Errorf("entry %.200q: %w", m.Name, err)
					}
				}
			}
			return nil
		})
	}
	return group.Wait()
}

// write keeps the recorded permissions, less setuid and others' right to write.
func (m member) write(dir string, buffer []byte) error {
	reader, err := m.Open()
	if err != nil {
		return err
	}
	defer reader.Close()
	file, err := os.OpenFile(filepath.Join(dir, m.name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, m.Mode().Perm()&0o755|0o600)
	if err != nil {
		return err
	}
	// The wrapper hides File.ReadFrom, which would allocate a buffer for each file.
	_, err = io.CopyBuffer(struct{ io.Writer }{file}, reader, buffer)
	return errors.Join(err, file.Close())
}
