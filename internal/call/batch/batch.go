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
	Named        bool   // each line names its tool; otherwise it is only arguments
	Rate         Rate   // zero for no limit
	Stats        *Stats // may be nil
	// Prepare does all that comes before a line's call, so a line that fails here was not sent.
	Prepare func(ctx context.Context, line Line) (Call, error)
	// Print and Flush write the reports. They are never called concurrently.
	Print func(report rawjson.Value) error
	Flush func() error
}

// Call is a line that is ready to be sent. Its names count in the statistics, even if Prepare then failed.
type Call struct {
	Server, Tool string
	// Send makes the call. A result is reported even if it is not ok, or comes with an error.
	Send func(ctx context.Context) (result rawjson.Value, ok bool, err error)
}

// windowPerWorker is how many reports may wait behind a slow call, for each call that may run.
const windowPerWorker = 8

// run is the state of one Run.
type run struct {
	Batch
	stop  context.CancelFunc // no further line is sent
	dirty chan struct{}
	pacer pacer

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
		unread <- b.read(sending, input, jobs)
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
		failure := fault.New(fault.Negative, "batch_failed", "%d of %d lines failed", r.failed, r.lines).
			WithHint(`see the lines with "ok":false; the first is line %d`, r.firstFailed)
		if b.FailFast {
			failure.AppendHint("a line of input that has no report was not sent")
		}
		return failure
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
			report, ok := r.call(ctx, sending, j)
			if !ok && r.FailFast {
				r.stop()
			}
			r.finish(j, report, ok)
		}
	}
}

// call returns a line's report, or none if the batch stopped while the line waited for its turn.
func (r *run) call(ctx, sending context.Context, j job) (report rawjson.Value, ok bool) {
	var call Call
	err := j.err
	if err == nil {
		call, err = r.Prepare(ctx, j.Line)
	}
	if err != nil {
		r.Stats.addUnsent(call)
		return j.report(nil, false, fault.From(err).WithOutcome(fault.NotSent)), false
	}
	if !r.pacer.wait(sending, r.Rate) {
		return nil, true
	}
	started := time.Now()
	result, ok, err := call.Send(ctx)
	r.Stats.addSent(call, started, ok && err == nil)
	if err == nil {
		return j.report(result, ok, nil), ok
	}
	failure := fault.From(err)
	if ctx.Err() != nil && failure.Outcome == fault.Unknown {
		r.mu.Lock()
		r.cutShort = append(r.cutShort, j.line)
		r.mu.Unlock()
	}
	return j.report(result, false, failure), false
}

// report returns {line, id, ok, result, error, input}, with the members that apply.
func (j job) report(result rawjson.Value, ok bool, failure *fault.Error) rawjson.Value {
	report := strconv.AppendInt(append(make([]byte, 0, len(result)+len(j.id)+48), `{"line":`...), int64(j.line), 10)
	add := func(name string, value rawjson.Value) {
		if len(value) > 0 {
			report = append(append(report, name...), value...)
		}
	}
	add(`,"id":`, j.id)
	report = strconv.AppendBool(append(report, `,"ok":`...), ok)
	add(`,"result":`, result)
	if failure != nil {
		add(`,"error":`, rawjson.MustMarshal(failure))
	}
	if !ok {
		add(`,"input":`, j.input)
	}
	return append(report, '}')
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
