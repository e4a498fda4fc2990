package catalog

import (
	"crypto/sha256"
	"fmt"
	"os"
	"slices"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

const (
	folder  = "listings-2" // with the version of its format: each file is an array of the items as they came
	maxSize = 32 << 20
)

// path names a server by where it is defined, which stays the same in every subfolder and with any environment.
func path(cache disk.Dir, server resolve.Record, kind conn.ListKind) (string, error) {
	id := sha256.Sum256(rawjson.MustMarshal([]string{server.Source, server.Origin.Project, server.Name}))
	return cache.Path(folder, fmt.Sprintf("%.12x.%s", id, kind.Member))
}

// Completes reports whether a listing is worth remembering. One from "-- CMD" is not, since the tool's name is typed
// before the command.
func Completes(server resolve.Record, kind conn.ListKind) bool {
	return kind.Method != conn.Skills.Method && (server.Origin.File != "" || server.Plugin != "" || resolve.IsURL(server.Name))
}

// Remember stores a server's items of one kind. A failure is ignored: completion is then out of date.
func Remember(cache disk.Dir, server resolve.Record, kind conn.ListKind, items []rawjson.Value) {
	file, err := path(cache, server, kind)
	if listing := rawjson.Array(items); err == nil && len(listing) <= maxSize {
		_ = disk.WriteCache(file, listing)
	}
}

// kept returns what Remember last stored, or nothing.
func kept(cache disk.Dir, server resolve.Record, kind conn.ListKind) []rawjson.Value {
	file, _ := path(cache, server, kind)
	text, _ := os.ReadFile(file)
	if rawjson.Validate(text) != nil {
		return nil
	}
	return slices.Collect(rawjson.Elements(text))
}
