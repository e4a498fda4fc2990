//go:build unix

package disk

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// keepOwner gives file the owner and the group of the one it replaces. Only root can give a file away, and only
// a member can give it to a group. It reports false if the group is lost and the mode treats that group specially.
func keepOwner(file *os.File, replaced fs.FileInfo) bool {
	stat, ok := replaced.Sys().(*syscall.Stat_t)
	if !ok || file.Chown(int(stat.Uid), int(stat.Gid)) == nil || file.Chown(-1, int(stat.Gid)) == nil {
		return true
	}
	// A file system that has no chown gives every file the same group.
	if info, err := file.Stat(); err == nil {
		if made, ok := info.Sys().(*syscall.Stat_t); ok && made.Gid == stat.Gid {
			return true
		}
	}
	mode := replaced.Mode().Perm()
	return mode>>3&0o7 == mode&0o7
}

func mayWrite(path string) bool { return unix.Access(path, unix.W_OK) != unix.EACCES }
