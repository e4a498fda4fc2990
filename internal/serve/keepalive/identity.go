package keepalive

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/web"
	"mcpbus/internal/resolve"
)

// Identity is the flags that change how a server sees its client. Each field is a digest, or empty if no flag was
// given. A command that gives none uses those that the server was started with.
type Identity struct {
	Overrides string `json:",omitempty"` // -H and -e
	Roots     string `json:",omitempty"`
	TLS       string `json:",omitempty"`

	ProtocolVersion string `json:",omitempty"` // as it was given
}

// NewIdentity returns the identity for a command's flags. overridden says that -H or -e changed the target's entry.
func NewIdentity(target *resolve.Target, overridden bool, roots []string, files web.TLSFiles) (identity Identity) {
	if overridden {
		identity.Overrides = digest(target.Entry())
	}
	if len(roots) > 0 {
		identity.Roots = digest(slices.Compact(slices.Sorted(slices.Values(absolute(roots...)))))
	}
	if files != (web.TLSFiles{}) && target.Entry().Remote() {
		identity.TLS = digest(absolute(files.CA, files.Cert))
	}
	return identity
}

func absolute(paths ...string) []string {
	paths = slices.Clone(paths)
	for i, path := range paths {
		if path != "" {
			paths[i], _ = filepath.Abs(path) // resolution has found the working folder
		}
	}
	return paths
}

func digest(value any) string { return fmt.Sprintf("%x", sha256.Sum256(rawjson.MustMarshal(value))) }

// admit refuses a caller whose flags differ from those that the server was started with.
func (i Identity) admit(server string, caller Identity) error {
	for _, field := range []struct{ flags, started, asked string }{
		{"-H or -e", i.Overrides, caller.Overrides}, {"--root", i.Roots, caller.Roots}, {"--cert or --cacert", i.TLS, caller.TLS},
		{"--protocol-version", i.ProtocolVersion, caller.ProtocolVersion},
	} {
		if field.asked != "" && field.asked != field.started {
			failure := fault.New(fault.Usage, "kept_alive_differently", "server %q is kept alive, and was not started with this %s", server, field.flags).
				WithHint("leave the flag out, or run 'mcpbus server stop %s' first", phrase.ShellWord(server))
			failure.Server = server
			return failure
		}
	}
	return nil
}
