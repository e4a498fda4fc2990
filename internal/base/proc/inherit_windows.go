package proc

import (
	"os"
	"syscall"
)

// InheritedFile returns a handle that our parent passed, and keeps it from our own children.
func InheritedFile(handle int) *os.File {
	syscall.CloseOnExec(syscall.Handle(handle))
	return os.NewFile(uintptr(handle), "inherited handle")
}
