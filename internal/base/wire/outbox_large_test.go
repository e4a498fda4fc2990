package wire

import (
	"bytes"
	"strings"
	"testing"
)

func TestLargeResultsKeepTheirPlaceAndStayOneLine(t *testing.T) {
	var got, want bytes.Buffer
	outbox, large := NewOutbox(&got), `"`+strings.Repeat("x", outboxHighWater)+`"`
	for i, result := range []string{"1", large, large, "2", "[\r\n" + large + "]", large} {
		if err := outbox.SendResult(t.Context(), Number(int64(i)), []byte(result), nil); err != nil {
			t.Fatal(err)
		}
		want.Write(append(Result(Number(int64(i)), []byte(result)), '\n'))
	}
	if err := outbox.Flush(t.Context()); err != nil || !bytes.Equal(got.Bytes(), want.Bytes()) {
		t.Errorf("wrote %d bytes, want %d: %v", got.Len(), want.Len(), err)
	}
}
