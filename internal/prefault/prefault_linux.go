package prefault

import (
	"syscall"
	"unsafe"
)

const (
	populateWrite = 23        // MADV_POPULATE_WRITE, which changes no content. Linux before 5.14 refuses it
	startUpHeap   = 3 << 20   // what every command allocates
	step          = 128 << 10 // small enough not to hold up a fault on the other CPU
)

// frontier is large enough to get pages of its own, after which the heap goes on.
var frontier *[33 << 10]byte

func init() {
	frontier = new([33 << 10]byte)
	go func(start uintptr) {
		for at := start; at < start+startUpHeap; at += step {
			_, _, _ = syscall.RawSyscall(syscall.SYS_MADVISE, at, step, populateWrite)
		}
	}(uintptr(unsafe.Pointer(frontier)))
}
