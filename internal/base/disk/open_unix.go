//go:build unix

package disk

import "os"

// Open opens for reading a file that another process may be replacing.
func Open(path string) (*os.File, error) { return os.Open(path) }
