package bundle

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"mcpbus/internal/base/disk"
)

const (
	// layout names the folder of this cache format. Another format takes another name.
	layout        = "bundles-v1"
	memosName     = "seen"
	downloadsName = "downloads"
	// partialName serves every bundle that is half unpacked or half removed, so what a killed command left goes
	// with the next unpacking.
	partialName = "partial"
)

// DownloadPath returns where the bundle at url is kept once it has been fetched.
func DownloadPath(cache disk.Dir, url string) (string, error) {
	return cache.Path(layout, downloadsName, digestOf(url)+".mcpb")
}

// Downloaded returns the copy of the bundle at url, if there is one. Asking counts as a use.
func Downloaded(cache disk.Dir, url string) (path string, ok bool) {
	path, err := DownloadPath(cache, url)
	return path, err == nil && hold(path)
}

// memo remembers the digest of one archive, so that an unchanged one is not read again.
type memo struct {
	path    string
	stamp   string // differs whenever the archive's content does
	settled bool
}

func newMemo(cache disk.Dir, archive string) memo {
	stamp := disk.StampOf(archive)
	return memo{filepath.Join(string(cache), layout, memosName, digestOf(archive)), fmt.Sprint(stamp), stamp.Settled()}
}

func (m memo) recall() (digest string, ok bool) {
	text, _ := os.ReadFile(m.path)
	digest, ok = strings.CutPrefix(string(text), m.stamp)
	return digest, ok && len(digest) == 2*digestSize
}

func (m memo) remember(digest string) {
	if m.settled {
		_ = disk.WriteCache(m.path, []byte(m.stamp+digest))
	}
}

const digestSize = 16

func digestOf(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:digestSize])
}

func digestOfFile(file io.ReaderAt, size int64) (string, error) {
	hash := sha256.New()
	_, err := io.CopyBuffer(hash, io.NewSectionReader(file, 0, size), make([]byte, 256<<10))
	return hex.EncodeToString(hash.Sum(nil)[:digestSize]), err
}
