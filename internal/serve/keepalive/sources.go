package keepalive

import (
	"context"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"mcpbus/internal/base/backoff"
	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve"
)

const (
	maxSourceFiles = 10_000
	pollTime       = 300 * time.Millisecond
	// An editor or a build has finished when nothing has changed for quietTime, or after maxQuietWaits of those.
	quietTime     = 100 * time.Millisecond
	maxQuietWaits = 20
)

// Watchable returns the paths of --watch as a keeper needs them, or why it could not watch them for that server.
func Watchable(target *resolve.Target, paths []string) ([]string, error) {
	if len(paths) > 0 && target.Entry().Remote() {
		return nil, fault.New(fault.Usage, "usage", "--watch needs a stdio server, and mcpbus does not run %q", target.Name())
	}
	for _, path := range paths {
		if !disk.Exists(path) {
			return nil, fault.New(fault.Usage, "usage", "--watch: %q does not exist", path).WithHint("name the server's source file or folder")
		}
	}
	if len(watchSources(paths).stamps) > maxSourceFiles {
		return nil, fault.New(fault.Usage, "usage", "--watch: there are more than %d files", maxSourceFiles).WithHint("name only the folders of the source")
	}
	return absolute(paths...), nil
}

// sources are the files that a server is made of.
type sources struct {
	paths  []string
	stamps map[string]disk.Stamp
}

func watchSources(paths []string) *sources {
	s := &sources{paths: paths}
	s.look()
	return s
}

// changed returns a file that has changed since the last look, or "". It waits until the changes have ended.
func (s *sources) changed(ctx context.Context) string {
	path := s.look()
	if path == "" {
		return ""
	}
	for range maxQuietWaits {
		if !backoff.Sleep(ctx, quietTime) || s.look() == "" {
			break
		}
	}
	// Python tells its cached code from the source by the size and the whole second, so a further edit within that
	// second would go unseen.
	if filepath.Ext(path) == ".py" {
		backoff.Sleep(ctx, min(time.Second, time.Until(time.Unix(0, s.stamps[path].Changed).Truncate(time.Second).Add(time.Second))))
	}
	return path
}

// look notes how the files are, and returns one for which that is new, or "".
func (s *sources) look() (changed string) {
	stamps := map[string]disk.Stamp{}
	for _, root := range s.paths {
		root, _ = filepath.EvalSymlinks(root) // one that is missing has no files
		_ = filepath.WalkDir(root, func(path string, file fs.DirEntry, err error) error {
			switch {
			case len(stamps) > maxSourceFiles:
				return fs.SkipAll
			case err != nil:
			case path != root && isByProduct(file.Name()):
				if file.IsDir() {
					return fs.SkipDir
				}
			case !file.IsDir():
				stamps[path] = disk.StampOf(path)
			}
			return nil
		})
	}
	for _, files := range [...]map[string]disk.Stamp{s.stamps, stamps} {
		for path := range files {
			if stamps[path] != s.stamps[path] && filepath.Ext(changed) != ".py" { // which needs a wait of its own
				changed = path
			}
		}
	}
	s.stamps = stamps
	return changed
}

// isByProduct reports whether a name is that of something that an editor, an installer or the running server writes.
func isByProduct(name string) bool {
	return strings.HasPrefix(name, ".") || strings.HasSuffix(name, "~") || strings.HasSuffix(name, "#") ||
		slices.Contains([]string{"node_modules", "__pycache__", "venv"}, name) ||
		slices.Contains([]string{".log", ".trace", ".pid", ".tmp", ".db", ".sqlite", ".sqlite3"}, strings.Split(filepath.Ext(name), "-")[0]) // as in .db-wal
}
