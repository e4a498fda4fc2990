package bulk

import (
	"bytes"
	"errors"
	"testing"
)

func TestMessagesOfEverySizeAreReadWhole(t *testing.T) {
	text := bytes.Repeat([]byte("0123456"), 5<<20)
	for _, size := range []int{1, 64 << 10, 64<<10 + 1, len(text)} {
		if got, err := ReadAll(bytes.NewReader(text[:size]), size); !bytes.Equal(got, text[:size]) {
			t.Errorf("%d bytes gave %d, %v", size, len(got), err)
		}
		if _, err := ReadAll(bytes.NewReader(text[:size]), size-1); !errors.Is(err, ErrTooLarge) {
			t.Errorf("%d bytes passed the limit: %v", size, err)
		}
	}
}
