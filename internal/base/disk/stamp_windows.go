package disk

import "os"

// StampOf follows links.
func StampOf(path string) Stamp {
	info, err := os.Stat(path)
	if err != nil {
		return Stamp{}
	}
	return Stamp{Size: info.Size(), Changed: info.ModTime().UnixNano()}
}
