package skill

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/format"
)

// The limits are four times what the extension asks a host to support.
const (
	maxFiles     = 2048
	maxTotalSize = 64 << 20
)

const maxPath = 1024

type file struct {
	uri     string
	path    string // below the skill's folder, with slashes
	digest  string // empty in a dynamic skill
	size    int
	content []byte
}

// readManifest checks the entry, before any file is read.
func (s *Skill) readManifest() error {
	uri, manifest := rawjson.GetString(s.entry, "uri"), rawjson.Get(s.entry, "resources")
	s.root, s.dynamic = strings.TrimSuffix(uri, mainFile), rawjson.String(manifest) == "dynamic"
	switch name := rawjson.GetString(s.entry, "frontmatter", "name"); {
	case name == "" || !strings.HasSuffix(uri, "/"+name+"/"+mainFile) && !strings.HasSuffix(uri, "/"+url.PathEscape(name)+"/"+mainFile):
		return s.invalid("its URI doesn't end with its name, %q, and /%s", name, mainFile)
	case s.dynamic:
		return s.add(file{uri: uri})
	}
	for listed := range rawjson.Elements(manifest) {
		f := file{uri: rawjson.GetString(listed, "uri"), digest: strings.ToLower(rawjson.GetString(listed, "digest"))}
		size, err := strconv.ParseUint(string(rawjson.Get(listed, "size")), 10, 31)
		f.size = int(size)
		if err != nil || !strings.HasPrefix(f.digest, "sha256:") {
			return s.invalid("%q has no valid size and sha256 digest", f.uri)
		}
		if err := s.add(f); err != nil {
			return err
		}
	}
	at := slices.IndexFunc(s.files, func(f file) bool { return f.uri == uri })
	if at < 0 {
		return s.invalid("its manifest doesn't list %s", mainFile)
	}
	s.files[0], s.files[at] = s.files[at], s.files[0]
	return nil
}

func (s *Skill) add(f file) error {
	var ok bool
	switch f.path, ok = s.pathOf(f.uri); {
	case !ok:
		return s.invalid("%q is not a file inside its folder", f.uri)
	case len(s.files) == maxFiles:
		return s.invalid("it has more than %d files", maxFiles)
	case f.size > maxTotalSize-s.size:
		return s.invalid("it is larger than %d MiB", maxTotalSize>>20)
	case len(f.path) > maxPath:
		return s.invalid("it has a path of more than %d bytes", maxPath)
	}
	// Some file systems tell no case apart.
	folded := strings.ToLower(strings.ToUpper(f.path))
	for name := folded; name != "."; name = path.Dir(name) {
		switch isFile, known := s.taken[name]; {
		case isFile && name == folded:
			return s.invalid("it lists %q twice", f.path)
		case isFile, known && name == folded:
			return s.invalid("with %q, it lists a name both as a file and as a folder", f.path)
		}
		s.taken[name] = name == folded
	}
	s.files, s.size = append(s.files, f), s.size+f.size
	return nil
}

// pathOf returns a path that stays inside the folder on every system. It refuses .git too, whose
// settings would run commands as soon as git looked at the folder.
func (s *Skill) pathOf(uri string) (path string, ok bool) {
	escaped, inside := strings.CutPrefix(uri, s.root)
	path, err := url.PathUnescape(escaped)
	unsafeRune := func(r rune) bool { return r == '\\' || r == ':' || unicode.IsControl(r) }
	isGit := func(name string) bool { return strings.EqualFold(strings.TrimRight(name, ". "), ".git") }
	return path, inside && err == nil && path != "." && fs.ValidPath(path) &&
		!strings.ContainsFunc(path, unsafeRune) && !slices.ContainsFunc(strings.Split(path, "/"), isGit)
}

// fetch reads a file, and checks it against the manifest.
func (s *Skill) fetch(ctx context.Context, f *file) error {
	result, err := s.server.Do(ctx, about("resources/read", f.uri))
	if err != nil {
		return err
	}
	limit := f.size
	if s.dynamic {
		limit = maxTotalSize - s.size
	}
	content, err := format.ContentReader(result)
	if err == nil {
		f.content, err = io.ReadAll(io.LimitReader(content, int64(limit)+1))
	}
	switch {
	case err != nil:
		return s.invalid("%s: %v", f.path, err)
	case s.dynamic && len(f.content) > limit:
		return s.invalid("it is larger than %d MiB", maxTotalSize>>20)
	case s.dynamic:
		s.size += len(f.content)
	case len(f.content) != f.size:
		return s.mismatch("%s is not of the %d bytes that the manifest says", f.path, f.size)
	case fmt.Sprintf("sha256:%x", sha256.Sum256(f.content)) != f.digest:
		return s.mismatch("%s doesn't have the digest that the manifest says", f.path)
	}
	return nil
}

// Listable reports whether the skill's other files can be found.
func (s *Skill) Listable() bool { return !s.dynamic || s.folders }

// discover finds the files of a dynamic skill by reading its folders.
func (s *Skill) discover(ctx context.Context) error {
	folders := []string{strings.TrimSuffix(s.root, "/")}
	for i := 0; i < len(folders); i++ {
		children, err := s.server.ListFolder(ctx, folders[i])
		if err != nil {
			return err
		}
		for _, child := range children {
			uri := strings.TrimSuffix(rawjson.GetString(child, "uri"), "/")
			if _, inside := s.pathOf(uri); inside && rawjson.GetString(child, "mimeType") == "inode/directory" {
				folders = append(folders, uri)
				if len(folders) > maxFiles {
					return s.invalid("it has more than %d folders", maxFiles)
				}
			} else if uri != s.files[0].uri {
				if err := s.add(file{uri: uri}); err != nil {
					return err
				}
			}
		}
	}
	return nil
}
