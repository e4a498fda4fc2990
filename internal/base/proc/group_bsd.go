//go:build unix && !linux

package proc

import "syscall"

func groupAttributes(id int) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pgid: id}
}

// adoptStrays has no cheap way to list descendants here.
func (g *group) adoptStrays() {}

func (*group) ticks() (total int, known bool) { return 0, false }
