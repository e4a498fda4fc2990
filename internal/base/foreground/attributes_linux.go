package foreground

import "syscall"

// attributes has the kernel pass on SIGKILL, which this process cannot.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
