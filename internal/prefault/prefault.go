// Package prefault gets memory ready ahead of its use. While the libraries initialise on one CPU, another has the kernel
// supply the heap that they are about to fill. Their page faults are otherwise a tenth of a call's time.
//
// Packages initialise as soon as their imports have, so this one must import next to nothing.
package prefault

// Stack grows the calling goroutine's stack to what a command needs, while that is cheap. Each later doubling would copy
// a deep stack, and read the program's tables for every frame of it.
//
//go:noinline
func Stack() byte {
	var frame [24 << 10]byte
	return frame[unknown]
}

var unknown int // keeps the frame from being optimised away
