// Package spread shares work on a long list among the CPUs.
package spread

import (
	"runtime"
	"sync"
)

// Map returns what work makes of each item, in order. work must be safe for concurrent use.
func Map[T, R any](items []T, work func(T) R) []R {
	const leastShare = 256
	results := make([]R, len(items))
	share := max(leastShare, len(items)/runtime.GOMAXPROCS(0)+1)
	var shares sync.WaitGroup
	for start := 0; start < len(items); start += share {
		shares.Go(func() {
			for i := start; i < min(start+share, len(items)); i++ {
				results[i] = work(items[i])
			}
		})
	}
	shares.Wait()
	return results
}
