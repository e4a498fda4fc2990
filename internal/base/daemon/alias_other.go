//go:build !linux

package daemon

import (
	"os"
	"path/filepath"
	"runtime"
)

// shortAlias returns a short path to a folder, and what removes it.
func shortAlias(folder string) (alias string, remove func(), err error) {
	parent := "/tmp" // TMPDIR is long on macOS
	if runtime.GOOS == "windows" {
		parent = os.TempDir()
	}
	private, err := os.MkdirTemp(parent, "")
	if err != nil {
		return "", nil, err
	}
	alias, remove = filepath.Join(private, "l"), func() { _ = os.RemoveAll(private) }
	if err = os.Symlink(folder, alias); err != nil {
		remove()
	}
	return alias, remove, err
}
