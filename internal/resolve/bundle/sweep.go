package bundle

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"mcpbus/internal/base/disk"
)

const (
	// keptFor is how long an unpacked or downloaded bundle stays after its last use.
	keptFor = 30 * 24 * time.Hour
	// markSuffix names the file beside each. Its time is that of the last use, users lock it, and a folder's
	// holds the inventory that the folder had when it was unpacked.
	markSuffix = ".used"
)

// held has a shared lock for each bundle that this process has used, since its server may run for months.
var held sync.Map

// hold reports whether the cache has a folder or download, and keeps it there for as long as this process lives.
func hold(path string) bool {
	if !disk.NameExists(path) {
		return false
	}
	lock := flock.New(path + markSuffix)
	_ = lock.RLock() // a file system without locks still has the time
	_ = os.Chtimes(lock.Path(), time.Time{}, time.Now())
	if earlier, again := held.Swap(path, lock); again {
		_ = earlier.(*flock.Flock).Close()
	}
	return disk.NameExists(path)
}

// inventory returns a digest that changes when anything is stored in a folder, or "" if it can't all be read.
func inventory(dir string) string {
	hash := sha256.New()
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			_, err = fmt.Fprintf(hash, "%q %d %d\n", path[len(dir):], info.Size(), info.ModTime().UnixNano())
		}
		return err
	})
	if err != nil {
		return ""
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// removeUnusedFolders spares each folder in which a server or a user has stored something. The caller has
// the lock for unpacking.
func removeUnusedFolders(cache string) {
	partial := filepath.Join(cache, partialName)
	removeUnused(cache, func(dir, unpacked string) bool {
		return unpacked != "" && unpacked == inventory(dir) && os.RemoveAll(partial) == nil && os.Rename(dir, partial) == nil
	})
	disk.RemoveOld(filepath.Join(cache, memosName), keptFor)
}

// RemoveUnusedDownloads removes the downloads that have not been used for long.
func RemoveUnusedDownloads(cache disk.Dir) {
	if dir, err := cache.Path(layout, downloadsName); err == nil {
		removeUnused(dir, func(path, _ string) bool { return os.Remove(path) == nil })
	}
}

// removeUnused offers to remove, with the text of its mark, what has not been used for long and no process holds.
func removeUnused(dir string, remove func(path, mark string) bool) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		mark := filepath.Join(dir, entry.Name())
		path, isMark := strings.CutSuffix(mark, markSuffix)
		if !isMark {
			continue
		}
		text, _ := os.ReadFile(mark) // before the lock, which on Windows shuts out readers
		lock := flock.New(mark)
		free, lockErr := lock.TryLock()
		info, err := os.Stat(mark)
		removed := (free || lockErr != nil) && err == nil && time.Since(info.ModTime()) > keptFor && remove(path, string(text))
		_ = lock.Close()
		if removed {
			_ = os.Remove(mark)
		}
	}
}
