package daemon

import (
	"os"
	"strconv"
)

// shortAlias returns a short path to a folder, and what removes it.
func shortAlias(folder string) (alias string, remove func(), err error) {
	opened, err := os.Open(folder)
	if err != nil {
		return "", nil, err
	}
	return "/proc/self/fd/" + strconv.Itoa(int(opened.Fd())), func() { _ = opened.Close() }, nil
}
