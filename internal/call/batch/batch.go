// Package batch runs a stream of input lines as calls, and reports each in input order, in bounded memory.
package batch

import (
	"cmp"
	"context"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// Batch says how to run the lines.
type Batch struct {
	Parallel     int
	FailFast     bool
	MaxLineBytes int
	// Call runs one line, which is a JSON object. A result that is not ok is reported all the same.
	Call func(ctx context.Context, object rawjson.Value) (result rawjson.Value, ok bool, err error)
	// Print and Flush write the reports. They are never called concurrently.
	Print func(report rawjson.Value) error
	Flush func() error
}

// windowPerWorker is how many reports may wait behind a slow call, for each call that may run.
const windowPerWorker = 8

// run is the state of one Run.
type run struct {
	Batch
	stop  context.CancelFunc // no further line is sent
	dirty chan struct{}

	mu            sync.Mutex
	moved         *sync.Cond
	waiting       map[int]rawjson.Value // by order; nil for a line that was not sent
	next          int
	lines, failed int   // of those that were reported
	firstFailed   int   // its number in the input
	cutShort      []int // the lines that an interrupt left with an unknown outcome
	err           error
}

// Run reads input to its end. Its error is that of the input, the output or ctx, or else says how many lines failed.
func (b Batch) Run(ctx context.Context, input io.Reader) error {
	sending, stop := context.WithCancel(ctx)
	defer stop()
	r := &run{Batch: b, stop: stop, dirty: make(chan struct{}, 1), waiting: map[int]rawjson.Value{}}
	r.moved = sync.NewCond(&r.mu)
	jobs := make(chan job, b.Parallel+16)
	unread := make(chan error, 1)
	go func() {
		defer close(jobs)
		unread <- read(sending, input, b.MaxLineBytes, jobs)
	}()

	var workers, flusher sync.WaitGroup
	for range b.Parallel {
		workers.Go(func() { r.work(ctx, sending, jobs) })
	}
	flusher.Go(func() {
		for range r.dirty {
			if len(jobs) > 0 {
				time.Sleep(time.Millisecond) // more reports are coming, and can share the write
			}
			r.mu.Lock()
			r.fail(r.Flush())
			r.mu.Unlock()
		}
	})
	workers.Wait()
	close(r.dirty)
	flusher.Wait()
	if len(r.cutShort) > 0 && r.err == nil {
		return interrupted(r.cutShort)
	}
	err := cmp.Or(r.err, ctx.Err())
	if err == nil && sending.Err() == nil {
		err = <-unread
	}
	if err == nil && r.failed > 0 {
		return fault.New(fault.Negative, "batch_failed", "%d of %d lines failed", r.failed, r.lines).
			WithHint(`see the lines with "ok":false; the first is line %d`, r.firstFailed)
	}
	return err
}

// interrupted names the lines that may have run, since a filter may hide their reports.
func interrupted(lines []int) error {
	slices.Sort(lines)
	numbers := make([]string, len(lines))
	for i, line := range lines {
		numbers[i] = strconv.Itoa(line)
	}
	return fault.New(fault.Interrupted, "interrupted", "interrupted; lines with an unknown outcome: %s", strings.Join(numbers, ", ")).
		WithHint("they may have run, so check before you send them again").WithOutcome(fault.Unknown)
}

func (r *run) work(ctx, sending context.Context, jobs <-chan job) {
	for {
		select {
		case <-sending.Done():
			return
		case j, more := <-jobs:
			if !more {
				return
			}
			if sending.Err() != nil {
				r.finish(j, nil, true)
				return
			}
			report, ok := r.call(ctx, j)
			if !ok && r.FailFast {
				r.stop()
			}
			r.finish(j, report, ok)
		}
	}
}

// call returns a line's report: {line, ok, result} or {line, ok, error}.
func (r *run) call(ctx context.Context, j job) (report rawjson.Value, ok bool) {
	var value rawjson.Value
	err := j.err
	if err == nil {
		value, ok, err = r.Call(ctx, j.text)
	}
	member := `,"result":`
	if err != nil {
		failure := fault.From(err)
		member, value, ok = `,"error":`, rawjson.MustMarshal(failure), false
		if ctx.Err() != nil && failure.Outcome == fault.Unknown {
			r.mu.Lock()
			r.cutShort = append(r.cutShort, j.line)
			r.mu.Unlock()
		}
	}
	report = strconv.AppendInt(append(make([]byte, 0, len(value)+48), `{"line":`...), int64(j.line), 10)
	report = strconv.AppendBool(append(report, `,"ok":`...), ok)
	return append(append(append(report, member...), value...), '}'), ok
}

// finish prints the report once those before it are out, and holds the worker back if too many wait.
func (r *run) finish(j job, report rawjson.Value, ok bool) {
	order := j.order
	r.mu.Lock()
	defer r.mu.Unlock()
	if !ok {
		r.failed++
		r.firstFailed = min(cmp.Or(r.firstFailed, j.line), j.line)
	}
	r.waiting[order] = report
	if order != r.next {
		for order-r.next >= windowPerWorker*r.Parallel {
			r.moved.Wait()
		}
		return
	}
	for ready := true; ready; report, ready = r.waiting[r.next] {
		delete(r.waiting, r.next)
		r.next++
		if report != nil && r.err == nil {
			r.lines++
			r.fail(r.Print(report))
		}
	}
	r.moved.Broadcast()
	select {
	case r.dirty <- struct{}{}: // reports that come close together share a write
	default:
	}
}

func (r *run) fail(err error) {
	if err != nil && r.err == nil {
		r.err = err
		r.stop()
	}
}
