package disk

import (
	"errors"
	"os"
	"time"

	"golang.org/x/sys/windows"
)

// Open opens for reading a file that another process may be replacing, which shuts readers out for a moment.
func Open(path string) (*os.File, error) {
	for pause := time.Millisecond; ; pause *= 2 {
		file, err := os.Open(path)
		if !errors.Is(err, windows.ERROR_SHARING_VIOLATION) || pause > time.Second {
			return file, err
		}
		time.Sleep(pause)
	}
}
