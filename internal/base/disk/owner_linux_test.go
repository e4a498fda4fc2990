package disk

import (
	"bytes"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestAWriteKeepsTheACL(t *testing.T) {
	// The owner and user 1234 may read and write, and the group and others may not.
	list, _ := hex.DecodeString("02000000" + "01000600ffffffff" + "02000600d2040000" + "04000000ffffffff" + "10000600ffffffff" + "20000000ffffffff")
	path := filepath.Join(t.TempDir(), "shared")
	if err := errors.Join(Write(path, []byte("old"), 0o600), syscall.Setxattr(path, aclAttribute, list, 0)); err != nil {
		t.Skip("cannot set an ACL:", err)
	}
	kept, written := make([]byte, len(list)), Write(path, []byte("new"), 0o600)
	if _, err := syscall.Getxattr(path, aclAttribute, kept); written != nil || err != nil || !bytes.Equal(kept, list) {
		t.Errorf("got %x, %v, %v", kept, written, err)
	}
}

func TestAWriteByAnotherUserKeepsTheGroupOrFails(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("only root can act as another user")
	}
	const owner, writer, shared, foreign = 1234, 65534, 4321, 4322
	dir := t.TempDir()
	ours, theirs := filepath.Join(dir, "ours"), filepath.Join(dir, "theirs")
	groups, err := syscall.Getgroups()
	if err := errors.Join(err, os.Chmod(filepath.Dir(dir), 0o755), os.Chmod(dir, 0o777),
		Write(ours, []byte("old"), 0o660), os.Chown(ours, owner, shared),
		Write(theirs, []byte("old"), 0o640), os.Chown(theirs, writer, foreign),
		syscall.Setgroups([]int{shared}), syscall.Seteuid(writer)); err != nil {
		t.Skip("cannot act as another user:", err)
	}
	kept, refused := Write(ours, []byte("new"), 0o600), Write(theirs, []byte("new"), 0o600)
	var stat syscall.Stat_t
	if err := errors.Join(syscall.Seteuid(0), syscall.Setgroups(groups), kept, syscall.Stat(ours, &stat)); err != nil || stat.Gid != shared {
		t.Errorf("a member's write gave %v and the group %d", err, stat.Gid)
	}
	if text, _ := os.ReadFile(theirs); !errors.Is(refused, errForeignGroup) || string(text) != "old" {
		t.Errorf("an outsider's write gave %v and the text %q", refused, text)
	}
}
