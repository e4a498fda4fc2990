package bulk

import (
	"bytes"
	"testing"

	"pgregory.net/rapid"
)

func TestASpoolGivesBackWhatWasAdded(t *testing.T) {
	text := bytes.Repeat([]byte("0123456"), 2<<20)
	var spool Spool
	rapid.Check(t, func(t *rapid.T) {
		size := 0
		for _, n := range rapid.SliceOfN(rapid.SampledFrom([]int{0, 1, headSize - 1, headSize, hugePage - 1, hugePage + 1}), 0, 3).Draw(t, "parts") {
			spool.Add(text[size : size+n])
			size += n
		}
		if spool.Len() != size || !bytes.Equal(spool.Copy(), text[:size]) {
			t.Fatalf("it holds %d bytes of %d, or other ones", spool.Len(), size)
		}
		if rapid.Bool().Draw(t, "reset") {
			spool.Reset()
		} else if !bytes.Equal(spool.Take(), text[:size]) {
			t.Fatal("Take gave other bytes")
		}
	})
}
