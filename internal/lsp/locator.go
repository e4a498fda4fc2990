package lsp

import (
	"path/filepath"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
)

// locator turns the server's locations into places, reading each file once.
type locator struct {
	session *Session
	paths   map[string]string // by URI
	texts   map[string]*text  // by path; nil for what can't be read
}

func (s *Session) newLocator() *locator {
	return &locator{s, map[string]string{}, map[string]*text{}}
}

func (l *locator) place(at location) Place {
	path, seen := l.paths[at.URI]
	if !seen {
		path = pathOf(at.URI)
		l.paths[at.URI] = path
	}
	t := l.text(path)
	if at.Range.Start.Line == 0 && t != nil && t.marked && l.session.open[path] == nil {
		l.session.doubtful[path] = true
	}
	return Place{path, t.span(at.Range, l.session.encoding)}
}

// gone reports whether a file of the workspace has been removed. clangd keeps those in its index, also between runs.
func (l *locator) gone(path string) bool {
	return l.text(path) == nil && disk.Contains(l.session.spec.Root, path) && !disk.Exists(path)
}

func (l *locator) text(path string) *text {
	t, seen := l.texts[path]
	if seen {
		return t
	}
	if f := l.session.open[path]; f != nil {
		t = f.text
	} else if filepath.IsAbs(path) {
		if content, err := document.ReadFile(path); err == nil {
			t = newText(path, content)
		}
	}
	l.texts[path] = t
	return t
}
