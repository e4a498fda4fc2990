package format

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// payloadOf returns the object of a content block that has its text or its bytes, and the name of the member for bytes.
func payloadOf(block rawjson.Value) (holder rawjson.Value, member string) {
	if resource := rawjson.Get(block, "resource"); resource.Kind() == '{' {
		return resource, "blob"
	}
	return block, "data"
}

// WriteToolContent writes a tool result's one image, audio or blob, or else its text, as WriteContent does.
// A result with neither gives its structuredContent.
func (p *Printer) WriteToolContent(result rawjson.Value, path string) error {
	var binaries, texts []rawjson.Value
	blocks := slices.Collect(rawjson.Elements(rawjson.Get(result, "content")))
	for _, block := range blocks {
		holder, member := payloadOf(block)
		if content := rawjson.Pick(holder, member, "text"); content[0].Kind() == '"' {
			binaries = append(binaries, content[0])
		} else if content[1].Kind() == '"' {
			texts = append(texts, content[1])
		}
	}
	var content io.Reader
	switch data := structuredContent(result); {
	case len(binaries) > 1:
		return p.options.Store.rescue(result, fault.New(fault.Negative, "not_one_content", "the result has %d images, audio clips or blobs, not one", len(binaries)).
			WithHint("--save DIR saves each of them"))
	case len(binaries) == 1 && len(binaries[0]) > len(`""`):
		content = blobReader(binaries[0])
	case isBinaryName(path):
		return p.options.Store.rescue(result, fault.New(fault.Negative, "no_content", "the result has no image, audio or blob for %s", path).
			WithHint("to keep its text, name a text file"))
	case len(binaries) == 1:
		content = bytes.NewReader(nil)
	case len(texts) == 1:
		content = textReader(texts[0])
	case len(texts) > 1:
		var lines bytes.Buffer
		for _, text := range texts {
			_ = WriteText(&lines, text, true) // a Buffer takes every write
		}
		content = &lines
	case data != nil:
		content = bytes.NewReader(append(compacted(data), '\n'))
	default:
		return p.options.Store.rescue(result, fault.New(fault.Negative, "no_content", "the result has neither text nor an image, audio or a blob"))
	}
	if data := structuredContent(result); len(binaries) == 0 && len(texts) > 0 && (len(texts) < len(blocks) || data != nil && len(beyond(data, blocks)) == len(blocks)) {
		p.options.Store.warn("-O writes the result's text, and leaves out its structuredContent or links; -o json has them")
	}
	return p.options.Store.rescue(result, p.writeFile(content, path))
}

// isBinaryName reports whether a file's name promises something that no text is.
func isBinaryName(path string) bool {
	const extensions = ".png .jpg .jpeg .gif .webp .avif .bmp .ico .tif .tiff .wav .mp3 .ogg .flac .m4a .mp4 .webm .mov .pdf .docx .xlsx .pptx .zip .gz .tgz .tar "
	return filepath.Ext(path) != "" && strings.Contains(extensions, strings.ToLower(filepath.Ext(path))+" ")
}

// CheckDestination refuses a path that WriteToolContent could plainly not write, so that no call is made in vain.
func CheckDestination(path string) error {
	if path == "-" {
		return nil
	}
	if disk.IsDir(path) || os.IsPathSeparator(path[len(path)-1]) {
		return fault.New(fault.BadFile, "write_failed", "-O: %s is a folder", path).WithHint("name a file, or use --save DIR")
	}
	return disk.CheckWritable(path)
}

// In returns a store that saves in a folder of the user's, which it makes. Nothing there is replaced or removed.
func (s Store) In(dir string) (Store, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		err = os.MkdirAll(dir, 0o700)
	}
	if err != nil {
		return s, fault.New(fault.BadFile, "write_failed", "--save: %w", err).WithHint("name a folder that you can write")
	}
	s.userDir = dir
	return s, nil
}

// SaveAttachments returns a tool's result with each image, audio and blob in a file, and blobSavedTo and size in its place.
func (s Store) SaveAttachments(result rawjson.Value) (rawjson.Value, error) {
	blocks := slices.Collect(rawjson.Elements(rawjson.Get(result, "content")))
	if !slices.ContainsFunc(blocks, func(block rawjson.Value) bool {
		holder, member := payloadOf(block)
		return rawjson.Get(holder, member).Kind() == '"'
	}) {
		s.warn("--save: the result has no image, audio or blob, so nothing was saved")
	}
	if blocks == nil {
		return result, nil
	}
	for i, block := range blocks {
		holder, member := payloadOf(block)
		saved, err := s.saveMember(holder, member)
		if err != nil {
			failure := fault.From(err)
			if failure.Code == fault.CodeFailed {
				failure = fault.New(fault.BadFile, "write_failed", "--save: %w", err)
			}
			return nil, s.rescue(result, failure)
		}
		if member == "blob" {
			saved = rebuilt(s.withoutSavedTo(block), rawjson.Field{Name: "resource", Value: saved})
		}
		blocks[i] = saved
	}
	return rebuilt(result, rawjson.Field{Name: "content", Value: rawjson.Array(blocks)}), nil
}

// rescue saves in the cache a result that did not get where it was wanted, since the call may not be one to repeat.
// It returns err with a hint that names the file.
func (s Store) rescue(result rawjson.Value, err error) error {
	if err == nil || errors.Is(err, syscall.EPIPE) {
		return err
	}
	failure := fault.From(err)
	s.userDir = ""
	path, err := s.saveJSON("result", result)
	if err != nil {
		failure.Result = result
		return failure.AppendHint("the call did run")
	}
	return failure.AppendHint("the call did run, and its whole result is in " + path)
}
