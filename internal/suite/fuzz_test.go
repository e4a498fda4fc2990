package suite

import (
	"bytes"
	"encoding/json"
	"path/filepath"
	"slices"
	"testing"
	"unicode/utf8"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

func FuzzNoTestFileIsEmpty(f *testing.F) {
	f.Add("tests:\n- name: a\n  steps:\n  - &s {call: c, arguments: {n: 1.50}, capture: {id: .id}, timeout: 2}\n  - {<<: *s, with: '{id: $id}', expect: [.ok], snapshot: .}\n")
	f.Add(`{"tests":[{"name":"a","steps":[{"read":"u","fails":true,"expect":".error"},{"prompt":"p","answers":{}}]}]}`)
	path := filepath.Join(f.TempDir(), "t.yaml")
	f.Fuzz(func(t *testing.T, source string) {
		file, err := Parse(path, []byte(source), nil)
		if err != nil {
			if fault.From(err).Kind != fault.BadFile {
				t.Fatalf("%q is not refused as a bad file: %v", source, err)
			}
			return
		}
		isEmptyStep := func(s Step) bool { return s.Call+s.Read+s.Prompt+s.Request == "" || slices.Contains(s.Expect, "") }
		isEmpty := func(test Test) bool { return len(test.Steps) == 0 || slices.ContainsFunc(test.Steps, isEmptyStep) }
		if len(file.Tests) == 0 || slices.ContainsFunc(file.Tests, isEmpty) {
			t.Fatalf("%q is accepted as %s", source, rawjson.MustMarshal(file))
		}
	})
}

func FuzzSnapshotsReadBack(f *testing.F) {
	f.Add("a test", `{"b":[1.50,-0,1e5,"007","a\n b\n","! x"],"a":{},"<<":null}`)
	f.Add("<<", `"yes"`)
	f.Fuzz(func(t *testing.T, name, value string) {
		// YAML reads a number past the range of a float64 as text, and Unmarshal refuses just those.
		if !utf8.ValidString(name) || !rawjson.Value(value).IsValid() || json.Unmarshal([]byte(value), new(any)) != nil {
			return
		}
		taken := sorted(rawjson.Value(value))
		written := &snapshots{path: filepath.Join(t.TempDir(), "t.yaml.snap"), byTest: map[string][]rawjson.Value{name: {taken}}}
		err := written.save([]Test{{Name: name}})
		if err != nil && bytes.Count(taken, []byte("["))+bytes.Count(taken, []byte("{")) > 190 {
			return // it may be nested past the limit
		}
		if err != nil {
			t.Fatalf("%q: %s: %v", name, value, err)
		}
		read, err := readSnapshots(written.path)
		if err != nil {
			t.Fatal(err)
		}
		if got := read.byTest[name]; len(got) != 1 || difference(got[0], taken) != "" {
			t.Fatalf("wrote %q: %s, and read %s", name, taken, got)
		}
	})
}
