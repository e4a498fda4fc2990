package disk

import (
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	tempSuffix = ".mcpbus-tmp"
	// abandonedAfter is how long a temporary file must lie untouched for its writer to count as killed.
	abandonedAfter = 5 * time.Minute
)

func createTemp(path string) (*os.File, error) {
	return os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*"+tempSuffix)
}

// CreateBeside opens a private temporary file that is to be renamed to path. It first removes those that
// killed writers left in the folder, which may hold secrets or be committed by mistake.
func CreateBeside(path string) (*os.File, error) {
	dir := filepath.Dir(path)
	for _, entry := range firstEntries(dir) {
		if !strings.HasSuffix(entry.Name(), tempSuffix) {
			continue
		}
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > abandonedAfter {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	return createTemp(path)
}

// RemoveOld removes the files in a folder of ours that are older than maxAge. It looks once an hour at most,
// so that it stays quick however full the folder is.
func RemoveOld(dir string, maxAge time.Duration) {
	stamp := filepath.Join(dir, ".swept")
	if info, err := os.Stat(stamp); err == nil && time.Since(info.ModTime()) < time.Hour {
		return
	}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > maxAge {
			_ = os.Remove(filepath.Join(dir, entry.Name()))
		}
	}
	_ = os.WriteFile(stamp, []byte{'\n'}, 0o600)
}

// firstEntries lists only so much of a folder, so that filling one with files doesn't take quadratic time.
func firstEntries(dir string) []os.DirEntry {
	const most = 500
	folder, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer folder.Close()
	entries, _ := folder.ReadDir(most)
	return entries
}
