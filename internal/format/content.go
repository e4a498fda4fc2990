package format

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"slices"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// WriteContent writes the bytes of the one resource in a result of resources/read to a file, or for "-" to stdout.
func (p *Printer) WriteContent(result rawjson.Value, path string) error {
	content, err := ContentReader(result)
	if err != nil {
		return err
	}
	return p.writeFile(content, path)
}

func (p *Printer) writeFile(content io.Reader, path string) error {
	copyTo := func(w io.Writer) error { _, err := io.Copy(w, content); return err }
	if path == "-" {
		var uncopied error
		err := p.PrintText(func(w io.Writer) error { uncopied = copyTo(w); return uncopied })
		if fault.HasCode(uncopied, codeBadBlob) {
			return uncopied
		}
		return err
	}
	if info, err := os.Stat(path); err != nil || info.Mode().IsRegular() {
		return disk.WriteFrom(path, content, 0o600)
	}
	// A pipe or a device is written to, not replaced.
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	if err == nil {
		err = cmp.Or(copyTo(file), file.Close())
	}
	if _, ofFile := errors.AsType[*fs.PathError](err); ofFile {
		return fault.New(fault.BadFile, "write_failed", "-O: %w", err).WithHint("name a file that you can write, or - for stdout")
	}
	return err
}

// ContentReader returns the bytes of the one resource in such a result, decoded as they are read.
func ContentReader(result rawjson.Value) (io.Reader, error) {
	contents := slices.Collect(rawjson.Elements(rawjson.Get(result, "contents")))
	if len(contents) != 1 {
		return nil, fault.New(fault.Negative, "not_one_content", "the resource has %d parts, not one", len(contents)).
			WithHint("read it without -O to get each of them")
	}
	switch content := rawjson.Pick(contents[0], "blob", "text"); {
	case content[0].Kind() == '"':
		return blobReader(content[0]), nil
	case content[1].Kind() == '"':
		return textReader(content[1]), nil
	}
	return nil, fault.New(fault.Negative, "no_content", "the resource has neither text nor a blob").WithHint("read it without -O to see what it has")
}

// textReader decodes a JSON string as it is read.
func textReader(quoted rawjson.Value) io.Reader {
	text := unquote(quoted)
	return &pieceReader{next: func() ([]byte, error) {
		if len(text.rest) == 0 {
			return nil, io.EOF
		}
		return text.next(), nil
	}}
}

// pieceReader reads what next makes.
type pieceReader struct {
	next   func() ([]byte, error)
	unread []byte
}

func (r *pieceReader) Read(dst []byte) (n int, err error) {
	for len(r.unread) == 0 && err == nil {
		r.unread, err = r.next()
	}
	n = copy(dst, r.unread)
	r.unread = r.unread[n:]
	return n, err
}
