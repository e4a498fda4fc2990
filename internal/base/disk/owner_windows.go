package disk

import (
	"io/fs"
	"os"
)

// keepOwner has nothing to do: a new file inherits its folder's access list.
func keepOwner(*os.File, fs.FileInfo) bool { return true }

// mayWrite leaves the access list to the rename, which heeds it.
func mayWrite(string) bool { return true }
