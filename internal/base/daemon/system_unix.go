//go:build unix

package daemon

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
)

// detach gives the process a session of its own, and none of the descriptors that this one inherited:
// one of them may be a copy of the pipe whose end our caller waits for.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	folder, err := os.Open("/dev/fd")
	if err != nil {
		return
	}
	defer folder.Close()
	// ReadDir would also examine each entry, and on macOS stops at one that it can't (golang/go#80143).
	names, _ := folder.Readdirnames(0)
	for _, name := range names {
		if fd, _ := strconv.Atoi(name); fd > 2 {
			syscall.CloseOnExec(fd)
		}
	}
}

// checkPrivate returns an error unless the folder and its parent are this user's, and nobody else can enter it.
func checkPrivate(folder string) error {
	for _, path := range []string{folder, filepath.Dir(folder)} {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Geteuid() {
			return errors.New("the folder belongs to another user")
		}
		if path == folder && info.Mode().Perm()&0o077 != 0 {
			return errOpenToOthers
		}
	}
	return nil
}

var errOpenToOthers = errors.New("other users can enter the folder")

func makePrivate(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	if errors.Is(checkPrivate(folder), errOpenToOthers) {
		_ = os.Chmod(folder, 0o700)
	}
	return checkPrivate(folder)
}
