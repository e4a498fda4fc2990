//go:build unix

package bulk

import "golang.org/x/sys/unix"

// newBlock maps memory outside the heap, where it goes back at once and sets off no collection.
func newBlock() block {
	mapped, err := unix.Mmap(-1, 0, hugePage, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		return heapBlock()
	}
	preferHugePages(mapped)
	return block{mapped[:0], func() { _ = unix.Munmap(mapped) }}
}
