//go:build !linux

package main

// Only Linux tells the memory of one process apart from its children's, so here there is no figure.

var launchWeighed = launchPlain

func memoryOf(int, string) int64 { return 0 }
