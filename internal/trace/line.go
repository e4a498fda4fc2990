// Package trace records what passes between mcpbus and servers, shows a recording as a timeline, and serves from one.
package trace

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"iter"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// Version is that of the format. Every line has it, so traces can be joined and cut.
const Version = 1

// The directions, as the client sees them.
const (
	Out = "out"
	In  = "in"
)

// The kinds of line.
const (
	KindMessage = "message"
	KindStray   = "stray"
	KindStderr  = "stderr"
	KindHTTP    = "http"
	KindStart   = "start"
	KindClose   = "close" // the client closed the server's stdin
	KindExit    = "exit"
	KindFailure = "failure" // what the client made of a request or a connection that got no reply
)

// Line is one line of a trace.
type Line struct {
	Version   int       `json:"v"`
	Time      time.Time `json:"time"`
	Run       int       `json:"run"` // the id of the recording process, which tells apart those that share a file
	Server    string    `json:"server"`
	Direction string    `json:"direction"`
	Kind      string    `json:"kind"`
	Detail

	Request rawjson.Value `json:"request,omitzero"` // the id of the one that failed
	Failure rawjson.Value `json:"failure,omitzero"`

	parsed wire.Message // empty unless the line has a message
}

// Detail is what a line of each kind adds.
type Detail struct {
	Message rawjson.Value `json:"message,omitzero"`
	Text    string        `json:"text,omitempty"` // stray output, stderr, or the spelling of a message that spanned lines

	Method  string            `json:"method,omitempty"`
	URL     string            `json:"url,omitempty"`
	Status  int               `json:"status,omitzero"`
	Headers map[string]string `json:"headers,omitempty"`
	Error   string            `json:"error,omitempty"`

	Command    []string `json:"command,omitempty"`
	Dir        string   `json:"dir,omitempty"`
	Path       string   `json:"path,omitempty"`
	Variables  []string `json:"variables,omitempty"` // names only
	PID        int      `json:"pid,omitzero"`
	ExitStatus *int     `json:"exitStatus,omitzero"`
}

const (
	// maxLineBytes leaves room for the largest message. No longer line is written.
	maxLineBytes = wire.DefaultMaxMessageBytes + 1<<20
	// maxTextBytes is the longest text that is sure to fit in a line when it is escaped, even beside a message of its size.
	maxTextBytes = wire.DefaultMaxMessageBytes / 8
)

// Source is a trace to read.
type Source struct {
	Name string
	From io.Reader
	Warn func(format string, args ...any)
}

// lines yields each line, which the next overwrites, and ends with any error. A line that was cut off is skipped with a warning, and one
// that isn't JSON at all silently: --trace - shares stderr with other output.
func (s Source) lines() iter.Seq2[*Line, error] {
	return func(yield func(*Line, error) bool) {
		var line Line
		input := wire.NewLineReader(transform.NewReader(s.From, unicode.BOMOverride(transform.Nop)), maxLineBytes)
		ours, damaged, why := 0, 0, "" // why the first line that is not ours isn't
		for number := 1; ; number++ {
			text, err := input.Next()
			if errors.Is(err, io.EOF) {
				break
			}
			if errors.Is(err, wire.ErrTooLarge) {
				yield(nil, fault.New(fault.BadFile, "bad_trace", "%s:%d: the line is longer than mcpbus's limit of %d MiB", s.Name, number, maxLineBytes>>20).
					WithHint("check that it is a trace"))
				return
			} else if err != nil {
				yield(nil, fault.New(fault.BadFile, "bad_trace", "%s:%d: %w", s.Name, number, err))
				return
			}
			text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
			line, err = decodeLine(text)
			switch {
			case line.Version > Version:
				yield(nil, fault.New(fault.BadFile, "bad_trace", "%s:%d: the trace has format %d, and this mcpbus reads up to %d", s.Name, number, line.Version, Version).
					WithHint("update mcpbus"))
				return
			case err == nil && line.Version > 0:
				ours++
				if !yield(&line, nil) {
					return
				}
			case len(text) > 0:
				if why == "" {
					why = fmt.Sprintf("line %d %s", number, faultOf(text, err))
				}
				if damaged < maxWarnings && wasOurs(text) {
					damaged++
					s.Warn("%s:%d: skipped a line that %s", s.Name, number, faultOf(text, err))
				}
			}
		}
		if damaged == maxWarnings {
			s.Warn("%s: any further damaged lines were skipped too", s.Name)
		}
		if ours == 0 && why != "" {
			yield(nil, fault.New(fault.BadFile, "bad_trace", "%s is not a trace: %s", s.Name, why).
				WithHint("record one with --trace FILE, and keep one object on each line, as jq -c does"))
		}
	}
}

const maxWarnings = 10

// wasOurs reports whether a line that can't be read set out to be a trace's, perhaps with its keys sorted since.
func wasOurs(text []byte) bool {
	const opening = `{"v":`
	return strings.HasPrefix(opening, string(text[:min(len(text), len(opening))])) ||
		text[0] == '{' && bytes.Contains(text, []byte(`"direction":`)) && bytes.Contains(text, []byte(`"kind":`))
}

// faultOf says why a line is no record, given the error of decoding it.
func faultOf(text []byte, err error) string {
	mistyped, _ := errors.AsType[*json.SemanticError](err)
	switch {
	case text[0] == '[':
		return "starts an array"
	case text[0] != '{':
		return "is not a JSON object"
	case err == nil:
		return `has no "v"`
	case mistyped != nil && mistyped.JSONPointer != "":
		return fmt.Sprintf("has a value for %q that mcpbus would not write", mistyped.JSONPointer.LastToken())
	case bytes.Contains(text, []byte("}\r{")):
		return "holds several records, with a lone CR after each"
	case errors.Is(err, io.ErrUnexpectedEOF):
		return "is cut off"
	}
	return "is damaged"
}

func decodeLine(text []byte) (line Line, err error) {
	err = rawjson.Unmarshal(text, &line)
	if line.Message != nil {
		line.parsed, _, _ = wire.Parse(line.Message)
	}
	return line, err
}

// stream tells apart the conversations of a trace.
type stream struct {
	run    int
	server string
}

func (l *Line) stream() stream { return stream{l.Run, l.Server} }

// idKey spells an id so that a reply under the string "1" still finds the request 1.
func idKey(id rawjson.Value) string { return string(bytes.Trim(id, `"`)) }

// subject returns the tool, prompt or resource that a request is about.
func subject(m wire.Message) string {
	if name := rawjson.GetString(m.Params, "name"); name != "" {
		return name
	}
	return rawjson.GetString(m.Params, "uri")
}
