package main

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// bench is one case while it runs, and its figures afterwards.
type bench struct {
	benchCase
	ctx    context.Context
	dir    string   // the working folder of every process, empty at first
	home   string   // their HOME, beside dir
	env    []string // their whole environment
	buffer []byte   // takes what they print

	rounds int           // each contender is timed at least this often,
	budget time.Duration // and until it has run this long

	contenders []*contender
	skipped    string
	cleanups   []func()
}

// abort is the panic that ends a case early; without an error, as skipped.
type abort struct{ err error }

func (b *bench) execute() (err error) {
	b.buffer, b.rounds, b.budget = make([]byte, 1<<20), *rounds, *budget
	defer func() {
		switch stopped := recover().(type) {
		case nil:
		case abort:
			err = stopped.err
		default:
			panic(stopped)
		}
	}()
	defer b.cleanUp()
	b.startAfresh()
	b.run(b)
	return nil
}

// startAfresh ends what the case has started so far, and gives it new folders.
func (b *bench) startAfresh() {
	b.cleanUp()
	root, err := os.MkdirTemp("", "bench")
	b.must(err)
	b.cleanups = []func(){func() { _ = os.RemoveAll(root) }}
	b.dir, b.home = filepath.Join(root, "work"), filepath.Join(root, "home")
	b.env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.home, "MCPBUS_HOME=" + filepath.Join(b.home, "mcpbus")}
	b.must(os.Mkdir(b.dir, 0o700))
	b.must(os.Mkdir(b.home, 0o700))
}

func (b *bench) cleanUp() {
	for _, cleanup := range slices.Backward(b.cleanups) {
		cleanup()
	}
	b.cleanups = nil
}

// must ends the case as failed if err is not nil.
func (b *bench) must(err error) {
	if err != nil {
		panic(abort{err})
	}
}

// need skips the case unless the programs are on PATH.
func (b *bench) need(programs ...string) {
	for _, program := range programs {
		if !installed(program) {
			b.skipped = program + " is not on PATH"
			panic(abort{})
		}
	}
}

func installed(program string) bool {
	_, err := exec.LookPath(program)
	return err == nil
}

// write makes a file and its folders, and returns its whole path. A relative path starts at b.dir.
func (b *bench) write(path, text string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.dir, path)
	}
	b.must(os.MkdirAll(filepath.Dir(path), 0o700))
	b.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

// remove deletes a file or folder of b.dir, if it is there.
func (b *bench) remove(name string) { b.must(os.RemoveAll(filepath.Join(b.dir, name))) }

func (b *bench) emptyHome() { b.must(errors.Join(os.RemoveAll(b.home), os.Mkdir(b.home, 0o700))) }

func (b *bench) process(ctx context.Context, args []string) *exec.Cmd {
	process := exec.CommandContext(ctx, args[0], args[1:]...)
	process.Dir, process.Env, process.WaitDelay = b.dir, b.env, time.Second
	return process
}

// setup runs a command that is not measured, and returns its stdout.
func (b *bench) setup(args ...string) string {
	out, err := (&contender{b: b, args: args}).capture(launchPlain)
	b.must(err)
	return string(out)
}

// teardown runs a command when the case ends, however it ends.
func (b *bench) teardown(args ...string) {
	b.cleanups = append(b.cleanups, func() { _ = b.process(context.WithoutCancel(b.ctx), args).Run() })
}

// race measures the contenders that were added since the last race. A first run checks each one's answer,
// warms the caches and takes its peak memory. Then they take turns, so that noise falls on all alike.
func (b *bench) race() {
	var field []*contender
	for _, c := range b.contenders {
		if c.raced || c.absent {
			continue
		}
		c.raced = true
		err := c.verify()
		if err != nil && c.isPeer {
			c.failure = err.Error()
			continue
		}
		b.must(err)
		field = append(field, c)
	}
	if *check {
		return
	}
	// A slow peer would leave the others few rounds, so each contender stops when it has used its own budget.
	const maxRounds = 300
	times, spent := make([][]time.Duration, len(field)), make([]time.Duration, len(field))
	for round := range maxRounds {
		for turn := range field {
			i := (turn + round) % len(field)
			if b.wantsMore(len(times[i]), spent[i]) {
				elapsed, err := field[i].run(io.Discard, launchPlain)
				b.must(err)
				times[i], spent[i] = append(times[i], elapsed), spent[i]+elapsed
			}
		}
	}
	for i, c := range field {
		slices.Sort(times[i])
		c.time = time.Duration(float64(times[i][len(times[i])/2]) / c.operations)
	}
}

// wantsMore reports whether to time a contender again. One that has used its budget many times over stops early.
func (b *bench) wantsMore(runs int, spent time.Duration) bool {
	return spent < b.budget || runs < b.rounds && (runs < 3 || spent < time.Duration(b.rounds)*b.budget)
}
