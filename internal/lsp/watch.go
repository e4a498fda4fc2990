package lsp

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/resolve/settings"
)

// watchlist is what a kept server's answers depend on: its workspace, the folders that links there lead to,
// and those elsewhere that it asks to have watched, such as the other modules of a go.work.
type watchlist struct {
	root    string
	started time.Time

	mu        sync.Mutex
	workspace *snapshot
	beyond    map[area]*snapshot // nil for one that is too large
	pending   []change
	warnings  []string
}

// newWatchlist must come before the server starts, so that nothing it reads is older than the snapshot.
func newWatchlist(root string) (*watchlist, error) {
	const clockLag = 20 * time.Millisecond // of the times that files get
	w := &watchlist{root: root, started: time.Now().Add(-clockLag), beyond: map[area]*snapshot{}}
	var err error
	if w.workspace, _, err = scan(area{dir: root}, nil); err != nil {
		return nil, err
	}
	w.workspace.eachLink(root, func(link string) { w.add(area{dir: link}, w.started) })
	w.followReplacements()
	return w, nil
}

// follow adds what a server's glob covers outside the workspace.
func (w *watchlist) follow(glob string) {
	base, pattern := doublestar.SplitPattern(glob)
	base = filepath.FromSlash(base)
	if filepath.IsAbs(base) && !disk.Contains(w.root, base) && !installed(base) {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.add(area{base, !strings.Contains(pattern, "/") && !strings.Contains(pattern, "**")}, w.started)
	}
}

// followReplacements adds the folders that a go.mod puts in place of modules, which gopls reads but doesn't ask to have watched.
func (w *watchlist) followReplacements() {
	module, _ := document.ReadFile(filepath.Join(w.root, "go.mod"))
	for line := range strings.Lines(string(module)) {
		line, _, _ = strings.Cut(line, "//")
		_, dir, _ := strings.Cut(line, "=>")
		dir = strings.Trim(dir, " \t\r\n\"")
		if strings.HasPrefix(dir, ".") {
			dir = filepath.Join(w.root, dir)
		}
		if filepath.IsAbs(dir) && !disk.Contains(w.root, dir) {
			w.add(area{dir: dir}, w.started)
		}
	}
}

// installed reports whether a folder is of a package manager, or is Python's own library.
func installed(dir string) bool {
	return disk.StampOf(filepath.Join(dir, "os.py")).Exists() || slices.ContainsFunc(strings.Split(filepath.ToSlash(dir), "/"), func(name string) bool {
		return name == "site-packages" || name == "dist-packages" || name == "node_modules"
	})
}

// libraryStamps change when npm or pip installs for the workspace. What is in their folders is too much to watch.
func libraryStamps(spec Spec) []disk.Stamp {
	stamps := []disk.Stamp{disk.StampOf(filepath.Join(spec.Root, "node_modules"))}
	active := settings.ParseEnv(spec.Environ).Get("VIRTUAL_ENV")
	for _, environment := range [...]string{filepath.Join(spec.Root, ".venv"), filepath.Join(spec.Root, "venv"), active} {
		if environment == "" {
			continue
		}
		folders, _ := doublestar.Glob(os.DirFS(environment), "{lib/python*,Lib}/site-packages")
		for _, folder := range folders {
			stamps = append(stamps, disk.StampOf(filepath.Join(environment, folder)))
		}
	}
	return stamps
}

// add starts to watch an area. Its files count as news if they have changed since the server may have read them.
func (w *watchlist) add(where area, since time.Time) {
	if _, known := w.beyond[where]; !known {
		w.pending = append(w.pending, slices.DeleteFunc(w.rescan(where), func(c change) bool {
			return time.Unix(0, disk.StampOf(c.path).Changed).Before(since)
		})...)
	}
}

func (w *watchlist) rescan(where area) (changes []change) {
	var err error
	if w.beyond[where], changes, err = scan(where, w.beyond[where]); err != nil {
		w.warnings = append(w.warnings, err.Error()+", so changes there are not seen")
	}
	return changes
}

// changes returns what has changed since the last call.
func (w *watchlist) changes() (changes []change, warnings []string, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	workspace, changes, err := scan(area{dir: w.root}, w.workspace)
	if err != nil {
		return nil, nil, err
	}
	w.workspace = workspace
	for _, where := range slices.Collect(maps.Keys(w.beyond)) {
		if w.beyond[where] != nil {
			changes = append(changes, w.rescan(where)...)
		}
	}
	workspace.eachLink(w.root, func(link string) { w.add(area{dir: link}, time.Time{}) })
	w.followReplacements()
	changes, warnings = append(w.pending, changes...), w.warnings
	w.pending, w.warnings = nil, nil
	slices.SortStableFunc(changes, func(a, b change) int { return cmp.Compare(a.path, b.path) })
	return slices.Compact(changes), warnings, nil
}

// watchPatterns returns the globs that the server has registered. The caller holds the lock.
func (s *Session) watchPatterns() (patterns []string) {
	for _, options := range s.registrations("workspace/didChangeWatchedFiles") {
		for watcher := range rawjson.Elements(rawjson.Get(options, "watchers")) {
			glob := rawjson.Get(watcher, "globPattern")
			pattern := rawjson.String(glob)
			if glob.Kind() == '{' {
				base := rawjson.GetString(glob, "baseUri") + rawjson.GetString(glob, "baseUri", "uri")
				pattern = escapeGlob(filepath.ToSlash(pathOf(base))) + "/" + rawjson.GetString(glob, "pattern")
			}
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

func escapeGlob(path string) string {
	var escaped []rune
	for _, r := range path {
		if slices.Contains([]rune(`*?[]{}\`), r) {
			escaped = append(escaped, '\\')
		}
		escaped = append(escaped, r)
	}
	return string(escaped)
}

func watches(pattern, root, path string) bool {
	relative, _ := filepath.Rel(root, path)
	return doublestar.MatchUnvalidated(pattern, filepath.ToSlash(path)) || doublestar.MatchUnvalidated(pattern, filepath.ToSlash(relative))
}
