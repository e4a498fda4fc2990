package conn

import (
	"bytes"
	"compress/gzip"
	"io"
	"net/http"
	"testing"
	"testing/iotest"

	"pgregory.net/rapid"
)

func TestABodyIsReadWhateverItsLabels(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		holds := rapid.SampledFrom([]string{jsonType, eventStreamType}).Draw(t, "holds")
		want := map[string]string{jsonType: "{", eventStreamType: "data:"}[holds] + rapid.String().Draw(t, "rest")
		sent := []byte(rapid.StringMatching(`\x{feff}?[ \r\n]*`).Draw(t, "padding") + want)
		for range rapid.IntRange(0, maxCompressions).Draw(t, "compressions") {
			var packed bytes.Buffer
			w := gzip.NewWriter(&packed)
			_, _ = w.Write(sent)
			_ = w.Close()
			sent = packed.Bytes()
		}
		content := newBody(&http.Response{
			Header: http.Header{
				"Content-Type":     {rapid.SampledFrom([]string{"", jsonType, eventStreamType, "text/html", ";"}).Draw(t, "type")},
				"Content-Encoding": {rapid.SampledFrom([]string{"", "gzip", "deflate", "br"}).Draw(t, "encoding")},
			},
			// A length that is too great is what a proxy leaves on a body that it has shortened.
			ContentLength: int64(rapid.SampledFrom([]int{-1, len(sent), len(sent) + 9}).Draw(t, "length")),
			Body:          io.NopCloser(iotest.OneByteReader(bytes.NewReader(sent))),
		})
		if got := content.holds(); got != holds {
			t.Fatalf("%q holds %q", sent, got)
		}
		if got, err := content.all(1 << 20); err != nil || string(got) != want {
			t.Fatalf("%q gave %q, %v", sent, got, err)
		}
	})
}
