package trace

import (
	"bytes"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

const (
	// flushAfter bounds what a kill can lose, and lets a burst of lines share a write.
	flushAfter = 10 * time.Millisecond
	flushSize  = 256 << 10
)

// Recorder writes a trace. It is safe for concurrent use.
type Recorder struct {
	out  io.Writer
	warn func(format string, args ...any)

	mu      sync.Mutex
	pending []byte
	settled bool
	failed  bool
}

// Create opens a trace file that only the user can read. With keep, lines are added to what it holds.
func Create(path string, keep bool) (*os.File, error) {
	if holdsOtherData(path) {
		return nil, fault.New(fault.BadFile, "not_a_trace", "--trace: %s exists and is not a trace, so it is left as it is", path).
			WithHint("name another file, or remove this one")
	}
	mode := os.O_WRONLY | os.O_CREATE | os.O_APPEND
	if !keep {
		mode |= os.O_TRUNC
	}
	file, err := os.OpenFile(path, mode, 0o600)
	if err == nil {
		if info, statErr := file.Stat(); statErr == nil && info.Mode().IsRegular() {
			err = file.Chmod(0o600)
			if err == nil && info.Size() > 0 && !holds(path, info.Size()-1, "\n") {
				_, err = file.WriteString("\n") // its last line was cut off
			}
		}
	}
	if err != nil {
		return nil, fault.New(fault.BadFile, "write_failed", "--trace: %w", err).WithHint("name a file that you can write, or - for stderr")
	}
	return file, nil
}

// holdsOtherData reports whether path is a file that doesn't start as a trace does.
func holdsOtherData(path string) bool {
	return disk.IsRegular(path) && !holds(path, 0, `{"v":`)
}

// holds reports whether a file has text at that offset, as far as the file goes.
func holds(path string, offset int64, text string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	found := make([]byte, len(text))
	n, _ := file.ReadAt(found, offset)
	return string(found[:n]) == text[:n]
}

// NewRecorder returns a recorder that gives out whole lines in each write. It warns once if it can't.
func NewRecorder(out io.Writer, warn func(format string, args ...any)) *Recorder {
	return &Recorder{out: out, warn: warn}
}

// Settle writes what is pending, and from then on each line at once.
func (r *Recorder) Settle() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.settled = true
	r.flush()
}

func (r *Recorder) flush() {
	if len(r.pending) > 0 && !r.failed {
		if _, err := r.out.Write(r.pending); err != nil {
			r.failed = true
			r.warn("the trace ends here: %v", err)
		}
	}
	r.pending = r.pending[:0]
	if cap(r.pending) > 2*flushSize {
		r.pending = nil
	}
}

// Channel records one server's part of a trace.
type Channel struct {
	recorder *Recorder
	mask     *masker
	prefix   []byte // the members that all its lines share
}

// Channel returns the channel for a server. Unless showSecrets is set, it masks the server's secrets, also those
// that are learnt later, and whatever else looks like a credential.
func (r *Recorder) Channel(server string, secrets *secret.Redactor, showSecrets bool) *Channel {
	c := &Channel{recorder: r, prefix: slices.Concat(
		[]byte(`","run":`+strconv.Itoa(os.Getpid())+`,"server":`), rawjson.Quote(server), []byte(`,"direction":"`))}
	if !showSecrets {
		c.mask = newMasker(secrets)
	}
	return c
}

// write adds a line, whose last members are in the pieces.
func (c *Channel) write(direction, kind string, pieces ...[]byte) {
	r := c.recorder
	r.mu.Lock()
	defer r.mu.Unlock()
	first := len(r.pending) == 0
	text := strconv.AppendInt(append(r.pending, `{"v":`...), Version, 10)
	text = time.Now().UTC().AppendFormat(append(text, `,"time":"`...), time.RFC3339Nano)
	text = append(append(append(append(append(text, c.prefix...), direction...), `","kind":"`...), kind...), '"')
	for _, piece := range pieces {
		text = append(text, piece...)
	}
	r.pending = append(text, "}\n"...)
	if r.settled || len(r.pending) > flushSize {
		r.flush()
	} else if first {
		time.AfterFunc(flushAfter, func() {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.flush()
		})
	}
}

