// Package wire reads and writes JSON-RPC messages as raw JSON.
package wire

import (
	"bytes"
	"errors"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"

	"mcpbus/internal/base/bulk"
	"mcpbus/internal/base/rawjson"
)

// Message is a request, a notification or a reply. Its values are slices of Text.
type Message struct {
	Text   []byte
	ID     rawjson.Value // absent in a notification
	Method string        // empty in a reply
	Params rawjson.Value
	Result rawjson.Value
	Error  rawjson.Value
}

// IsRequest reports whether m wants a reply.
func (m Message) IsRequest() bool { return m.Method != "" && m.HasID() }

// IsReply reports whether m answers a request.
func (m Message) IsReply() bool { return m.Method == "" }

// HasID reports whether m has an id other than null.
func (m Message) HasID() bool { return len(m.ID) > 0 && string(m.ID) != "null" }

// ErrNotMessage is the error for JSON of another kind, such as a log record.
var ErrNotMessage = errors.New("not a JSON-RPC message")

type parser struct {
	input   bytes.Buffer
	decoder jsontext.Decoder
}

var parsers = sync.Pool{New: func() any { return new(parser) }}

// Parse validates and splits, in one pass, the message that text starts with; rest is what follows it.
// With an error, the message holds the members that came before the fault.
func Parse(text []byte) (m Message, rest []byte, err error) {
	p, _ := parsers.Get().(*parser)
	defer func() {
		p.input = bytes.Buffer{}
		p.decoder.Reset(&p.input)
		parsers.Put(p)
	}()
	p.input = *bytes.NewBuffer(text)
	p.decoder.Reset(&p.input, rawjson.Lenient)
	if token, err := p.decoder.ReadToken(); err != nil || token.Kind() != '{' {
		return m, nil, ErrNotMessage
	}
	versioned := false
	for p.decoder.PeekKind() == '"' {
		name, err := p.value(text)
		if err != nil {
			return m, nil, err
		}
		value, err := p.value(text)
		if err != nil && string(name) == `"params"` {
			return m, nil, ErrNotMessage // whatever it was, no call waits for it
		} else if err != nil {
			return m, nil, err
		}
		switch string(rawjson.Text(name)) {
		case "jsonrpc":
			versioned = true
		case "id":
			m.ID = value
		case "method":
			m.Method = rawjson.String(value)
		case "params":
			m.Params = value
		case "result":
			m.Result = value
		case "error":
			if string(value) != "null" {
				m.Error = value
			}
		}
	}
	if _, err := p.decoder.ReadToken(); err != nil {
		return m, nil, err
	}
	// A reply that forgets "jsonrpc" is still a reply, but a log record with a "method" is no request.
	if !versioned && (len(m.ID) == 0 || m.Result.Kind() != '{' && m.Error.Kind() != '{') {
		return Message{}, nil, ErrNotMessage
	}
	end := p.decoder.InputOffset()
	m.Text = bytes.TrimSpace(text[:end])
	return m, bytes.TrimSpace(text[end:]), nil
}

// value reads the next value and returns it as a slice of text, which outlives the decoder.
func (p *parser) value(text []byte) (rawjson.Value, error) {
	value, err := p.decoder.ReadValue()
	end := int(p.decoder.InputOffset())
	return text[end-len(value) : end : end], err
}

// Request encodes a request, or a notification if id is empty. Like every encoded message it is one line.
// Any fields are set in params, as rawjson.With would, without a further copy.
func Request(id rawjson.Value, method string, params rawjson.Value, fields ...rawjson.Field) []byte {
	text := rawjson.AppendQuote(append(begin(id, len(method)+rawjson.SizeWith(params, fields...)), `,"method":`...), method)
	if len(fields) > 0 {
		text = oneLine(rawjson.AppendWith(append(text, `,"params":`...), params, fields...))
	} else if len(params) > 0 {
		text = appendOneLine(append(text, `,"params":`...), params)
	}
	return append(text, '}')
}

// Notification encodes a notification.
func Notification(method string, params rawjson.Value) []byte { return Request(nil, method, params) }

// Result encodes a successful reply.
func Result(id, result rawjson.Value) []byte {
	return append(appendOneLine(append(begin(id, len(result)), `,"result":`...), result), '}')
}

// Failure encodes a reply that carries an error object.
func Failure(id, errorObject rawjson.Value) []byte {
	if len(id) == 0 {
		id = rawjson.Value("null")
	}
	return append(appendOneLine(append(begin(id, len(errorObject)), `,"error":`...), errorObject), '}')
}

// ErrorObject returns a JSON-RPC error without data.
func ErrorObject(code int, message string) rawjson.Value {
	return rawjson.Object(
		rawjson.Field{Name: "code", Value: Number(int64(code))},
		rawjson.Field{Name: "message", Value: rawjson.Quote(message)})
}

// ErrorCode returns the code of a JSON-RPC error, or 0.
func ErrorCode(errorObject rawjson.Value) int {
	code, _ := strconv.Atoi(string(rawjson.Get(errorObject, "code")))
	return code
}

// Number returns n as JSON.
func Number(n int64) rawjson.Value { return strconv.AppendInt(nil, n, 10) }

func begin(id rawjson.Value, size int) []byte {
	text := append(bulk.Make(len(id)+size+48), `{"jsonrpc":"2.0"`...)
	if len(id) > 0 {
		text = append(append(text, `,"id":`...), id...)
	}
	return text
}

func appendOneLine(dst []byte, value rawjson.Value) []byte { return oneLine(append(dst, value...)) }

// oneLine turns the line breaks of text into spaces. Valid JSON has none inside a string.
func oneLine(text []byte) []byte {
	if bytes.IndexByte(text, '\n') >= 0 || bytes.IndexByte(text, '\r') >= 0 {
		for i, c := range text {
			if c == '\n' || c == '\r' {
				text[i] = ' '
			}
		}
	}
	return text
}
