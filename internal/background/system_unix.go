//go:build unix

package background

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"

	"mcpbus/internal/proc"
)

// detach gives the process a session of its own, and none of the descriptors that this one inherited:
// one of them may be a copy of the pipe whose end our caller waits for.
func detach(command *exec.Cmd) {
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	descriptors, _ := os.ReadDir("/dev/fd")
	for _, descriptor := range descriptors {
		if fd, _ := strconv.Atoi(descriptor.Name()); fd > 2 {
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

// tetherScript ends its own process group if its stdin ends without a line, as patiently as a command would.
const tetherScript = `trap '' TERM; read -r _ || { sleep 2; kill -s TERM 0; sleep 1; kill -s KILL 0; }`

// Tether has a child's process group ended if this process is killed before the child has exited.
// The shell that sees to it is in that group, so the group's id cannot have passed to another.
func Tether(child *proc.Child) error {
	shell := exec.Command("/bin/sh", "-c", tetherScript)
	shell.Dir, shell.Env = "/", []string{"PATH=" + os.Getenv("PATH")}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: child.PID()}
	line, err := shell.StdinPipe()
	if err == nil {
		err = shell.Start()
	}
	if err == nil {
		go func() {
			<-child.Exited()
			_, _ = line.Write([]byte("\n"))
			_ = shell.Wait()
		}()
	}
	return err
}
