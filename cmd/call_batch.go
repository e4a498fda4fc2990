package cmd

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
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
}

func (f *batchFlags) declare(c *cobra.Command) {
	c.Flags().BoolVar(&f.on, "batch", false, "make one call for each line of stdin, over one connection")
	c.Flags().IntVar(&f.parallel, "parallel", 1, "with --batch, run up to `N` calls at once")
	c.Flags().BoolVar(&f.failFast, "fail-fast", false, "with --batch, send no more after a line that is not ok")
}

func (f *batchFlags) check(c *cobra.Command) error {
	switch {
	case !f.on && (f.failFast || c.Flags().Changed("parallel")):
		return usageError("--parallel and --fail-fast need --batch")
	case f.parallel < 1 || f.parallel > maxParallel:
		return usageError("--parallel takes a number from 1 to %d", maxParallel)
	}
	return nil
}

// runBatch calls a tool for each line. Arguments on the command line go to every call, and override a line's.
func (r *caller) runBatch(ctx context.Context, target *resolve.Target, words []string) error {
	name := ""
	if len(words) > 0 {
		name, words = words[0], words[1:]
	} else if r.given.object != "" || len(r.given.files) > 0 {
		return usageError("--args and --file need a TOOL")
	}
	parsed, err := r.given.parse(words, nil)
	if err != nil {
		return err
	}
	if err := r.open(target); err != nil {
		return err
	}
	var tool *call.Tool
	if name != "" {
		tool, err = r.tools.Find(ctx, name)
	} else if err = r.tools.Admit(); err == nil {
		err = r.session.Connect(ctx)
	}
	if err != nil {
		return err
	}
	var schema rawjson.Value
	if tool != nil {
		schema = tool.Schema
	}
	if _, err := r.tools.Build(ctx, parsed, schema, true); err != nil {
		return err
	}
	withShared := parsed.Over(schema)
	var unfiltered error
	filtering, endFiltering := context.WithCancel(context.WithoutCancel(ctx))
	defer endFiltering()
	context.AfterFunc(ctx, func() { time.AfterFunc(filterGrace, endFiltering) })
	err = batch.Batch{
		Parallel: r.batch.parallel, FailFast: r.batch.failFast, MaxLineBytes: int(r.connect.maxMessageSize),
		Call: func(ctx context.Context, line rawjson.Value) (rawjson.Value, bool, error) {
			line, err := withShared(line)
			if err != nil {
				return nil, false, err
			}
			return r.runLine(ctx, tool, line)
		},
		Print: func(report rawjson.Value) error {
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
	return cmp.Or(err, unfiltered)
}

// runLine calls the tool with a line's arguments. With no tool, the line names one.
func (r *caller) runLine(ctx context.Context, tool *call.Tool, args rawjson.Value) (result rawjson.Value, ok bool, err error) {
	if tool == nil {
		var name string
		if name, args, err = batch.Named(args); err == nil {
			tool, err = r.tools.Find(ctx, name)
		}
	} else if r.locked.asked() { // the server may have been started again
		tool, err = r.tools.Find(ctx, tool.Name)
	}
	if err != nil {
		return nil, false, err
	}
	if result, err = r.tools.Call(ctx, tool, args); err != nil {
		return nil, false, err
	}
	ok = !call.IsError(result)
	if ok && r.data {
		result, err = r.store().Payload(result)
	}
	if err == nil {
		result, _ = r.store().Limit(result, r.output.maxTokens)
	}
	return result, ok, err
}
