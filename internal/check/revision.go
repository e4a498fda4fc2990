package check

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"mcpbus/internal/base/fault"
)

// revision reads a commit's files from one git process, which runs no filter and no hook.
type revision struct {
	name, repository string
	git              *exec.Cmd
	requests         io.WriteCloser
	answers          *bufio.Reader
	stop             context.CancelFunc
	stderr           strings.Builder
}

// object is a file, link or folder of a revision.
type object struct {
	id, mode string
	path     string // from the top of the repository
}

func (o object) isFolder() bool { return o.mode == "40000" }
func (o object) isLink() bool   { return o.mode == "120000" }
func (o object) isFile() bool   { return strings.HasPrefix(o.mode, "100") }

// openRevision starts git and doesn't wait for it, so that it gets ready while the working tree is judged.
func openRevision(ctx context.Context, repository, name string) (*revision, error) {
	v := &revision{name: name, repository: repository}
	if strings.ContainsAny(name, "\r\n") {
		return nil, v.missing()
	}
	ctx, v.stop = context.WithCancel(ctx)
	v.git = exec.CommandContext(ctx, "git", "--no-replace-objects", "cat-file", "--batch")
	v.git.Dir, v.git.Stderr = repository, &v.stderr
	v.git.Env = append(v.git.Environ(), "GIT_NO_LAZY_FETCH=1")
	requests, inErr := v.git.StdinPipe()
	answers, outErr := v.git.StdoutPipe()
	if err := cmp.Or(inErr, outErr, v.git.Start()); err != nil {
		v.stop()
		return nil, v.failed(err)
	}
	v.requests, v.answers = requests, bufio.NewReader(answers)
	return v, nil
}

func (v *revision) close() {
	v.stop()
	_ = v.git.Wait()
}

func (v *revision) missing() error {
	return fault.New(fault.BadFile, "missing_revision", "--base: the repository at %s has no commit %q, or not all of it", v.repository, v.name).
		WithHint("fetch it first, as with 'git fetch --depth=1 origin BRANCH', and pass FETCH_HEAD")
}

func (v *revision) failed(err error) error {
	return fault.New(fault.BadFile, "git_failed", "--base: cannot read %s in %s: %s", v.name, v.repository, cmp.Or(strings.TrimSpace(v.stderr.String()), err.Error())).
		WithHint("check a git repository with git on PATH, or leave out --base")
}

// read hands over the content of each object. It asks for all at once, to spare a round trip for each.
func (v *revision) read(objects []object, use func(o object, content io.Reader) error) error {
	var ids bytes.Buffer
	for _, o := range objects {
		ids.WriteString(o.id + "\n")
	}
	go func() { _, _ = ids.WriteTo(v.requests) }() // if git has ended, so have its answers
	for _, o := range objects {
		header, err := v.answers.ReadString('\n')
		if err != nil {
			v.close()
			return v.failed(err)
		}
		var kind string
		var size int64
		if _, err := fmt.Sscan(header, &o.id, &kind, &size); err != nil || kind != "tree" && kind != "blob" {
			return v.missing()
		}
		content := &io.LimitedReader{R: v.answers, N: size}
		err = use(o, content)
		if err == nil {
			_, err = io.CopyN(io.Discard, v.answers, content.N+1)
		}
		if err != nil {
			v.close()
			return v.failed(err)
		}
	}
	return nil
}

// list returns the wanted files and links, and looks only into the wanted folders.
func (v *revision) list(wanted func(object) bool) (files []object, err error) {
	for folders := []object{{id: v.name + "^{commit}^{tree}"}}; len(folders) > 0 && err == nil; {
		level := folders
		folders = nil
		err = v.read(level, func(folder object, content io.Reader) error {
			children, err := parseTree(folder, content)
			for _, o := range children {
				switch {
				case !wanted(o):
				case o.isFolder():
					folders = append(folders, o)
				case o.isFile(), o.isLink():
					files = append(files, o)
				}
			}
			return err
		})
	}
	return files, err
}

// parseTree reads git's listing of a folder: for each child a mode, a space, a name, a zero byte and a binary id.
func parseTree(folder object, content io.Reader) (children []object, err error) {
	listing, err := io.ReadAll(content)
	for idSize := len(folder.id) / 2; len(listing) > 0 && err == nil; {
		head, rest, _ := bytes.Cut(listing, []byte{0})
		mode, name, _ := strings.Cut(string(head), " ")
		if len(rest) < idSize {
			return nil, errors.New("a folder's listing is cut short")
		}
		children = append(children, object{hex.EncodeToString(rest[:idSize]), mode, filepath.Join(folder.path, name)})
		listing = rest[idSize:]
	}
	return children, err
}

// copyTo writes files and links under a folder, and nowhere else whatever their names are.
func (v *revision) copyTo(folder string, files []object) error {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return v.failed(err)
	}
	defer root.Close()
	return v.read(files, func(o object, content io.Reader) error {
		if err := root.MkdirAll(filepath.Dir(o.path), 0o700); err != nil {
			return err
		}
		if o.isLink() {
			target, err := io.ReadAll(content)
			_ = root.Symlink(string(target), o.path) // where links can't be made, what lies behind one counts as new
			return err
		}
		file, err := root.Create(o.path)
		if err != nil {
			return err
		}
		_, err = io.Copy(file, content)
		return errors.Join(err, file.Close())
	})
}