func (c *Channel) writeDetail(direction, kind string, detail Detail) {
	members := rawjson.MustMarshal(detail)
	members = members[1 : len(members)-1]
	if len(members) == 0 {
		c.write(direction, kind)
		return
	}
	c.write(direction, kind, []byte(","), members)
}

// Message records a JSON-RPC message, which must be valid JSON. Bytes that aren't UTF-8 become U+FFFD.
func (c *Channel) Message(direction string, text []byte) {
	text = c.mask.message(text, direction == Out)
	if !utf8.Valid(text) {
		text = []byte(string(bytes.Runes(text))) // one for each byte, as decoding gives, so that a replayed request matches
	}
	switch {
	case len(text) > wire.DefaultMaxMessageBytes:
		c.Stray(direction, []byte(tooLong))
	case bytes.IndexByte(text, '\n') < 0 && bytes.IndexByte(text, '\r') < 0:
		c.write(direction, KindMessage, []byte(`,"message":`), text)
	case len(text) > maxTextBytes:
		c.writeDetail(direction, KindMessage, Detail{Message: text})
	default:
		c.writeDetail(direction, KindMessage, Detail{Message: text, Text: string(text)})
	}
}

const tooLong = "(a line too long to record)"

// text masks before it cuts, so that no half of a secret shows.
func (c *Channel) text(text []byte) string {
	masked := c.mask.text(string(text))
	return masked[:min(len(masked), maxTextBytes)]
}

// failure records why a request, or with no id a connection, came to nothing.
func (c *Channel) failure(id rawjson.Value, cause *fault.Error) {
	if c.mask != nil {
		cause = cause.Redacted(c.mask.server).Redacted(&c.mask.sent)
	}
	members := rawjson.Object(rawjson.Field{Name: "request", Value: id}, rawjson.Field{Name: "failure", Value: fault.Record(cause)})
	c.write(In, KindFailure, []byte(","), members[1:len(members)-1])
}

// Stray records output that is no message.
func (c *Channel) Stray(direction string, text []byte) {
	c.writeDetail(direction, KindStray, Detail{Text: c.text(text)})
}

// Stderr records a line of the server's stderr, with its ending.
func (c *Channel) Stderr(line []byte) {
	c.writeDetail(In, KindStderr, Detail{Text: c.text(line)})
}

// Start records a child's start: its command, its folder, its PATH and the names of its variables.
func (c *Channel) Start(pid int, command []string, dir string, environ []string) {
	detail := Detail{PID: pid, Dir: dir, Command: c.mask.command(command)}
	for _, pair := range environ {
		name, value, _ := strings.Cut(pair, "=")
		detail.Variables = append(detail.Variables, name)
		if strings.EqualFold(name, "PATH") {
			detail.Path = value
		}
	}
	slices.Sort(detail.Variables)
	c.writeDetail(Out, KindStart, detail)
}

// Close records that the client ended the conversation, so that an exit after it is no crash.
func (c *Channel) Close() { c.write(Out, KindClose) }

// Exit records a child's end.
func (c *Channel) Exit(status int) { c.writeDetail(In, KindExit, Detail{ExitStatus: &status}) }

// Event records what passed in a session with the target.
func (c *Channel) Event(target *resolve.Target, event conn.Event) {
	switch event.Kind {
	case conn.Sent:
		c.Message(Out, event.Text)
	case conn.Received:
		c.Message(In, event.Text)
	case conn.Stray:
		c.Stray(In, event.Text)
	case conn.Stderr:
		c.Stderr(event.Text)
	case conn.Started:
		c.Start(event.PID, target.Entry().Argv(), target.Dir(), target.Environ())
	case conn.Closed:
		c.Close()
	case conn.Exited:
		c.Exit(event.ExitStatus)
	case conn.Failed:
		c.failure(event.Text, event.Failure)
	}
}
