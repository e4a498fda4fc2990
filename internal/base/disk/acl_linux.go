package disk

import (
	"os"

	"golang.org/x/sys/unix"
)

const aclAttribute = "system.posix_acl_access"

// keepACL gives file the access control list of the one that it replaces. Without it the mode's group bits,
// which are the list's mask, would go to the file's group.
func keepACL(file *os.File, replaced string) error {
	size, err := unix.Getxattr(replaced, aclAttribute, nil)
	if err != nil {
		_ = unix.Removexattr(file.Name(), aclAttribute) // it has none, but the folder may have given one
		return nil                                      //nolint:nilerr // no list is no failure
	}
	list := make([]byte, size)
	if _, err := unix.Getxattr(replaced, aclAttribute, list); err != nil {
		return err
	}
	return unix.Setxattr(file.Name(), aclAttribute, list, 0)
}
