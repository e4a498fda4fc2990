package wire

import (
	"bytes"
	"errors"
	"iter"

	"mcpbus/internal/base/rawjson"
)

// maxGluedBraces bounds the search for a message behind stray text, which keeps Split linear.
const maxGluedBraces = 16

// Split yields what a line or frame holds, in order: one message, a batch, or messages glued to stray text.
// Stray text comes with ErrNotMessage; text that sets out to be a message and breaks off comes with its syntax
// error. Either is in Message.Text.
func Split(frame []byte) iter.Seq2[Message, error] {
	return func(yield func(Message, error) bool) {
		text := trimFrame(frame)
		if IsBatch(text) {
			for element := range rawjson.Elements(text) {
				m, _, err := Parse(element)
				m.Text = element
				if !yield(m, err) {
					return
				}
			}
			return
		}
		for len(text) > 0 {
			m, rest, err := Parse(text)
			if err != nil {
				m, rest, err = stray(text, m, err)
			}
			if !yield(m, err) {
				return
			}
			text = rest
		}
	}
}

func trimFrame(frame []byte) []byte {
	return bytes.TrimSpace(bytes.TrimPrefix(frame, []byte("\ufeff")))
}

// IsBatch reports whether a frame is an array of messages.
func IsBatch(frame []byte) bool {
	text := trimFrame(frame)
	if len(text) == 0 || text[0] != '[' || rawjson.Validate(text) != nil {
		return false
	}
	_, _, err := Parse(text[1:])
	return err == nil
}

// stray cuts off the part of text that is no message, given what Parse made of it.
func stray(text []byte, partial Message, parseErr error) (Message, []byte, error) {
	if !errors.Is(parseErr, ErrNotMessage) && bytes.Contains(text, []byte(`"jsonrpc"`)) &&
		(partial.HasID() || bytes.HasPrefix(text, []byte(`{"result"`)) || bytes.HasPrefix(text, []byte(`{"jsonrpc"`))) {
		partial.Text = text
		return partial, nil, parseErr
	}
	at := 0
	for range maxGluedBraces {
		found := bytes.IndexByte(text[at+1:], '{')
		if found < 0 {
			break
		}
		at += found + 1
		// A message that a log line quotes, with text after it or as a member of a record, was not sent.
		if _, rest, err := Parse(text[at:]); err == nil && (len(rest) == 0 || rest[0] == '{') {
			return Message{Text: text[:at]}, text[at:], ErrNotMessage
		}
	}
	return Message{Text: text}, nil, ErrNotMessage
}
