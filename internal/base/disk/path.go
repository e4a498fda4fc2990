package disk

import (
	"iter"
	"net/url"
	"os"
	"path/filepath"
	"strings"
)

// Exists reports whether a path leads to something. A link that dangles doesn't.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// NameExists reports whether a name is in use, if only by a link that dangles.
func NameExists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// IsDir reports whether a path leads to a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// IsRegular reports whether a path leads to a plain file, which can be read twice and never blocks.
func IsRegular(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Resolve returns a clean path that starts at dir, unless it is absolute.
func Resolve(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// Contains reports whether path is dir or lies in it. It follows no link.
func Contains(dir, path string) bool {
	relative, err := filepath.Rel(dir, path)
	return err == nil && filepath.IsLocal(relative)
}

// Ancestors yields dir and each folder above it, the root included.
func Ancestors(dir string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for yield(dir) && filepath.Dir(dir) != dir {
			dir = filepath.Dir(dir)
		}
	}
}

// FileURI returns the file URI of an absolute path.
func FileURI(path string) string {
	path = filepath.ToSlash(path)
	if host, rest, shared := strings.Cut(strings.TrimPrefix(path, "//"), "/"); shared && strings.HasPrefix(path, "//") {
		return (&url.URL{Scheme: "file", Host: host, Path: "/" + rest}).String()
	}
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(path, "/")}).String()
}
