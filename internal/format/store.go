package format

import (
	"bytes"
	"cmp"
	"io"
	"os"
	"strconv"
	"strings"
	"time"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/rawjson"
)

// maxAge is how long a saved file is kept. Older ones are removed when another is saved.
const maxAge = 7 * 24 * time.Hour

// Store saves content that is too large or not fit to print, in files that only the user can read.
type Store struct {
	Cache disk.Dir
	// Warn is told when something could not be saved, and is therefore printed.
	Warn func(format string, args ...any)

	userDir string // used in place of the cache
}

func (s Store) warn(format string, args ...any) {
	if s.Warn != nil {
		s.Warn(format, args...)
	}
}

// create opens a new file. No part of its name comes from a server.
func (s Store) create(prefix, extension string) (*os.File, error) {
	if s.userDir != "" {
		return os.CreateTemp(s.userDir, prefix+"-*"+extension)
	}
	dir, err := s.Cache.Path("results")
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	disk.RemoveOld(dir, maxAge)
	return os.CreateTemp(dir, prefix+"-*"+extension)
}

// finish closes a file, and removes it if that or the writing failed.
func finish(file *os.File, err error) error {
	if err = cmp.Or(err, file.Close()); err != nil {
		_ = os.Remove(file.Name())
	}
	return err
}

func (s Store) saveBlob(encoded rawjson.Value, mimeType string) (path string, size int64, err error) {
	typeInURL, _, _ := cutDataURL(encoded)
	file, err := s.create("blob", extensionOf(cmp.Or(mimeType, typeInURL)))
	if err != nil {
		return "", 0, err
	}
	size, err = io.Copy(file, blobReader(encoded))
	return file.Name(), size, finish(file, err)
}

// SaveBlobs returns the result of resources/read with each blob in a file, and blobSavedTo and size
// in its place. A blob that cannot be saved stays as it is.
func (s Store) SaveBlobs(result rawjson.Value) rawjson.Value {
	var contents []rawjson.Value
	changed := false
	for content := range rawjson.Elements(rawjson.Get(result, "contents")) {
		saved, err := s.saveMember(content, "blob")
		if err != nil {
			s.warn("cannot save a blob, so it is printed: %v", err)
		}
		changed = changed || !bytes.Equal(saved, content)
		contents = append(contents, saved)
	}
	if !changed {
		return result
	}
	return rebuilt(result, rawjson.Field{Name: "contents", Value: rawjson.Array(contents)})
}

// saveMember returns an object with blobSavedTo and size in place of a member that is base64. After an error, it still has the member.
func (s Store) saveMember(object rawjson.Value, name string) (rawjson.Value, error) {
	object = s.withoutSavedTo(object)
	members := rawjson.Pick(object, name, "mimeType")
	if members[0].Kind() != '"' {
		return object, nil
	}
	path, size, err := s.saveBlob(members[0], rawjson.String(members[1]))
	if err != nil {
		return object, err
	}
	return rebuilt(object, rawjson.Field{Name: name},
		rawjson.Field{Name: "blobSavedTo", Value: rawjson.Quote(path)},
		rawjson.Field{Name: "size", Value: strconv.AppendInt(nil, size, 10)}), nil
}

// withoutSavedTo leaves out a server's own blobSavedTo, since scripts act on that path.
func (s Store) withoutSavedTo(object rawjson.Value) rawjson.Value {
	if rawjson.Get(object, "blobSavedTo") == nil {
		return object
	}
	s.warn("the server's own blobSavedTo is left out")
	return rebuilt(object, rawjson.Field{Name: "blobSavedTo"})
}

func (s Store) saveJSON(prefix string, value rawjson.Value) (path string, err error) {
	file, err := s.create(prefix, ".json")
	if err != nil {
		return "", err
	}
	_, err = file.Write(asUTF8(value))
	return file.Name(), finish(file, err)
}

// rebuilt is rawjson.With for an object that shrinks, where room for all of the old one would be wasted.
func rebuilt(object rawjson.Value, fields ...rawjson.Field) rawjson.Value {
	return rawjson.AppendWith(nil, object, fields...)
}

// extensionOf knows only types that are safe to open.
func extensionOf(mimeType string) string {
	mimeType, _, _ = strings.Cut(strings.ToLower(mimeType), ";")
	_, subtype, _ := strings.Cut(strings.TrimSpace(mimeType), "/")
	switch subtype = strings.TrimPrefix(subtype, "x-"); subtype {
	case "png", "gif", "webp", "avif", "bmp", "tiff", "wav", "ogg", "flac", "mp3", "mp4", "webm", "pdf", "json", "csv", "zip", "tar":
		return "." + subtype
	case "jpeg":
		return ".jpg"
	case "mpeg":
		return ".mp3"
	case "gzip":
		return ".gz"
	case "plain":
		return ".txt"
	case "markdown":
		return ".md"
	}
	return ".bin"
}
