package lsp

import (
	"bytes"
	"errors"
	"io"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// absolute returns a file's path as servers know it: through no link to a folder, which they would resolve.
func absolute(path string) string {
	path, _ = filepath.Abs(path)
	if dir, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		return filepath.Join(dir, filepath.Base(path))
	}
	return path
}

// Files returns a place for each whole file, once.
func Files(paths []string) (places []Place) {
	seen := map[string]bool{}
	for _, path := range paths {
		path = absolute(path)
		if !seen[path] {
			seen[path], places = true, append(places, Place{File: path})
		}
	}
	return places
}

// ParsePlace reads FILE:LINE:COL. The file's name may hold colons.
func ParsePlace(word string) (Place, error) {
	rest, numbers := word, [2]int{}
	for i := range numbers {
		colon := strings.LastIndexByte(rest, ':')
		number, err := strconv.ParseInt(rest[colon+1:], 10, 32)
		if colon <= 0 || err != nil {
			return Place{}, fault.New(fault.Usage, "bad_position", "%q is not FILE:LINE:COL", word).WithHint("write it as in main.go:12:5")
		}
		rest, numbers[i] = rest[:colon], int(number)
	}
	return newPlace(rest, numbers[1], numbers[0])
}

func newPlace(file string, line, column int) (Place, error) {
	if file == "" || line < 1 || column < 1 {
		return Place{}, fault.New(fault.Usage, "bad_position", "%s:%d:%d is no place in a file", file, line, column).WithHint("lines and columns count from 1")
	}
	return Place{absolute(file), Span{Line: line, Column: column}}, nil
}

// ReadPlaces reads what an earlier command printed: places as JSON, alone or in arrays, or lines that start with FILE:LINE:COL.
func ReadPlaces(input []byte) (places []Place, err error) {
	input = bytes.TrimSpace(decodeText(input))
	if !bytes.HasPrefix(input, []byte("[")) && !bytes.HasPrefix(input, []byte("{")) {
		for _, line := range strings.FieldsFunc(string(input), func(r rune) bool { return r == '\n' || r == '\r' }) {
			p, err := ParsePlace(strings.TrimSpace(line))
			if start, _, described := strings.Cut(line, ": "); err != nil && described {
				p, err = ParsePlace(start)
			}
			if err != nil {
				return nil, err
			}
			places = append(places, p)
		}
		return places, nil
	}
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(input), rawjson.Lenient); ; {
		value, err := decoder.ReadValue()
		if errors.Is(err, io.EOF) {
			return places, nil
		}
		var read []Place
		if value.Kind() == '{' {
			value = rawjson.Array([]rawjson.Value{value})
		}
		if err == nil {
			err = rawjson.Unmarshal(value, &read)
		}
		for i := 0; i < len(read) && err == nil; i++ {
			read[i], err = newPlace(read[i].File, read[i].Line, read[i].Column)
		}
		if err != nil {
			return nil, fault.New(fault.Usage, "bad_position", "stdin does not hold places: %w", err).WithHint(`each is {"file", "line", "column"}, as the lsp commands print them`)
		}
		places = append(places, read...)
	}
}
