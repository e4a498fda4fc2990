package catalog

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"slices"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

const (
	// folder carries the format's version: a file holds a line with a checksum, then the items as they came.
	folder  = "listings-1"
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
	return kind.Key == "name" && (server.Origin.File != "" || server.Plugin != "" || resolve.IsURL(server.Name))
}

// Remember stores a server's items of one kind, without parsing them. A failure is ignored: completion is then out of
// date.
func Remember(cache disk.Dir, server resolve.Record, kind conn.ListKind, items []rawjson.Value) {
	file, err := path(cache, server, kind)
	size, sum := 0, uint32(0)
	for _, item := range items {
		size, sum = size+len(item), crc32.Update(sum, crc32.IEEETable, item)
	}
	// Most listings are the same as the last, and are neither copied nor written.
	if stamp := fmt.Appendf(nil, "%d %x\n", size, sum); err == nil && size <= maxSize && !startsWith(file, stamp) {
		_ = disk.WriteCache(file, append(stamp, rawjson.Array(items)...))
	}
}

func startsWith(path string, stamp []byte) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	start := make([]byte, len(stamp))
	_, err = io.ReadFull(file, start)
	return err == nil && bytes.Equal(start, stamp)
}

// kept returns what Remember last stored, or nothing.
func kept(cache disk.Dir, server resolve.Record, kind conn.ListKind) []rawjson.Value {
	file, _ := path(cache, server, kind)
	text, _ := os.ReadFile(file)
	_, text, _ = bytes.Cut(text, []byte("\n"))
	if rawjson.Validate(text) != nil {
		return nil
	}
	return slices.Collect(rawjson.Elements(text))
}
