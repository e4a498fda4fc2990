package bulk

import "golang.org/x/sys/unix"

// preferHugePages is for memory that is about to be filled: a fault for every 4 KB would take longer than
// all else that is done with a long message. The heap goes on to use it for other things, so there the
// advice is withdrawn with undo.
func preferHugePages(memory []byte) (undo func()) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE)
	return func() { _ = unix.Madvise(memory, unix.MADV_NOHUGEPAGE) }
}
