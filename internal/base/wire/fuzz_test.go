package wire

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"testing"
	"testing/iotest"
)

func FuzzParseAgreesWithTheStandardLibrary(f *testing.F) {
	for _, seed := range []string{`{"jsonrpc":"2.0","id":1,"result":{"a":"\""}}`, `{"id":"x","method":"m","params":[1],"jsonrpc":"2.0"}`, `{"jsonrpc":"2.0","id":null,"error":{"code":1}} x`} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		m, _, err := Parse(text)
		if err != nil {
			return
		}
		var members map[string]json.RawMessage
		if err := json.Unmarshal(m.Text, &members); err != nil {
			t.Fatalf("accepted %q: %v", m.Text, err)
		}
		for name, got := range map[string][]byte{"id": m.ID, "params": m.Params, "result": m.Result, "error": m.Error} {
			if want := members[name]; !bytes.Equal(got, want) && string(want) != "null" {
				t.Fatalf("%s of %q is %q, want %q", name, text, got, want)
			}
		}
	})
}

func FuzzLinesLoseNothing(f *testing.F) {
	f.Add([]byte("a\r\n\nbc\nd"))
	f.Fuzz(func(t *testing.T, stream []byte) {
		lines := NewLineReader(iotest.HalfReader(bytes.NewReader(stream)), len(stream)+1)
		for want := range bytes.Lines(stream) {
			want = bytes.TrimSuffix(bytes.TrimSuffix(want, []byte("\n")), []byte("\r"))
			if got, err := lines.Next(); !bytes.Equal(got, want) || err != nil {
				t.Fatalf("got %q, %v; want %q", got, err, want)
			}
		}
		if got, err := lines.Next(); !errors.Is(err, io.EOF) {
			t.Fatalf("got %q, %v after the end", got, err)
		}
	})
}
