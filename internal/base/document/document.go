// Package document reads a configuration file once and gives its values in order, with their positions. It also edits
// one key of a JSON file and keeps every other byte.
package document

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync"
	"syscall"

	"mcpbus/internal/base/bulk"
	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
)

// MaxSize is the size of the largest file that is read. Nesting is limited to 10,000 levels.
const MaxSize = 256 << 20

// maxWidth is how many members an object may have, and how many elements an array.
const maxWidth = 1_000_000

// Syntax is a dialect of JSON.
type Syntax int

// The dialects. Both tolerate a UTF-8 byte-order mark and repeated keys.
const (
	Strict   Syntax = iota // what Claude Code reads
	Comments               // also comments and trailing commas
)

const byteOrderMark = "\xef\xbb\xbf"

// Document is a parsed file. It is safe for concurrent use, and a nil Document is an empty one.
type Document struct {
	Path   string
	Source []byte // the file's bytes, which Node.Offset indexes unless the document was Converted
	BOM    bool

	json    []byte
	root    Node
	indexes sync.Map // the keyOffsets of large objects that have been asked for, by offset

	converted bool
	marks     []Mark // if converted
	countedMu sync.Mutex
	counted   map[int]Mark // otherwise: the starts of the blocks that positions have been asked in
}

// Read reads and parses a regular file. A missing one gives an error for which IsMissing holds.
func Read(path string, syntax Syntax) (*Document, error) {
	source, err := ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, source, syntax)
}

// ReadFile returns the bytes of a regular file. It refuses a pipe or a device, which could block for ever.
func ReadFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, unreadable(path, err)
	case info.IsDir():
		return nil, aboutFile(path, "unreadable_file", "is a folder, not a file").WithHint("put a file there, or name one")
	case !info.Mode().IsRegular():
		return nil, aboutFile(path, "unreadable_file", "is not a regular file").WithHint("put a file there, or name one")
	}
	return ReadNamed(path)
}

// ReadNamed is ReadFile for a path that the user gave, which may be a pipe.
func ReadNamed(path string) ([]byte, error) {
	file, err := disk.Open(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, unreadable(path, err)
	}
	return readAll(path, file, info.Size())
}

// ReadAll returns all of a stream, which errors call name.
func ReadAll(name string, stream io.Reader) ([]byte, error) { return readAll(name, stream, 0) }

func readAll(name string, stream io.Reader, size int64) ([]byte, error) {
	var content []byte
	var err error
	switch {
	case size == 0: // as it is for a pipe or a device
		content, err = bulk.ReadAll(stream, MaxSize)
	case size <= MaxSize:
		buffer := bytes.NewBuffer(bulk.Make(int(size) + bytes.MinRead))
		_, err = buffer.ReadFrom(io.LimitReader(stream, MaxSize+1))
		content = buffer.Bytes()
	}
	if max(size, int64(len(content))) > MaxSize || errors.Is(err, bulk.ErrTooLarge) {
		return nil, aboutFile(name, "file_too_large", fmt.Sprintf("is larger than mcpbus's limit of %d MiB", MaxSize>>20)).
			WithHint("check that it is a configuration file")
	}
	if err != nil {
		return nil, unreadable(name, err)
	}
	return content, nil
}

func aboutFile(path, code, statement string) *fault.Error {
	return &fault.Error{Kind: fault.BadFile, Code: code, File: path, Form: fault.AboutFile, Message: statement}
}

func unreadable(path string, err error) error {
	return fault.New(fault.BadFile, "unreadable_file", "cannot read %s: %w", path, fault.WithoutPath(err)).WithHint("check the path and its permissions")
}

// IsMissing reports whether err says that there is no such file.
func IsMissing(err error) bool {
	return errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR)
}

// Parse checks source, which it keeps. Nothing but white space gives a document with no root.
// The error is a fault whose cause is a *SyntaxError.
func Parse(path string, source []byte, syntax Syntax) (*Document, error) {
	d := &Document{Path: path, Source: source, json: source, BOM: bytes.HasPrefix(source, []byte(byteOrderMark))}
	if syntax == Comments {
		d.json = withoutComments(source)
	}
	if err := d.scan(); err != nil {
		return nil, err
	}
	return d, nil
}

// Mark says where in its source the text at an offset of converted JSON came from.
type Mark struct{ Offset, Line, Column int }

// Converted returns the document of a file in another language, given as JSON. Marks ascend by offset;
// a value has the position of the last mark that is not after it.
func Converted(path string, source, json []byte, marks []Mark) (*Document, error) {
	d := &Document{Path: path, Source: source, json: json, converted: true, marks: append([]Mark{{Line: 1, Column: 1}}, marks...)}
	if err := d.scan(); err != nil {
		return nil, err
	}
	return d, nil
}

// Root returns the file's value, which does not exist if the file is empty.
func (d *Document) Root() Node {
	if d == nil {
		return Node{}
	}
	return d.root
}
