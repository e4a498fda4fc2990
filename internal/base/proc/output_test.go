package proc

import (
	"strings"
	"testing"
)

func TestAnOverlongLineComesWholeInPieces(t *testing.T) {
	text := "first\n" + strings.Repeat("long ", 100_000) + "\nunended"
	var pieces []string
	<-drain(strings.NewReader(text), func(piece []byte) { pieces = append(pieces, string(piece)) }, nil).done
	if strings.Join(pieces, "") != text || len(pieces) < 4 || pieces[0] != "first\n" {
		t.Errorf("got %d pieces of %d bytes in all", len(pieces), len(strings.Join(pieces, "")))
	}
}
