package cmd

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/batch"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
)

const (
	maxParallel = 1024
	// filterGrace is how long --jq may go on after an interrupt, for the lines that are still to be printed.
	filterGrace = time.Second
)

type batchFlags struct {
	on       bool
	parallel int
	failFast bool
	rate     batch.Rate
	stats    bool
}

func (f *batchFlags) declare(c *cobra.Command) {
	c.Flags().BoolVar(&f.on, "batch", false, "make one call for each line of stdin")
	c.Flags().IntVar(&f.parallel, "parallel", 1, "with --batch, run up to `N` calls at once")
	c.Flags().BoolVar(&f.failFast, "fail-fast", false, "with --batch, send no more after a line that is not ok")
	c.Flags().Var(&f.rate, "rate", "with --batch, send evenly and no faster than `RATE`, such as 20/s, 100/m or 1/5s")
	c.Flags().BoolVar(&f.stats, "stats", false, "with --batch, end with each tool's count, failures, speed and latency on stderr")
}

func (f *batchFlags) check(c *cobra.Command) error {
	for _, name := range [...]string{"parallel", "fail-fast", "rate", "stats"} {
		if !f.on && c.Flags().Changed(name) {
			return usageError("--%s needs --batch", name)
		}
	}
	if f.parallel < 1 || f.parallel > maxParallel {
		return usageError("--parallel takes a number from 1 to %d", maxParallel)
	}
	return nil
}

// runBatch calls a tool for each line. The target is nil if the command line names no server.
func (r *caller) runBatch(ctx context.Context, target *resolve.Target, words []string) error {
	r.questions.stdinTaken = true
	expectations := r.printer.TakeExpectations()
	lines, err := r.newBatchLines(ctx, target, words)
	if err != nil {
		return err
	}
	var stats *batch.Stats
	if r.batch.stats && !r.dryRun {
		stats = batch.NewStats()
	}
	var unfiltered error
	unchecked := expectations.WithoutResult()
	filtering, endFiltering := context.WithCancel(context.WithoutCancel(ctx))
	defer endFiltering()
	context.AfterFunc(ctx, func() { time.AfterFunc(filterGrace, endFiltering) })
	lines.expect = func(result rawjson.Value) error { return expectations.Check(filtering, result) }
	rate := r.batch.rate
	if r.dryRun {
		rate = 0
	}
	err = batch.Batch{
		Parallel: r.batch.parallel, FailFast: r.batch.failFast, MaxLineBytes: int(r.connect.maxMessageSize),
		Named: lines.tool == nil, Rate: rate, Stats: stats, Prepare: lines.prepare,
		Print: func(report rawjson.Value) error {
			unchecked = nil
			err := r.printer.PrintItemContext(filtering, report, format.View{})
			if !fault.HasCode(err, format.CodeFilterFailed) && !errors.Is(err, context.Canceled) {
				return err
			}
			// The call has already run, so its line must not be lost to the filter.
			unfiltered = cmp.Or(unfiltered, err)
			r.warnf("line %s is printed whole: %v", rawjson.Get(report, "line"), fault.From(err))
			return r.printer.PrintItemUnfiltered(report)
		},
		Flush: r.printer.Flush,
	}.Run(ctx, r.In)
	for _, summary := range stats.Summaries() {
		r.notef("%s", summary)
	}
	return cmp.Or(err, unfiltered, unchecked)
}
