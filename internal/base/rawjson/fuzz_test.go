package rawjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"testing"
	"unicode/utf8"
)

func standardReading(text []byte) (value any) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	_ = decoder.Decode(&value)
	return value
}

func FuzzReadingAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{`{"a":[1,{"b":"\\\""}], "\u0061" : -1.0e3}`, `[null,true,"\ud83d\ude00\ud800",[],{}]`, `"\\"`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		valid := Validate(text) == nil
		if valid != json.Valid(text) {
			t.Fatalf("valid is %v for %q", valid, text)
		}
		if !valid || !utf8.Valid(text) {
			return
		}
		text = bytes.TrimSpace(text)
		want := standardReading(text)
		if got := Decode(text, nil); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q decodes to %#v, want %#v", text, got, want)
		}
		object, _ := want.(map[string]any)
		for name, member := range object {
			if got := Get(text, name); !reflect.DeepEqual(standardReading(got), member) {
				t.Fatalf("%q of %q is %q", name, text, got)
			}
		}
	})
}
