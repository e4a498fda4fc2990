package keepalive

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"

	"mcpbus/internal/conn"
	"mcpbus/internal/fault"
	"mcpbus/internal/phrase"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve"
)

// Identity is what a command's flags add to who a server takes it for. Each field is a digest, or empty if no
// flag was given. A command that gives none goes on as whoever started the server.
type Identity struct {
	Overrides string `json:",omitempty"` // -H and -e
	Roots     string `json:",omitempty"`
	TLS       string `json:",omitempty"`
}

// NewIdentity returns the identity for a command's flags. overridden says that -H or -e changed the target's entry.
func NewIdentity(target *resolve.Target, overridden bool, roots []string, files conn.TLSFiles) (identity Identity) {
	if overridden {
		identity.Overrides = digest(target.Entry())
	}
	if len(roots) > 0 {
		identity.Roots = digest(slices.Compact(slices.Sorted(slices.Values(absolute(roots...)))))
	}
	if files != (conn.TLSFiles{}) && target.Entry().Remote() {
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

// Encode returns the identity for a greeting.
func (i Identity) Encode() rawjson.Value {
	if i == (Identity{}) {
		return nil
	}
	return rawjson.MustMarshal(i)
}

// admit refuses a caller that asks to be someone else.
func (i Identity) admit(server string, encoded rawjson.Value) error {
	if len(encoded) == 0 {
		return nil
	}
	var caller Identity
	if err := rawjson.Unmarshal(encoded, &caller); err != nil {
		return err
	}
	for _, field := range []struct{ flags, started, asked string }{
		{"-H or -e", i.Overrides, caller.Overrides}, {"--root", i.Roots, caller.Roots}, {"--cert or --cacert", i.TLS, caller.TLS},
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
