package format

import (
	"bufio"
	"bytes"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// maxHeld and maxHeldGrowth bound how much of --jq's output is in memory at once: that many bytes, plus that many times
// the input. A filter such as [..] repeats its input, which costs nothing until it is printed.
const (
	maxHeld       = 128 << 20
	maxHeldGrowth = 4
)

// output is one output of a filter. An array or object that has no text yet can be written without being held.
type output struct {
	text      rawjson.Value
	container any
	encoder   *encoder
}

// holder makes the text of outputs, for the formats that need it whole.
type holder struct {
	room int
	text bytes.Buffer
}

func holderFor(input rawjson.Value) *holder { return &holder{room: maxHeld + maxHeldGrowth*len(input)} }

func (h *holder) hold(o output) (rawjson.Value, error) {
	if o.text != nil {
		if o.container != nil { // a part of the input takes no room
			return o.text, nil
		}
		return o.text, h.take(len(o.text))
	}
	h.text = bytes.Buffer{}
	w := bufio.NewWriterSize(h, 256)
	_ = o.encoder.write(w, o.container, true)
	err := w.Flush()
	return h.text.Bytes(), err
}

func (h *holder) Write(text []byte) (int, error) {
	if err := h.take(len(text)); err != nil {
		return 0, err
	}
	return h.text.Write(text)
}

func (h *holder) take(size int) error {
	h.room -= size
	if h.room < 0 {
		return fault.New(fault.Usage, CodeFilterFailed, "--jq: its output is over %d MiB, which is too much to lay out", maxHeld>>20).
			WithHint("the command itself ran; select less, or send plain -o json to a pipe or a file, which has no limit")
	}
	return nil
}
