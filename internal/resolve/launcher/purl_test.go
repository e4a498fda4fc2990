package launcher_test

import (
	"strings"
	"testing"

	"mcpbus/internal/resolve/launcher"
)

func TestPackageURL(t *testing.T) {
	for line, want := range map[string]string{
		"npx -y @acme/db@1.2.3+b /data":          "pkg:npm/%40acme/db@1.2.3%2Bb",
		"cmd /c npx db@^1":                       "pkg:npm/db",
		"uvx --with extra My_Server==2.0":        "pkg:pypi/my-server@2.0",
		"uvx --from tools==1 serve":              "pkg:pypi/tools@1",
		"docker run -i redis:7":                  "pkg:docker/library/redis@7",
		"docker run ghcr.io/a/b@sha256:0f1":      "pkg:docker/a/b@sha256:0f1?repository_url=ghcr.io",
		"docker run --privileged --pid host a/b": "pkg:docker/a/b",
		"npx ./local":                            "",
		"npx --unknown value db":                 "",
		"node server.js":                         "",
		"":                                       "",
	} {
		if got := launcher.PackageURL(strings.Fields(line)); got != want {
			t.Errorf("%q gave %q, not %q", line, got, want)
		}
	}
}
