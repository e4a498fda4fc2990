package bundle

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Limits on an archive. All are judged from its directory, before anything is written.
const (
	MaxFileSize     = 1 << 30
	maxUnpackedSize = 2 << 30
	maxEntries      = 100_000
	maxNameLength   = 1024
	maxManifestSize = 4 << 20
	// An archive may swell by maxSwelling times, or to smallUnpackedSize if that is more.
	maxSwelling       = 200
	smallUnpackedSize = 64 << 20
)

const manifestName = "manifest.json"

// archive is a zip whose every entry is known to stay inside the folder it is unpacked to.
type archive struct {
	folders []string // parents before their children
	files   []member
	links   []link
}

type member struct {
	name string
	*zip.File
}

type link struct{ name, target string }

// survey reads the directory of a zip and refuses it if unpacking would be unsafe. It takes the whole
// file, since the end-of-zip record of a signed bundle may count the signature as its comment.
func survey(file io.ReaderAt, size int64) (*archive, error) {
	if size > MaxFileSize {
		return nil, fmt.Errorf("it is larger than the limit of %d MiB", MaxFileSize>>20)
	}
	reader, err := zip.NewReader(file, size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("it is not a complete zip archive (%w)", err)
	}
	if err := checkSize(reader.File, uint64(size)); err != nil {
		return nil, err
	}
	a := &archive{}
	isFolder := map[string]bool{".": true}
	for _, f := range reader.File {
		if err := a.add(f, isFolder); err != nil {
			return nil, fmt.Errorf("entry %.200q %w", f.Name, err)
		}
	}
	slices.Sort(a.folders)
	return a, nil
}

func checkSize(files []*zip.File, packed uint64) error {
	if len(files) > maxEntries {
		return fmt.Errorf("it has %d entries, past the limit of %d", len(files), maxEntries)
	}
	var total uint64
	for _, f := range files {
		total += min(f.UncompressedSize64, maxUnpackedSize+1)
		if total > maxUnpackedSize {
			return fmt.Errorf("it unpacks to more than the limit of %d MiB", maxUnpackedSize>>20)
		}
	}
	if total > max(packed*maxSwelling, smallUnpackedSize) {
		return fmt.Errorf("it unpacks to %d MiB, past the limit of %d times its size", total>>20, maxSwelling)
	}
	return nil
}

// add files one entry. isFolder holds every name seen so far, parents included.
func (a *archive) add(f *zip.File, isFolder map[string]bool) error {
	if len(f.Name) > maxNameLength {
		return fmt.Errorf("has a name past the limit of %d bytes", maxNameLength)
	}
	written := slashed(f.Name)
	name := path.Clean(written)
	if !staysInside(name) {
		return errors.New("leaves the bundle's folder")
	}
	mode := f.Mode()
	if mode.IsDir() || strings.HasSuffix(written, "/") {
		return a.addFolder(name, isFolder)
	}
	if _, seen := isFolder[name]; seen {
		return errors.New("has the name of an earlier entry")
	}
	if err := a.addFolder(path.Dir(name), isFolder); err != nil {
		return err
	}
	isFolder[name] = false
	switch {
	case mode.IsRegular():
		a.files = append(a.files, member{name, f})
	case mode&fs.ModeSymlink != 0:
		target, err := readMember(f, maxNameLength)
		if err != nil {
			return err
		}
		l := link{name, slashed(string(target))}
		if !l.staysInside() {
			return fmt.Errorf("is a link to %.200q, which is not plainly inside the bundle", target)
		}
		a.links = append(a.links, l)
	default:
		return errors.New("is a device, pipe or socket")
	}
	return nil
}

func (a *archive) addFolder(name string, isFolder map[string]bool) error {
	for ; ; name = path.Dir(name) {
		folder, seen := isFolder[name]
		switch {
		case folder:
			return nil
		case seen:
			return fmt.Errorf("lies under %q, which is a file or a link", name)
		case len(a.folders) == maxEntries:
			return fmt.Errorf("takes the bundle past the limit of %d folders", maxEntries)
		}
		isFolder[name] = true
		a.folders = append(a.folders, name)
	}
}

// slashed reads the backslashes that some Windows archivers write as separators.
func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// staysInside judges a clean name alike on every system, so a drive letter is refused on Unix too.
func staysInside(name string) bool {
	hasDrive := len(name) >= 2 && name[1] == ':'
	return !hasDrive && !strings.ContainsRune(name, 0) && filepath.IsLocal(filepath.FromSlash(name))
}

// staysInside allows ".." only at the start of the target, where it climbs real folders. After a
// name it could climb out of wherever another link has led.
func (l link) staysInside() bool {
	descended := false
	for part := range strings.SplitSeq(l.target, "/") {
		if part == ".." && descended {
			return false
		}
		descended = descended || part != ".." && part != "."
	}
	return l.target != "" && !path.IsAbs(l.target) && !strings.Contains(l.target, ":") &&
		staysInside(path.Join(path.Dir(l.name), l.target))
}

func (a *archive) manifest() ([]byte, error) {
	nested := ""
	for _, m := range a.files {
		if m.name == manifestName {
			text, err := readMember(m.File, maxManifestSize)
			if err != nil {
				return nil, fmt.Errorf("%s %w", manifestName, err)
			}
			return text, nil
		}
		if path.Base(m.name) == manifestName && strings.Count(m.name, "/") == 1 {
			nested = m.name
		}
	}
	if nested != "" {
		return nil, fmt.Errorf("it has %q but no %s at its root: the folder was zipped, not its contents", nested, manifestName)
	}
	return nil, fmt.Errorf("it has no %s at its root", manifestName)
}

// readMember relies on package zip to fail when the data outgrows its declared size.
func readMember(f *zip.File, limit uint64) ([]byte, error) {
	if f.UncompressedSize64 > limit {
		return nil, fmt.Errorf("is past the limit of %d bytes", limit)
	}
	var content []byte
	reader, err := f.Open()
	if err == nil {
		defer reader.Close()
		content, err = io.ReadAll(reader)
	}
	if err != nil {
		return nil, fmt.Errorf("is damaged (%w)", err)
	}
	return content, nil
}
