package lsp

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
)

// maxWorkspaceFiles is the size of the largest workspace that is watched or searched.
const maxWorkspaceFiles = 200_000

// changeKind has the protocol's numbers.
type changeKind int

const (
	created  changeKind = 1
	modified changeKind = 2
	deleted  changeKind = 3
)

type change struct {
	path string
	kind changeKind
}

// snapshot is a folder's files as they were when it was scanned. Scanning on each query, unlike watching,
// can't miss a change that was made just before it.
type snapshot struct {
	stamp   disk.Stamp // of the folder, if it can vouch for the names
	names   []string   // of its files, in order
	files   []disk.Stamp
	folders map[string]*snapshot
	links   []string // those of the names that are symbolic links
}

// eachLink visits the links that lead to a folder, other than one that holds the link.
func (s *snapshot) eachLink(dir string, visit func(path string)) {
	for _, name := range s.links {
		path := filepath.Join(dir, name)
		if !disk.IsDir(path) || leftOut(name) {
			continue
		}
		if target, err := filepath.EvalSymlinks(path); err == nil && !disk.Contains(target, dir) {
			visit(path)
		}
	}
	for name, folder := range s.folders {
		folder.eachLink(filepath.Join(dir, name), visit)
	}
}

// area is a folder to scan.
type area struct {
	dir     string
	shallow bool // without the folders in it
}

type scanner struct {
	shallow bool
	workers errgroup.Group
	count   atomic.Int64
	mu      sync.Mutex
	changes []change
}

// scan takes a snapshot of an area, and returns how it differs from the one before, if there is one.
func scan(where area, before *snapshot) (*snapshot, []change, error) {
	s := scanner{shallow: where.shallow}
	s.workers.SetLimit(min(runtime.GOMAXPROCS(0), 8))
	after := &snapshot{}
	s.folder(where.dir, cmp.Or(before, &snapshot{}), after)
	_ = s.workers.Wait()
	if s.count.Load() > maxWorkspaceFiles {
		return nil, nil, fault.New(fault.Usage, "workspace_too_large", "%s holds more than the limit of %d files", where.dir, maxWorkspaceFiles).
			WithHint("name the project's folder with --workspace")
	}
	return after, s.changes, nil
}

func (s *scanner) folder(dir string, before, after *snapshot) {
	stamp := disk.StampOf(dir)
	if stamp.Settled() {
		after.stamp = stamp
	}
	names, folders := before.names, slices.Collect(maps.Keys(before.folders))
	after.links = before.links
	if stamp != before.stamp || !stamp.Exists() {
		names, folders, after.links = list(dir)
	}
	if s.shallow {
		folders = nil
	}
	if s.count.Add(int64(len(names)+len(folders))) > maxWorkspaceFiles {
		return
	}
	after.names, after.files, after.folders = names, make([]disk.Stamp, len(names)), make(map[string]*snapshot, len(folders))
	for _, name := range folders {
		inner := &snapshot{}
		after.folders[name] = inner
		visit := func() error {
			s.folder(filepath.Join(dir, name), cmp.Or(before.folders[name], &snapshot{}), inner)
			return nil
		}
		if !s.workers.TryGo(visit) {
			_ = visit()
		}
	}
	for i, name := range names {
		after.files[i] = disk.StampOf(dir + string(filepath.Separator) + name)
	}
	s.compare(dir, before, after)
}

// compare notes the changes among a folder's own files, and the files of its folders that are gone.
func (s *scanner) compare(dir string, before, after *snapshot) {
	note := func(name string, kind changeKind) {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.changes = append(s.changes, change{filepath.Join(dir, name), kind})
	}
	if !slices.Equal(before.files, after.files) || !slices.Equal(before.names, after.names) {
		for i, name := range after.names {
			switch was, now := before.file(name), after.files[i]; {
			case was == now, !now.Exists():
			case was.Exists():
				note(name, modified)
			default:
				note(name, created)
			}
		}
		for i, name := range before.names {
			if before.files[i].Exists() && !after.file(name).Exists() {
				note(name, deleted)
			}
		}
	}
	for name, folder := range before.folders {
		if after.folders[name] == nil {
			s.compare(filepath.Join(dir, name), folder, &snapshot{})
		}
	}
}

func (s *snapshot) file(name string) disk.Stamp {
	if at, found := slices.BinarySearch(s.names, name); found {
		return s.files[at]
	}
	return disk.Stamp{}
}

func leftOut(folder string) bool {
	return strings.HasPrefix(folder, ".") || folder == "node_modules" || folder == "__pycache__"
}

// list leaves out hidden folders, installed dependencies and caches. Links are among the files too.
func list(dir string) (files, folders, links []string) {
	entries, _ := os.ReadDir(dir)
	if slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "CACHEDIR.TAG" || e.Name() == "pyvenv.cfg" }) {
		return nil, nil, nil
	}
	for _, entry := range entries {
		switch name := entry.Name(); {
		case entry.Type()&fs.ModeSymlink != 0:
			files, links = append(files, name), append(links, name)
		case !entry.IsDir():
			files = append(files, name)
		case !leftOut(name):
			folders = append(folders, name)
		}
	}
	return files, folders, links
}
