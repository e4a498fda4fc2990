package disk

import (
	"bytes"
	"errors"
	"io/fs"
	"os"

	"github.com/rogpeppe/go-internal/robustio"
)

var errChanged = errors.New("the file changed")

// Swap is Write for a file that a program which ignores our locks may write too. It writes nothing unless
// the file is writable and still holds old (none counts as empty), which it checks last of all.
func Swap(path string, old, data []byte, perm fs.FileMode) (swapped bool, err error) {
	if err := CheckWritable(path); err != nil {
		return false, err
	}
	err = replace(path, bytes.NewReader(data), perm, CreateBeside, func(temp *os.File) error {
		if err := temp.Sync(); err != nil {
			return err
		}
		current, err := robustio.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if !bytes.Equal(current, old) {
			return errChanged
		}
		return nil
	})
	if errors.Is(err, errChanged) {
		return false, nil
	}
	return err == nil, err
}
