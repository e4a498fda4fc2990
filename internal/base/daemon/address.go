package daemon

import (
	"net"
	"path/filepath"
)

// longestAddress is the least that any system allows for the path of a socket.
const longestAddress = 103

// withAddress runs use with an address for the socket at path, which may be valid only until then.
func withAddress(path string, use func(*net.UnixAddr) error) error {
	if len(path) > longestAddress {
		alias, remove, err := shortAlias(filepath.Dir(path))
		if err != nil {
			return err
		}
		defer remove()
		path = filepath.Join(alias, filepath.Base(path))
	}
	return use(&net.UnixAddr{Name: path, Net: "unix"})
}
