package skill

import (
	"bytes"
	"cmp"
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// Save writes the skill's files into dir, once all of them have been read and checked. The folder must
// hold nothing else, so that a skill can neither replace a file nor slip one in among the user's.
func (s *Skill) Save(ctx context.Context, dir string) error {
	if err := s.fetchAll(ctx); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return cannotSave(err)
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return cannotSave(err)
	}
	defer root.Close()
	absent, err := s.absentFrom(root)
	if err != nil {
		return err
	}
	slices.Reverse(absent) // SKILL.md comes last, so that what a kill leaves is no skill
	for i, f := range absent {
		if err := create(root, f); err != nil {
			for _, written := range absent[:i] {
				_ = root.Remove(written.path)
			}
			return cannotSave(err)
		}
	}
	dir, _ = filepath.Abs(dir)
	s.savedTo = rawjson.Quote(dir)
	return nil
}

func (s *Skill) fetchAll(ctx context.Context) error {
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	if s.dynamic && s.Listable() {
		// Each file's limit is what those before it have left.
		group.SetLimit(1)
		if err := s.discover(ctx); err != nil {
			return err
		}
	}
	for i := range s.files[1:] {
		group.Go(func() error { return s.fetch(groupCtx, &s.files[i+1]) })
	}
	return group.Wait()
}

// absentFrom returns the files that an earlier save hasn't put there already.
func (s *Skill) absentFrom(root *os.Root) ([]file, error) {
	absent := slices.Clone(s.files)
	err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return cannotSave(err)
		}
		if entry.IsDir() {
			return nil
		}
		if at := slices.IndexFunc(absent, func(f file) bool { return f.path == name }); at >= 0 && entry.Type().IsRegular() {
			if content, err := root.ReadFile(name); err == nil && bytes.Equal(content, absent[at].content) {
				absent = slices.Delete(absent, at, at+1)
				return nil
			}
		}
		return fault.New(fault.Usage, "folder_in_use", "--save: %s already holds %s, which is not from this skill as it is now", root.Name(), name).
			WithHint("name a new or empty folder")
	})
	return absent, err
}

// create never makes a file executable.
func create(root *os.Root, f file) error {
	if err := root.MkdirAll(path.Dir(f.path), 0o755); err != nil {
		return err
	}
	out, err := root.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = out.Write(f.content)
	if err = cmp.Or(err, out.Close()); err != nil {
		_ = root.Remove(f.path)
	}
	return err
}

func cannotSave(err error) error {
	return fault.New(fault.BadFile, "write_failed", "--save: %w", err).WithHint("check the folder's permissions and free space")
}
