package conn

import (
	"bytes"
	"io"
	"sync/atomic"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
)

// framingPatience is how long to wait for an unfinished line before warning about it.
const framingPatience = time.Second

// framing reads a child's stdout, and notices replies that are not one line of JSON each. A single one only gets a
// warning and explains a timeout, since its newline may be late or it may be a log. The connection fails at once only
// if both handshake requests were answered that way and no proper message has come.
type framing struct {
	link    *link
	input   io.Reader
	lines   *wire.LineReader
	midLine bool
	spread  spreadJSON

	sound   atomic.Bool            // a proper message has come
	probed  atomic.Bool            // server/discover has had a misframed reply
	suspect atomic.Pointer[string] // the hint for a timeout, until the next proper message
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
			f.findReplies(f.lines.Pending(), "has no newline after it", "end each message with a newline, and flush stdout")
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
	if bytes.HasPrefix(line, []byte("Content-Length: ")) { // as LSP frames: this header is what ended the reply before it
		f.probed.Store(true)
		f.sound.Store(false)
	}
	if whole := f.spread.add(line); whole != nil {
		time.AfterFunc(framingPatience, func() {
			f.findReplies(whole, "is spread over several lines", "write each message on one line, without indenting it")
		})
	}
}

// noteMessage takes note of a message that was one whole line.
func (f *framing) noteMessage() {
	f.spread.reset()
	f.sound.Store(true)
	f.suspect.Store(nil)
}

// findReplies looks in stray text for replies to calls that are still waiting.
func (f *framing) findReplies(text []byte, problem, fix string) {
	s := f.link.session
	for m, err := range wire.Split(text) {
		if err != nil {
			return // what follows may be a part of an unfinished message
		}
		c := f.link.callWithID(m.ID)
		switch {
		case c == nil || !m.IsReply():
			continue
		case c.request.Method == wire.MethodDiscover:
			f.probed.Store(true)
		case c.request.Method == wire.MethodInitialize && f.probed.Load() && !f.sound.Load() && (m.Error != nil || rawjson.Get(m.Result, "protocolVersion") != nil):
			failure := fault.New(fault.Unreachable, codeBadFraming, "its reply %s, which stdio does not allow: %s", problem, s.quote(m.Text))
			c.finish(reply{err: failure.WithHint("the server must %s", fix).WithOutcome(fault.Unknown)})
		default:
			s.warnf(codeBadFraming, "wrote what looks like a reply, but it %s, so the wait goes on: %s", problem, s.quote(m.Text))
		}
		f.suspect.Store(new("what looks like a reply " + problem + ": the server must " + fix))
	}
}

// explain returns the hint for a timeout, or "".
func (f *framing) explain() string {
	if hint := f.suspect.Load(); hint != nil {
		return *hint
	}
	return ""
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
	s.text = append(s.text, line...)
	if s.depth <= 0 {
		whole = s.text
		s.reset()
	}
	return whole
}

// reset drops the lines gathered so far. It is called when a proper message shows that they were something else.
func (s *spreadJSON) reset() { s.text, s.depth = nil, 0 }
