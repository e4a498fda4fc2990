//go:build unix

package disk

import "golang.org/x/sys/unix"

// StampOf follows links. It takes the inode's change time, which unlike the modification time no program can set back.
func StampOf(path string) Stamp {
	var stat unix.Stat_t
	if unix.Stat(path, &stat) != nil {
		return Stamp{}
	}
	return Stamp{stat.Ino, stat.Size, stat.Ctim.Nano()}
}
