package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// awaitExit has the runtime's poller wait for the process. A wait in the kernel takes a new thread, and holds up
// a program that runs on one CPU for as much as 10 ms. Before Linux 5.10 it returns at once.
func awaitExit(process *os.Process) {
	fd, err := unix.PidfdOpen(process.Pid, unix.PIDFD_NONBLOCK)
	if err != nil {
		return
	}
	file := os.NewFile(uintptr(fd), "pidfd")
	defer func() { _ = file.Close() }()
	if polled, err := file.SyscallConn(); err == nil {
		_ = polled.Read(func(uintptr) (exited bool) {
			ready, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			return ready > 0 || err != nil
		})
	}
}
