//go:build unix

package disk

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/iotest"
)

func TestWriteFollowsALinkAndKeepsTheMode(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "link")
	if err := errors.Join(os.Symlink("target", link), Write(link, []byte("old"), 0o640), Write(link, []byte("new"), 0o600)); err != nil {
		t.Fatal(err)
	}
	text, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	if _, err := os.Readlink(link); err != nil || string(text) != "new" || info.Mode().Perm() != 0o640 {
		t.Errorf("the link gives %v, and its target has %q and mode %s", err, text, info.Mode())
	}
}

func TestAFailedWriteLeavesTheOldFileAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "file")
	if err := Write(path, []byte("old"), 0o600); err != nil {
		t.Fatal(err)
	}
	err := WriteFrom(path, io.MultiReader(strings.NewReader("half"), iotest.ErrReader(syscall.ENOSPC)), 0o600)
	text, _ := os.ReadFile(path)
	files, _ := os.ReadDir(filepath.Dir(path))
	if !errors.Is(err, syscall.ENOSPC) || string(text) != "old" || len(files) != 1 {
		t.Errorf("got %v, the text %q and the files %v", err, text, files)
	}
}
