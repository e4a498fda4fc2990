package cmd

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"mcpbus/internal/batch"
	"mcpbus/internal/catalog"
	"mcpbus/internal/fault"
	"mcpbus/internal/format"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve"
	"mcpbus/internal/tuning"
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
func (call *caller) runBatch(ctx context.Context, target *resolve.Target, words []string) error {
	name := ""
	if len(words) > 0 {
		name, words = words[0], words[1:]
	} else if call.given.object != "" || len(call.given.files) > 0 {
		return usageError("--args and --file need a TOOL")
	}
	parsed, err := call.given.parse(words, nil)
	if err != nil {
		return err
	}
	tool, err := call.open(ctx, target, name)
	if err != nil {
		return err
	}
	var schema rawjson.Value
	if tool != nil {
		schema = tool.Schema
	}
	if _, err := call.build(ctx, parsed, schema); err != nil {
		return err
	}
	withShared := parsed.Over(schema)
	var unfiltered error
	filtering, endFiltering := context.WithCancel(context.WithoutCancel(ctx))
	defer endFiltering()
	context.AfterFunc(ctx, func() { time.AfterFunc(filterGrace, endFiltering) })
	stdin, restore := tuning.ForManyMessagesFrom(call.In)
	defer restore()
	err = batch.Batch{
		Parallel: call.batch.parallel, FailFast: call.batch.failFast, MaxLineBytes: int(call.connect.maxMessageSize),
		Call: func(ctx context.Context, line rawjson.Value) (rawjson.Value, bool, error) {
			line, err := withShared(line)
			if err != nil {
				return nil, false, err
			}
			return call.runLine(ctx, tool, line)
		},
		Print: func(report rawjson.Value) error {
			err := call.printer.PrintItemContext(filtering, report, format.View{})
			if !fault.HasCode(err, format.CodeFilterFailed) && !errors.Is(err, context.Canceled) {
				return err
			}
			// The call has run, and so may later ones have.
			unfiltered = cmp.Or(unfiltered, err)
			call.warnf("line %s is printed whole: %v", rawjson.Get(report, "line"), fault.From(err))
			return call.printer.PrintItemUnfiltered(report)
		},
		Flush: call.printer.Flush,
	}.Run(ctx, stdin)
	return cmp.Or(err, unfiltered)
}

// runLine calls the tool with a line's arguments. With no tool, the line names one.
func (call *caller) runLine(ctx context.Context, tool *catalog.Tool, args rawjson.Value) (result rawjson.Value, ok bool, err error) {
	if tool == nil {
		var name string
		if name, args, err = batch.Named(args); err == nil {
			tool, err = call.find(ctx, name)
		}
	} else if call.locked.asked() { // the server may have been started again
		tool, err = call.find(ctx, tool.Name)
	}
	if err != nil {
		return nil, false, err
	}
	if result, err = call.send(ctx, tool, args, nil); err != nil {
		return nil, false, err
	}
	if ok = !isToolError(result); ok && call.data {
		result, err = call.payload(result)
	}
	if err == nil {
		result, _ = call.store().Limit(result, call.output.maxTokens)
	}
	return result, ok, err
}
