package bundle

import (
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"mcpbus/internal/fspath"
	"mcpbus/internal/safefile"
)

// keptFor is how long an unpacked bundle stays after its last use.
const keptFor = 30 * 24 * time.Hour

// held has a shared lock for each folder that this process has used, since its server may run for months.
var held sync.Map

func lockOf(dir string) *flock.Flock {
	return flock.New(filepath.Join(dir, manifestName), flock.SetFlag(os.O_RDONLY))
}

// hold reports whether a bundle is unpacked in dir, and keeps it there for as long as this process lives.
func hold(dir string) bool {
	if os.IsNotExist(os.Chtimes(dir, time.Time{}, time.Now())) {
		return false
	}
	lock := lockOf(dir)
	_ = lock.RLock() // a file system without locks still has the time
	if earlier, again := held.Swap(dir, lock); again {
		_ = earlier.(*flock.Flock).Close()
	}
	return fspath.Taken(dir)
}

// removeUnused clears the cache of the bundles that have not been used for long and that no process holds.
// The caller has the lock for unpacking.
func removeUnused(cache string) {
	partial := filepath.Join(cache, partialName)
	folders, _ := os.ReadDir(cache)
	for _, folder := range folders {
		dir := filepath.Join(cache, folder.Name())
		if len(folder.Name()) == 2*digestSize && os.RemoveAll(partial) == nil && isUnused(dir) {
			_ = os.Rename(dir, partial)
		}
	}
	safefile.RemoveOld(filepath.Join(cache, memosName), keptFor)
}

func isUnused(dir string) bool {
	lock := lockOf(dir)
	defer lock.Close()
	if free, err := lock.TryLock(); !free && err == nil {
		return false
	}
	info, err := os.Stat(dir)
	return err == nil && time.Since(info.ModTime()) > keptFor
}
