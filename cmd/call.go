package cmd

import (
	"context"

	"github.com/spf13/cobra"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
	"mcpbus/internal/resolve"
)

// caller is one run of call, or of another command that prints a tool's result.
type caller struct {
	*app
	given      argumentFlags
	data       bool
	outputFile string
	saveDir    string
	noValidate bool
	detach     bool
	dryRun     bool
	batch      batchFlags
	locked     lockedFlags

	saved   format.Store // in saveDir
	session *conn.Session
	tools   *call.Caller
}

func newCall(a *app) *cobra.Command {
	r := &caller{app: a}
	c := &cobra.Command{
		Use:   "call SERVER TOOL [KEY=VALUE...]",
		Short: "Call a tool",
		Long: `Call a tool and print its result, exactly as the server wrote it. The tool may also be named mcp__SERVER__TOOL.

KEY=VALUE is typed by the tool's schema: pin=007 stays a string, n=7 is a number, a.b=1 nests, and a
repeated key or '["a","b"]' fills an array. KEY:=JSON is literal JSON. A required argument that has a
default is filled in. Nothing is sent if the arguments fail the schema, or it doesn't declare a KEY.

A result with isError exits 1, and its text goes to stderr. With --data, --jq, -O, --save or
-o text|table|csv nothing goes to stdout; otherwise the result is printed whole.
One that breaks the tool's outputSchema is printed with a warning.

If the call runs as a task, it is waited for. If the server asks something, you are asked on a terminal;
a script answers with --answer, --accept-defaults or --on-elicit, or else gets exit code 9.

With --batch, each line of stdin is an object of arguments, or {"tool", "arguments"} if TOOL is left
out; such a line may also have "server" and "id". Each line of output is {"line", "ok", "result"} or
{"line", "ok", "error", "input"}, in input order.`,
		Example: `  mcpbus call add a=2 b=3 -- mcpbus demo
  mcpbus call add a=2 b=3 --expect '.structuredContent.sum == 5' -- mcpbus demo
  mcpbus call github search_issues query=is:open perPage=5 --jq '.content[0].text'
  mcpbus call db query sql='select 1' --data --config .mcp.json
  jq -c '{path: .}' files.jsonl | mcpbus call fs read_text_file --batch --parallel 8`,
		RunE: r.run,
	}
	r.given.declare(c)
	c.Flags().BoolVar(&r.detach, "detach", false, "start the call as a task and print its handle, for 'mcpbus task'")
	c.Flags().BoolVar(&r.noValidate, "no-validate", false, "check neither the arguments nor the result against a schema, and call a tool that isn't listed")
	c.Flags().BoolVar(&r.dryRun, "dry-run", false, "find the tool, check the arguments and print the request, but call nothing")
	r.batch.declare(c)
	r.locked.declare(c)
	a.addServerFlags(c)
	a.addOutputFlags(c)
	a.addLimitFlag(c)
	r.addResultFlags(c)
	c.MarkFlagsMutuallyExclusive("detach", "batch")
	c.MarkFlagsMutuallyExclusive("detach", "data")
	for _, name := range []string{"output-file", "save"} {
		c.MarkFlagsMutuallyExclusive(name, "batch")
		c.MarkFlagsMutuallyExclusive(name, "detach")
	}
	return c
}

func (r *caller) run(c *cobra.Command, args []string) error {
	ctx := c.Context()
	if err := r.batch.check(c); err != nil {
		return err
	}
	if err := r.checkStreamFormat(c, false); err != nil && r.batch.on {
		return err
	}
	if r.selection.ReadsStdin() && r.batch.on {
		return usageError("stdin cannot hold both the configuration and the arguments").WithHint("give the configuration as --config <(...)")
	}
	if r.batch.on && len(args) == 0 { // each line names its server
		return r.runBatch(ctx, nil, nil)
	}
	target, words, err := r.serverAndTool(c, args)
	if err != nil {
		return err
	}
	if r.batch.on {
		r.questions.stdinTaken = true
		return r.runBatch(ctx, target, words)
	}
	if len(words) == 0 {
		return usageError("name a tool of server %q", target.Name()).WithHint("'mcpbus tools list --brief' shows them")
	}
	parsed, err := r.given.parse(words[1:], r.freeStdin())
	if err != nil {
		return err
	}
	if err := r.open(target); err != nil {
		return err
	}
	tool, err := r.tools.Find(ctx, words[0])
	if err != nil {
		return err
	}
	built, err := r.tools.Build(ctx, parsed, tool.Schema, false)
	if err != nil {
		return err
	}
	request, err := r.tools.Prepare(ctx, tool, built)
	if err != nil {
		return err
	}
	if r.dryRun {
		return r.printer.Print(unsentRequest(r.tools, request), format.View{})
	}
	if err := r.prepareDestination(); err != nil {
		return err
	}
	if r.detach {
		return r.runDetached(ctx, tool, request)
	}
	show, done := r.progress()
	request.OnProgress = show
	result, err := r.tools.Send(ctx, tool, request)
	done()
	if err != nil {
		return err
	}
	return r.printChecked(ctx, tool, result)
}

// unsentRequest is what --dry-run prints for a call.
func unsentRequest(tools *call.Caller, request conn.Request) rawjson.Value {
	return rawjson.Object(
		rawjson.Field{Name: "server", Value: rawjson.Quote(tools.Session().Target().Name())},
		rawjson.Field{Name: "method", Value: rawjson.Quote(request.Method)},
		rawjson.Field{Name: "params", Value: request.Params})
}

// runDetached starts the call as a task, and prints its handle.
func (r *caller) runDetached(ctx context.Context, tool *call.Tool, request conn.Request) error {
	result, handle, err := r.tools.Detach(ctx, tool, request)
	if err != nil {
		return err
	}
	if handle == nil {
		r.notef("the server answered at once, so this is the result and there is no task")
		return r.printChecked(ctx, tool, result)
	}
	if err := (call.TaskSessions{Data: r.dirs.Data}).Keep(r.session, rawjson.GetString(handle, "taskId")); err != nil {
		r.warnf("the task has started, but later commands may not reach it: %v", err)
	}
	return r.printTask(r.session, handle)
}

// open makes the session and its caller, as the flags say. It doesn't connect yet.
func (r *caller) open(target *resolve.Target) error {
	file, err := r.locked.read()
	if err != nil {
		return err
	}
	if r.session, err = r.newSession(target, listening, r.locked.adjust); err != nil {
		return err
	}
	r.onExit(r.session.Close)
	r.tools = r.newCaller(r.session, call.Options{Lock: file, NoValidate: r.noValidate})
	return nil
}

// newCaller completes the options with what every command gives a caller.
func (a *app) newCaller(session *conn.Session, options call.Options) *call.Caller {
	options.Asker, options.Warn = a.questions.asker, a.warnf
	options.OnList = func(tools []rawjson.Value) { a.remember(session.Target(), conn.Tools, tools) }
	return call.New(session, options)
}

// printChecked prints a result before it checks it, so that no schema holds a result back.
func (r *caller) printChecked(ctx context.Context, tool *call.Tool, result rawjson.Value) error {
	if err := r.printResult("tool "+string(rawjson.Quote(tool.Name)), result); err != nil {
		return err
	}
	r.tools.CheckResult(ctx, tool, result)
	return nil
}
