package proc

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"mcpbus/internal/base/secret"
)

// pipeCapacity is the most that a child can have left unread in a pipe.
const pipeCapacity = 1 << 20

// outputPipe is a child's stdout or stderr.
type outputPipe struct {
	file        *os.File
	windingDown atomic.Bool
	lateBytes   int
}

// windDown makes the pipe end once what is in it has been read, even if a grandchild holds it open.
func (p *outputPipe) windDown() {
	p.windingDown.Store(true)
	if p.file.SetReadDeadline(time.Now().Add(drainTime)) != nil {
		time.AfterFunc(10*drainTime, func() { _ = p.file.Close() }) // Windows pipes take no deadline
	}
}

func (p *outputPipe) Read(buffer []byte) (int, error) {
	late := p.windingDown.Load()
	if late {
		if p.lateBytes > pipeCapacity {
			return 0, io.EOF
		}
		// Time that the reader spent elsewhere must not cut off the child's last output.
		_ = p.file.SetReadDeadline(time.Now().Add(drainTime))
	}
	n, err := p.file.Read(buffer)
	if late {
		p.lateBytes += n
	}
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, os.ErrClosed) {
		err = io.EOF
	}
	return n, err
}

// TailBytes is how much of stderr is kept at least. A shorter Child.Stderr is the whole of it.
const TailBytes = 64 << 10

// tail keeps the end of a stream that is read as fast as it is written.
type tail struct {
	done chan struct{}
	mu   sync.Mutex
	text []byte
}

func drain(stream io.Reader, onLine func([]byte), secrets *secret.Redactor) *tail {
	t := &tail{done: make(chan struct{})}
	go func() {
		defer close(t.done)
		if onLine == nil {
			_, _ = io.Copy(t, stream)
			return
		}
		lines := bufio.NewScanner(io.TeeReader(stream, t))
		lines.Split(splitLines(secrets))
		for lines.Scan() {
			onLine(lines.Bytes())
		}
	}()
	return t
}

// splitLines gives each line with its ending, and an overlong one in pieces that cut no secret in two.
func splitLines(secrets *secret.Redactor) bufio.SplitFunc {
	return func(text []byte, atEOF bool) (int, []byte, error) {
		end := bytes.IndexByte(text, '\n') + 1
		switch {
		case end > 0:
		case atEOF && len(text) > 0:
			end = len(text)
		case len(text) >= bufio.MaxScanTokenSize:
			end = secrets.Boundary(string(text), len(text)/2)
		default:
			return 0, nil, nil
		}
		return end, text[:end], nil
	}
}

func (t *tail) Write(text []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text = append(t.text, text...)
	if len(t.text) > 2*TailBytes {
		t.text = append(t.text[:0], t.text[len(t.text)-TailBytes:]...)
	}
	return len(text), nil
}

func (t *tail) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return string(t.text)
}
