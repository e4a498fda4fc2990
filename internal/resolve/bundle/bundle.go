// Package bundle reads MCP bundles (.mcpb, earlier .dxt): zip archives with a manifest that says how
// to start the one stdio server inside. It unpacks them into a cache, and starts and dials nothing.
package bundle

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
)

// Bundle is an archive whose entries and manifest are sound.
type Bundle struct {
	Path      string
	Dir       string // where it is unpacked, named for its content; "" if it was only inspected, or is damaged
	Manifest  *Manifest
	Signature Signature
}

// IsBundle reports whether a path, or the path of a URL, has a bundle's suffix.
func IsBundle(path string) bool {
	return strings.HasSuffix(path, ".mcpb") || strings.HasSuffix(path, ".dxt")
}

// Open reads the bundle at an absolute path, and unpacks it into the cache unless it is there already.
// Given no cache it writes nothing. A bundle that is refused, or whose signature is Invalid, leaves nothing behind.
func Open(path string, cache disk.Dir) (*Bundle, error) { return open(path, path, cache) }

// Check returns why the bundle in a temporary file could not be run, if so. Errors call it name.
func Check(path, name string) error {
	b, err := open(path, name, "")
	if err != nil {
		return err
	}
	return cmp.Or(b.checkSignature(path), b.Damage())
}

// Damage returns the error for a bundle that is known to have changed since it was signed.
func (b *Bundle) Damage() error {
	if b.Signature != Invalid {
		return nil
	}
	return BadSignature(fault.BadFile, fault.CodeBadBundle, b.Path)
}

// BadSignature returns the error for the bundle at a path, whose signature is Invalid.
func BadSignature(kind fault.Kind, code, path string) error {
	return fault.New(kind, code, "the signature of %s is not of its content", path).WithHint("get a new copy from its author")
}

func open(path, name string, cache disk.Dir) (*Bundle, error) {
	// Stat comes first because opening a named pipe would block.
	info, err := os.Stat(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	if !info.Mode().IsRegular() {
		return nil, unreadable(path, errors.New("it is not a regular file"))
	}
	memo := newMemo(cache, path) // before the file is opened, so that it is never of a later one
	file, err := os.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	b := &Bundle{Path: name, Signature: signatureOf(file, info.Size())}
	if cache == "" {
		_, err = b.inspect(file, info.Size())
	} else {
		err = b.unpack(file, info.Size(), cache, memo)
	}
	if _, explained := errors.AsType[*fault.Error](err); err != nil && !explained {
		err = fault.New(fault.BadFile, fault.CodeBadBundle, "cannot use the bundle %s: %w", name, err).
			WithHint("get a new copy from its author, or pack it again with 'mcpb pack'")
	}
	if err != nil {
		return nil, err
	}
	return b, nil
}

func (b *Bundle) inspect(file *os.File, size int64) (*archive, error) {
	a, err := survey(file, size)
	if err != nil {
		return nil, err
	}
	text, err := a.manifest()
	if err != nil {
		return nil, err
	}
	b.Manifest, err = ParseManifest(filepath.Join(b.Path, manifestName), text)
	return a, err
}

// checkSignature finds out whether the signature of the bundle at a path is Invalid. That takes all of it in memory.
func (b *Bundle) checkSignature(path string) error {
	if b.Signature == Unsigned {
		return nil
	}
	whole, err := os.ReadFile(path)
	if err == nil && fittingSignature(whole) == nil {
		b.Signature = Invalid
	}
	return err
}

func (b *Bundle) unpack(file *os.File, size int64, cache disk.Dir, memo memo) error {
	if digest, ok := memo.recall(); ok && b.reuse(filepath.Join(string(cache), layout, digest)) {
		return nil
	}
	a, err := b.inspect(file, size)
	if err == nil {
		err = b.checkSignature(file.Name())
	}
	if err != nil || b.Signature == Invalid {
		return err
	}
	digest, err := digestOfFile(file, size)
	if err != nil {
		return err
	}
	b.Dir = filepath.Join(string(cache), layout, digest)
	if err := a.unpackOnce(b.Dir); err != nil {
		return err
	}
	memo.remember(digest)
	return nil
}

func (b *Bundle) reuse(dir string) bool {
	if !hold(dir) {
		return false
	}
	text, err := os.ReadFile(filepath.Join(dir, manifestName))
	if err == nil {
		b.Dir = dir
		b.Manifest, err = ParseManifest(filepath.Join(b.Path, manifestName), text)
	}
	return err == nil
}

func unreadable(path string, err error) error {
	return fault.New(fault.BadFile, "unreadable_file", "cannot read the bundle %s: %w", path, fault.WithoutPath(err)).
		WithHint("check the path and its permissions")
}
