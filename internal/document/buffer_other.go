//go:build !linux

package document

func newBuffer(size int) []byte { return make([]byte, 0, size) }
