package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// contender is one command line in a race.
type contender struct {
	b     *bench
	label string
	args  []string

	stdin      string
	answer     string
	minBytes   int
	operations float64
	exitCode   int
	endless    bool // is interrupted once it has printed its answer
	isFloor    bool // is timed to its last byte
	isPeer     bool
	prepare    func()

	absent, raced bool
	failure       string        // why a peer dropped out
	time          time.Duration // the median, for one operation
	peak          int64         // bytes resident, children left out; 0 if unknown
	goals         []goal
}

// command adds a contender.
func (b *bench) command(label string, args ...string) *contender {
	c := &contender{b: b, label: label, args: args, operations: 1}
	b.contenders = append(b.contenders, c)
	return c
}

func (b *bench) mcpbus(args ...string) *contender {
	return b.command("mcpbus", append([]string{"mcpbus"}, args...)...)
}

// bare adds the cost of starting mcpbus at all.
func (b *bench) bare() *contender {
	return b.command("--version", "mcpbus", "--version").prints("mcpbus")
}

// stock adds mcp-go's typed client; see ./stock for its arguments.
func (b *bench) stock(args ...string) *contender {
	return b.command("stock client", append([]string{"stock"}, args...)...)
}

// peer adds another project's program.
func (b *bench) peer(label string, args ...string) *contender {
	return b.command(label, args...).byPeer(args[0])
}

// byPeer says that another project's program does the work. If that is not on PATH or can't do the job, its goals are left out.
func (c *contender) byPeer(program string) *contender {
	c.isPeer, c.absent = true, !installed(program)
	return c
}

func (c *contender) as(label string) *contender { c.label = label; return c }

// prints requires this text in the output, so that a quick failure can't pass for speed.
func (c *contender) prints(answer string) *contender { c.answer = answer; return c }

// printsAtLeast requires that many bytes of output.
func (c *contender) printsAtLeast(size int) *contender { c.minBytes = size; return c }

// reads gives the contender a file as its stdin.
func (c *contender) reads(path string) *contender { c.stdin = path; return c }

// does says that one run does n operations. Its time is then that of one.
func (c *contender) does(n int) *contender { c.operations = float64(n); return c }

// doesOnly says that one run does a part of a series of equal steps. Its time is then scaled up to the whole.
func (c *contender) doesOnly(part, whole int) *contender {
	c.operations = float64(part) / float64(whole)
	return c
}

// exits requires an exit code other than 0.
func (c *contender) exits(code int) *contender { c.exitCode = code; return c }

// interrupted ends a command that would run for ever, once it has printed its answer.
func (c *contender) interrupted() *contender { c.endless = true; return c.exits(130) }

// after runs prepare, unmeasured, before each run.
func (c *contender) after(prepare func()) *contender { c.prepare = prepare; return c }

// run runs the contender once. Its output is read as by a quick reader at the end of a pipe.
func (c *contender) run(out io.Writer, launch launcher) (time.Duration, error) {
	if c.prepare != nil {
		c.prepare()
	}
	ctx, cancel := context.WithTimeout(c.b.ctx, 2*time.Minute)
	defer cancel()
	process := c.b.process(ctx, c.args)
	if c.endless {
		process.Cancel = func() error { return process.Process.Signal(os.Interrupt) }
		out = io.MultiWriter(out, &lookout{text: []byte(c.answer), seen: cancel})
	}
	if c.stdin != "" {
		stdin, err := os.Open(c.stdin)
		if err != nil {
			return 0, err
		}
		defer stdin.Close()
		process.Stdin = stdin
	}
	stderr, err := os.Create(filepath.Join(c.b.home, "..", "stderr"))
	if err != nil {
		return 0, err
	}
	defer stderr.Close()
	reader, writer, err := os.Pipe()
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	defer writer.Close()
	process.Stdout, process.Stderr = writer, stderr

	lastByte := make(chan time.Time, 1)
	start := time.Now()
	go func() { lastByte <- drain(reader, out, c.b.buffer) }()
	code, peak, err := launch(process, func() { _ = writer.Close() })
	c.peak = max(c.peak, peak)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", c, err)
	}
	end := time.Now()
	_ = reader.SetReadDeadline(end.Add(time.Second)) // a child that it left behind may hold the pipe
	if printed := <-lastByte; c.isFloor || printed.After(end) {
		end = printed
	}
	if code != c.exitCode {
		said, _ := os.ReadFile(stderr.Name())
		return 0, fmt.Errorf("%s: exit code %d\n%.2000s", c, code, said)
	}
	if state := process.ProcessState; *cpu && state != nil {
		return state.UserTime() + state.SystemTime(), nil
	}
	return end.Sub(start), nil
}

// drain copies a pipe until it ends, and returns the time of its last byte.
func drain(pipe io.Reader, out io.Writer, buffer []byte) (last time.Time) {
	for {
		n, err := pipe.Read(buffer)
		if err != nil {
			return last
		}
		last = time.Now()
		_, _ = out.Write(buffer[:n])
	}
}

// lookout calls seen when a text has been written to it.
type lookout struct {
	text, recent []byte
	seen         func()
}

func (l *lookout) Write(p []byte) (int, error) {
	l.recent = append(l.recent[max(0, len(l.recent)-len(l.text)):], p...)
	if bytes.Contains(l.recent, l.text) {
		l.seen()
	}
	return len(p), nil
}

// launcher starts a process, calls started and waits for its end. peak is 0 if it can't tell.
type launcher func(process *exec.Cmd, started func()) (code int, peak int64, err error)

func launchPlain(process *exec.Cmd, started func()) (code int, peak int64, err error) {
	if err := process.Start(); err != nil {
		return 0, 0, err
	}
	started()
	err = process.Wait()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode(), 0, nil
	}
	return 0, 0, err
}

func (c *contender) String() string { return fmt.Sprintf("%.200s", strings.Join(c.args, " ")) }

func (c *contender) capture(launch launcher) ([]byte, error) {
	var out bytes.Buffer
	_, err := c.run(&out, launch)
	return out.Bytes(), err
}

// verify checks the answer and, unless that is all that is wanted, takes the peak memory.
func (c *contender) verify() error {
	launch := launchWeighed
	if *check {
		launch = launchPlain
	}
	out, err := c.capture(launch)
	if err == nil && c.peak == 0 && !*check { // now and then a process is gone before it can be weighed
		_, err = c.run(io.Discard, launch)
	}
	switch {
	case err != nil:
		return err
	case !bytes.Contains(out, []byte(c.answer)):
		return fmt.Errorf("%s: printed no %q in %.300q", c, c.answer, out)
	case len(out) < c.minBytes:
		return fmt.Errorf("%s: printed %d bytes, want %d or more", c, len(out), c.minBytes)
	}
	return nil
}
