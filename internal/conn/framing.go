package conn

import (
	"bytes"
	"io"
	"time"

	"mcpbus/internal/fault"
	"mcpbus/internal/wire"
)

// framingPatience is how long a reply that is not one whole line may take to come as one after all: its newline
// may be a moment behind, and an indented one may be a log of the real one.
const framingPatience = time.Second

// framing reads a child's stdout, and fails a call whose reply is there in a form that no host would read.
// Otherwise that call would wait for its whole timeout.
type framing struct {
	link    *link
	input   io.Reader
	lines   *wire.LineReader
	midLine bool
	spread  spreadJSON
}

func (l *link) newFraming(stdout io.Reader) *framing {
	limit := l.session.options.MaxMessageBytes
	f := &framing{link: l, input: stdout, spread: spreadJSON{limit: limit}}
	f.lines = wire.NewLineReader(f, limit)
	return f
}

// Read looks at a line that has not ended, if the child then falls silent.
func (f *framing) Read(dst []byte) (int, error) {
	if f.midLine {
		looked := make(chan struct{})
		timer := time.AfterFunc(framingPatience, func() {
			defer close(looked)
			f.fail(f.lines.Pending(), "has no newline after it", "end each message with a newline, and flush stdout")
		})
		defer func() {
			if !timer.Stop() {
				<-looked
			}
		}()
	}
	n, err := f.input.Read(dst)
	f.midLine = n > 0 && dst[n-1] != '\n'
	return n, err
}

// stray takes each piece of output that is no message.
func (f *framing) stray(line []byte) {
	if whole := f.spread.add(line); whole != nil {
		time.AfterFunc(framingPatience, func() {
			f.fail(whole, "is spread over several lines", "write each message on one line, without indenting it")
		})
	}
}

// fail ends the calls that text holds replies to, if they still wait.
func (f *framing) fail(text []byte, problem, fix string) {
	for m, err := range wire.Split(text) {
		if c := f.link.callWithID(m.ID); err == nil && m.IsReply() && c != nil {
			failure := fault.New(fault.Unreachable, "bad_framing", "its reply %s, which stdio does not allow: %s", problem, f.link.session.quote(m.Text))
			c.finish(reply{err: failure.WithHint("the server must %s", fix).WithOutcome(fault.Unknown)})
		}
	}
}

// spreadJSON gathers the lines of an indented object or array.
type spreadJSON struct {
	limit int
	text  []byte
	depth int
}

// add returns the whole once a line closes it. Whether that is valid JSON is for the caller to see.
func (s *spreadJSON) add(line []byte) (whole []byte) {
	if s.depth == 0 && !bytes.HasPrefix(line, []byte("{")) && string(line) != "[" {
		return nil
	}
	for i, quoted := 0, false; i < len(line); i++ {
		switch b := line[i]; {
		case b == '"':
			quoted = !quoted
		case quoted && b == '\\':
			i++
		case quoted:
		case b == '{' || b == '[':
			s.depth++
		case b == '}' || b == ']':
			s.depth--
		}
	}
	first := s.text == nil
	if s.depth <= 0 && first || len(s.text)+len(line) > s.limit {
		s.reset()
		return nil
	}
	if s.text = append(s.text, line...); s.depth <= 0 {
		whole = s.text
		s.reset()
	}
	return whole
}

// reset drops what was begun, which a proper message shows to have been something else.
func (s *spreadJSON) reset() { s.text, s.depth = nil, 0 }
