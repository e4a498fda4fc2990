//go:build interop && unix

package testscripts

import (
	"os"
	"path/filepath"
	"testing"
)

// npmStandIn installs a release of the memory server from those that .ci/install has pinned.
const npmStandIn = `#!/bin/sh
for wanted; do :; done
for folder in "$TOOLS"/*/node_modules; do
	if grep -qs "\"version\": \"${wanted##*@}\"" "$folder/${wanted%@*}/package.json"; then
		mkdir -p node_modules/.bin && exec ln -sf "$folder/.bin/mcp-server-memory" node_modules/.bin/
	fi
done
echo "$wanted is not pinned" && exit 1
`

// TestInteropGuides follows the guides that need the servers of .ci/install.
func TestInteropGuides(t *testing.T) {
	standIns, tools := t.TempDir(), os.Getenv("TOOLS")
	must(t, os.WriteFile(filepath.Join(standIns, "npm"), []byte(npmStandIn), 0o700))
	path := "PATH=" + standIns + ":" + filepath.Join(tools, "bin") + ":" + os.Getenv("PATH")
	w := &world{offline: append(offlineVariables(t), path, "TOOLS="+tools)}
	for _, name := range interopPages {
		testPage(t, w, filepath.Join("..", "docs", name))
	}
}
