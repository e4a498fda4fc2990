//go:build unix

package proc

import (
	"os"
	"syscall"
)

// InheritedFile returns a descriptor that our parent passed, and keeps it from our own children.
func InheritedFile(fd int) *os.File {
	syscall.CloseOnExec(fd)
	return os.NewFile(uintptr(fd), "inherited descriptor")
}
