// Package bulk is memory for messages of many megabytes, whose cost is in page faults and in the copies
// that wait for the collector. Without it a 20 MB result takes about twice as long.
package bulk

import "runtime/debug"

const (
	hugePage = 2 << 20
	// worthCollecting is the size at which a dead copy costs more than a collection.
	worthCollecting = 16 << 20
)

// Make returns an empty slice with room for size bytes, which the caller is about to fill. Before a very
// large one it gives back dead memory, so that a value that is copied from stage to stage is held only twice.
func Make(size int) []byte {
	if size >= worthCollecting {
		debug.FreeOSMemory()
	}
	room := make([]byte, size)
	if size >= hugePage {
		defer preferHugePages(room)()
		for at := 0; at < size; at += hugePage {
			room[at] = 0
		}
	}
	return room[:0]
}
