package suite

import (
	"bytes"
	"os"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/rogpeppe/go-internal/diff"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/document"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

// snapshots is a YAML file that has, under each test's name, a value for each of its steps with a snapshot.
type snapshots struct {
	path   string
	source []byte
	byTest map[string][]rawjson.Value
}

func readSnapshots(path string) (*snapshots, error) {
	s := &snapshots{path: path, byTest: map[string][]rawjson.Value{}}
	if !disk.Exists(path) {
		return s, nil
	}
	var err error
	s.source, err = document.ReadFile(path)
	if err != nil {
		return nil, err
	}
	parsed, err := document.ParseYAML(path, s.source, nil)
	if err != nil {
		return nil, err
	}
	const hint = "mend the file, or remove it and write it again with --update"
	root, r := parsed.Root(), &reader{path: path}
	r.refuseRepeats(root)
	if root.Exists() && root.Kind() != document.Object {
		r.refuse(root, hint, "snapshots must be a mapping, not %s", root.Kind())
	}
	for _, member := range root.Members() {
		if member.Value.Kind() != document.Array {
			r.refuse(member.Value, hint, "a test's snapshots must be a list, not %s", member.Value.Kind())
		}
		for _, value := range member.Value.Elements() {
			s.byTest[member.Name()] = append(s.byTest[member.Name()], value.Raw())
		}
	}
	return s, r.err
}

// save writes the snapshots of these tests, and drops those of any other.
func (s *snapshots) save(tests []Test) error {
	var text []byte
	for _, test := range tests {
		if values := s.byTest[test.Name]; len(values) > 0 {
			text = append(text, asYAML(rawjson.Object(rawjson.Field{Name: test.Name, Value: rawjson.Array(values)}))...)
		}
	}
	if bytes.Equal(text, s.source) {
		return nil
	}
	if text == nil {
		return os.Remove(s.path)
	}
	if _, err := document.ParseYAML(s.path, text, nil); err != nil {
		return fault.From(err).WithHint("nothing was written; keep less with each snapshot's filter, or split the tests over several files")
	}
	if err := disk.CheckWritable(s.path); err != nil {
		return err
	}
	return disk.Write(s.path, text, 0o644)
}

// sorted returns a value with its keys in order and its strings spelled one way. Numbers keep their digits.
func sorted(value rawjson.Value) rawjson.Value {
	value = value.Clone()
	_ = value.Format(rawjson.Lenient, jsontext.ReorderRawObjects(true)) // it is valid
	return value
}

// difference returns the hunks of a unified diff, or "" if the values are the same.
func difference(stored, got rawjson.Value) string {
	const headerLines, maxLength = 3, 8000
	lines := strings.SplitN(string(diff.Diff("", asYAML(sorted(stored)), "", asYAML(sorted(got)))), "\n", headerLines+1)
	return phrase.Clip(strings.TrimSuffix(lines[len(lines)-1], "\n"), maxLength)
}
