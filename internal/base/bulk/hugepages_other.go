//go:build !linux

package bulk

func preferHugePages([]byte) (undo func()) { return func() {} }
