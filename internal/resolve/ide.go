package resolve

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/resolve/entry"
)

// editorLock is the file by which an editor announces its server.
type editorLock struct {
	path    string
	port    uint64
	root    document.Node
	written time.Time
	depth   int // the length of the workspace folder that holds the working folder, or 0
}

func readEditorLock(path string) (editorLock, error) {
	lock := editorLock{path: path}
	var err error
	lock.port, err = strconv.ParseUint(strings.TrimSuffix(filepath.Base(path), ".lock"), 10, 16)
	if err != nil || lock.port == 0 {
		return lock, fault.New(fault.BadFile, "invalid_file", "%s is not named PORT.lock", path)
	}
	doc, err := document.Read(path, document.Strict)
	if err != nil {
		return lock, err
	}
	lock.root = doc.Root()
	if pid, _ := lock.root.Get("pid").Float(); pid < 1 || pid >= 1<<31 || !isRunning(int(pid)) {
		return lock, fault.New(fault.Unreachable, "no_ide", "the editor that wrote %s is not running", path)
	}
	if info, err := os.Stat(path); err == nil {
		lock.written = info.ModTime()
	}
	return lock, nil
}

// findEditor returns the server of the running editor whose workspace most closely holds the working folder.
func (g *Gate) findEditor() (*server, error) {
	dir := filepath.Join(g.places.ConfigDir, "ide")
	var files []os.DirEntry
	if g.places.ConfigDir != "" {
		files, _ = os.ReadDir(dir)
	}
	var covering []editorLock
	stale, elsewhere := 0, 0
	for _, file := range files {
		if !strings.HasSuffix(file.Name(), ".lock") {
			continue
		}
		lock, err := readEditorLock(filepath.Join(dir, file.Name()))
		folders, _ := lock.root.Get("workspaceFolders").Strings()
		for _, folder := range folders {
			if resolved, err := filepath.EvalSymlinks(folder); err == nil && filepath.IsAbs(folder) && disk.Contains(resolved, g.places.WorkDir) {
				lock.depth = max(lock.depth, len(resolved))
			}
		}
		switch {
		case err != nil:
			stale++
		case lock.depth == 0:
			elsewhere++
		default:
			covering = append(covering, lock)
		}
	}
	if len(covering) == 0 {
		return nil, fault.New(fault.Unreachable, "no_ide", "no running editor has %s open: %s has %d stale or broken lock files, and %d for other folders",
			g.places.WorkDir, dir, stale, elsewhere).WithHint("open the folder in an editor that has Claude Code's extension")
	}
	// An editor's own terminal names its port.
	if own := slices.IndexFunc(covering, func(l editorLock) bool { return strconv.FormatUint(l.port, 10) == g.env.Get("CLAUDE_CODE_SSE_PORT") }); own >= 0 {
		return covering[own].server(), nil
	}
	return slices.MaxFunc(covering, func(a, b editorLock) int { return cmp.Or(a.depth-b.depth, a.written.Compare(b.written)) }).server(), nil
}

func (l editorLock) server() *server {
	e := entry.Entry{Type: entry.SSEIDE, URL: fmt.Sprintf("http://127.0.0.1:%d/sse", l.port)}
	if l.root.Get("transport").Text() == entry.WS {
		e = entry.Entry{Type: entry.WSIDE, URL: fmt.Sprintf("ws://127.0.0.1:%d", l.port)}
	}
	if token := l.root.Get("authToken").Text(); token != "" {
		e.Headers = map[string]string{"x-claude-code-ide-authorization": token}
	}
	s := literalServer("ide", Dynamic, document.Position{File: l.path}, e)
	s.origin = Origin{Kind: fromIDE, File: l.path, Key: s.name}
	return s
}
