//go:build interop && unix

package testscripts

import (
	"os"
	"path/filepath"
	"testing"
)

// TestInteropGuides follows the guides that need the servers of .ci/install.
func TestInteropGuides(t *testing.T) {
	path := "PATH=" + filepath.Join(os.Getenv("TOOLS"), "bin") + ":" + os.Getenv("PATH")
	w := &world{offline: append(offlineVariables(t), path)}
	for _, name := range interopPages {
		testPage(t, w, filepath.Join("..", "docs", name))
	}
}
