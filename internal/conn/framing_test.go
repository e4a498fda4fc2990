package conn

import (
	"bytes"
	"encoding/json"
	"testing"

	"pgregory.net/rapid"
)

// gathersBack fails unless the lines of an indented value, among other output, give that value at its last line.
func gathersBack(t rapid.TB, value []byte, indent string) {
	var indented, want bytes.Buffer
	value = append(append([]byte(`{"result":`), value...), '}')
	if !json.Valid(value) || json.Indent(&indented, value, "", indent) != nil || json.Compact(&want, value) != nil {
		return
	}
	s := spreadJSON{limit: 1 << 30}
	var found [][]byte
	for line := range bytes.Lines([]byte("[INFO] {ready\n{\"log\":1}\n" + indented.String() + "\n}\n")) {
		if whole := s.add(bytes.TrimSpace(line)); whole != nil {
			found = append(found, whole)
		}
	}
	var got bytes.Buffer
	if len(found) != 1 || json.Compact(&got, found[0]) != nil || got.String() != want.String() {
		t.Fatalf("%s gave %q", indented.String(), found)
	}
}

func TestIndentedJSONIsGathered(t *testing.T) {
	text := rapid.StringMatching(`[{}\[\]"\\a ]{0,5}`)
	rapid.Check(t, func(t *rapid.T) {
		value, _ := json.Marshal(rapid.SliceOf(rapid.MapOf(text, rapid.SliceOf(text))).Draw(t, "value"))
		gathersBack(t, value, rapid.SampledFrom([]string{"", "  ", "\t"}).Draw(t, "indent"))
	})
}

func FuzzIndentedJSONIsGathered(f *testing.F) {
	f.Add([]byte(`[{"}":"\\","a":{}},"\""]`))
	f.Fuzz(func(t *testing.T, value []byte) { gathersBack(t, value, "") })
}
