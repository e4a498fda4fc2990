package document

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// newBuffer returns an empty buffer that is about to be filled. A large one asks for huge pages, since taking
// a fault for every 4 KiB costs several times as much as the reading.
func newBuffer(size int) []byte {
	const hugePage = 2 << 20
	if size < hugePage {
		return make([]byte, 0, size)
	}
	buffer := make([]byte, size+2*hugePage) // what is never touched costs nothing
	start := int(-uintptr(unsafe.Pointer(&buffer[0])) % hugePage)
	buffer = buffer[start : start+(size+hugePage-1)/hugePage*hugePage]
	_ = unix.Madvise(buffer, unix.MADV_HUGEPAGE)
	return buffer[:0:size]
}
