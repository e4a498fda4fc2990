//go:build unix

package proc

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"syscall"
)

// tetherScript reads the ids of further process groups until its stdin ends, and then ends those and its own.
// Their stdin has ended at the same moment, so they first get time to leave by themselves.
// A wrapper such as timeout makes a group that nobody has told of. Where there is a /proc, its processes are
// those of this session that have one of the child's PIPES as a standard stream.
const tetherScript = `trap '' HUP INT QUIT TERM
while read -r id; do set -- "$@" "-$id"; done
session() { read -r stat <"/proc/$1/stat" && set -- ${stat##*) } && echo "$4"; }
sleep 2
ours=$(session $$)
for pid in $(ls -l /proc/[0-9]*/fd/[012] | sed -n -E "s,.* /proc/([0-9]+)/fd/. -> pipe:.($PIPES).\$,\1,p"); do
	[ "$(session "$pid")" = "$ours" ] && set -- "$@" "-$pid" "$pid"
done
kill -s TERM -- "$@" 0
sleep 1; kill -s KILL -- "$@" 0`

// tether is a shell that ends a child's processes if this one dies, which closes the pipe between them.
// It starts first and leads the process group that the child is born into, so no moment is uncovered.
type tether struct {
	shell *exec.Cmd
	ids   io.Writer
}

func startTether(child *exec.Cmd) (*tether, error) {
	shell := exec.Command("/bin/sh", "-c", tetherScript)
	shell.Dir, shell.Env = "/", []string{"PATH=" + os.Getenv("PATH") + ":/usr/bin:/bin", "PIPES=" + pipesOf(child)}
	shell.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	ids, err := shell.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := shell.Start(); err != nil {
		return nil, err
	}
	return &tether{shell, ids}, nil
}

// pipesOf returns the inodes of the pipes among a command's streams, with | between them.
func pipesOf(command *exec.Cmd) string {
	var inodes []string
	for _, stream := range [...]any{command.Stdin, command.Stdout, command.Stderr} {
		file, _ := stream.(*os.File)
		if info, err := file.Stat(); err == nil && info.Mode()&os.ModeNamedPipe != 0 {
			inodes = append(inodes, strconv.FormatUint(info.Sys().(*syscall.Stat_t).Ino, 10))
		}
	}
	return strings.Join(inodes, "|")
}

// pid is also the id of the shell's process group. It is 0 for a nil tether.
func (t *tether) pid() int {
	if t == nil {
		return 0
	}
	return t.shell.Process.Pid
}

// cover has the shell end another process group too.
func (t *tether) cover(id int) {
	if t != nil {
		_, _ = fmt.Fprintln(t.ids, id)
	}
}

// release ends the shell, with anything that is still in its group.
func (t *tether) release() {
	if t == nil {
		return
	}
	_ = syscall.Kill(-t.pid(), syscall.SIGKILL)
	_ = t.shell.Wait()
}
