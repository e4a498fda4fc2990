package cmd

import (
	"context"
	"fmt"
	"sync"

	"github.com/spf13/cobra"

	"mcpbus/internal/arguments"
	"mcpbus/internal/catalog"
	"mcpbus/internal/conn"
	"mcpbus/internal/fault"
	"mcpbus/internal/gateway"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve"
	"mcpbus/internal/task"
)

// caller calls the tools of one server, as the flags of call say.
type caller struct {
	*app
	given      argumentFlags
	data       bool
	noValidate bool
	detach     bool
	batch      batchFlags
	locked     lockedFlags

	session *conn.Session
	tools   *catalog.Toolbox
	guard   gateway.Check

	warned sync.Map // the warnings that were given
}

func newCall(a *app) *cobra.Command {
	call := &caller{app: a}
	c := &cobra.Command{
		Use:   "call SERVER TOOL [KEY=VALUE...]",
		Short: "Call a tool",
		Long: `Call a tool and print its result, exactly as the server wrote it. The tool may also be named mcp__SERVER__TOOL.

KEY=VALUE is typed by the tool's schema: pin=007 stays a string, n=7 is a number, a.b=1 nests, and a
repeated key or '["a","b"]' fills an array. KEY:=JSON is literal JSON. A required argument that has a
default is filled in. Nothing is sent if the arguments fail the schema, or it doesn't declare a KEY.

A result with isError exits 1, and its text goes to stderr. With --data, --jq, -o text or -o table
nothing goes to stdout; otherwise the result is printed whole.
One that breaks the tool's outputSchema is printed with a warning.

If the call runs as a task, it is waited for. If the server asks something, you are asked on a terminal;
a script answers with --answer, --accept-defaults or --on-elicit, or else gets exit code 9.

With --batch, each line of stdin is an object of arguments, or {"tool", "arguments"} if TOOL is left
out. Each line of output is {"line", "ok", "result"} or {"line", "ok", "error"}, in input order.`,
		Example: `  mcpbus call add a=2 b=3 -- mcpbus demo
  mcpbus call github search_issues query=is:open perPage=5 --jq '.content[0].text'
  mcpbus call db query sql='select 1' --data --config .mcp.json
  jq -c '{path: .}' files.jsonl | mcpbus call fs read_text_file --batch --parallel 8`,
		RunE: call.run,
	}
	call.given.declare(c)
	call.addDataFlag(c)
	c.Flags().BoolVar(&call.detach, "detach", false, "start the call as a task and print its handle, for 'mcpbus task'")
	c.Flags().BoolVar(&call.noValidate, "no-validate", false, "check neither the arguments nor the result against a schema, and call a tool that isn't listed")
	call.batch.declare(c)
	call.locked.declare(c)
	a.addServerFlags(c)
	a.addOutputFlags(c)
	a.addLimitFlag(c)
	c.MarkFlagsMutuallyExclusive("detach", "batch")
	c.MarkFlagsMutuallyExclusive("detach", "data")
	return c
}

func (call *caller) addDataFlag(c *cobra.Command) {
	c.Flags().BoolVar(&call.data, "data", false, "print only the payload: structuredContent, or else the text parsed as JSON")
}

func (call *caller) run(c *cobra.Command, args []string) error {
	if err := call.batch.check(c); err != nil {
		return err
	}
	if call.configReadsStdin() && call.batch.on {
		return usageError("stdin cannot hold both the configuration and the arguments").WithHint("give the configuration as --config <(...)")
	}
	target, words, err := call.serverAndTool(c, args)
	if err != nil {
		return err
	}
	if call.batch.on {
		call.questions.stdinTaken = true
		return call.runBatch(c.Context(), target, words)
	}
	if len(words) == 0 {
		return usageError("name a tool of server %q", target.Name()).WithHint("'mcpbus tools list --brief' shows them")
	}
	parsed, err := call.given.parse(words[1:], call.freeStdin())
	if err != nil {
		return err
	}
	tool, err := call.open(c.Context(), target, words[0])
	if err != nil {
		return err
	}
	built, err := call.build(c.Context(), parsed, tool.Schema)
	if err != nil {
		return err
	}
	if call.detach {
		return call.runDetached(c.Context(), tool, built)
	}
	show, done := call.progress()
	result, err := call.callTool(c.Context(), tool, built, show)
	done()
	if err != nil {
		return err
	}
	if err := call.printResult(toolLabel(tool), result); err != nil {
		return err
	}
	call.checkResult(c.Context(), tool, result)
	return nil
}

// open connects and, unless name is empty, finds that tool. A denied one starts no server.
func (call *caller) open(ctx context.Context, target *resolve.Target, name string) (_ *catalog.Tool, err error) {
	if name != "" {
		if err := catalog.Permit(target, name); err != nil {
			return nil, err
		}
	}
	if call.guard, err = call.locked.guard(target); err != nil {
		return nil, err
	}
	if call.session, err = call.dial(ctx, target, listening, call.locked.adjust); err != nil {
		return nil, err
	}
	if call.tools = call.toolbox(call.session); call.batch.on && call.locked.asked() {
		call.tools.Connection = call.session.Connection
	}
	if name == "" {
		return nil, nil
	}
	return call.find(ctx, name)
}

// find returns a tool that may be called.
func (call *caller) find(ctx context.Context, name string) (*catalog.Tool, error) {
	tool, err := call.tools.Find(ctx, name)
	if call.noValidate && (fault.HasCode(err, catalog.CodeUnknownTool) || conn.RPCCode(err) != 0) {
		tool, err = catalog.NewTool(name, nil), nil
	}
	if err == nil {
		err = call.guard(call.session, "tool", tool.Name, tool.Definition)
	}
	if err != nil {
		return nil, err
	}
	return tool, catalog.Permit(call.session.Target(), tool.Name)
}

// build types the arguments of the command line, and refuses a key that the schema doesn't declare.
func (call *caller) build(ctx context.Context, parsed *arguments.Parsed, schema rawjson.Value) (rawjson.Value, error) {
	built, err := parsed.Build(schema)
	if err != nil || call.noValidate {
		return built, err
	}
	whole := built
	if call.batch.on {
		whole = nil // each line has the rest
	}
	if err := parsed.CheckKeys(ctx, schema, whole); err != nil {
		return nil, call.refused(err)
	}
	return built, nil
}

// send calls the tool, and checks its result.
func (call *caller) send(ctx context.Context, tool *catalog.Tool, args rawjson.Value, onProgress func(rawjson.Value)) (rawjson.Value, error) {
	result, err := call.callTool(ctx, tool, args, onProgress)
	if err == nil {
		call.checkResult(ctx, tool, result)
	}
	return result, err
}

// callTool checks the arguments and calls the tool.
func (call *caller) callTool(ctx context.Context, tool *catalog.Tool, args rawjson.Value, onProgress func(rawjson.Value)) (rawjson.Value, error) {
	args, err := call.checkArguments(ctx, tool, args)
	if err != nil {
		return nil, err
	}
	request := tool.Request(args)
	request.OnProgress = onProgress
	return call.attend(ctx, call.session, request, func(ctx context.Context, request conn.Request) (rawjson.Value, error) {
		return task.Call(ctx, call.session, tool, request)
	})
}

// checkArguments returns the arguments to send, with the defaults of the required ones that are missing.
func (call *caller) checkArguments(ctx context.Context, tool *catalog.Tool, args rawjson.Value) (rawjson.Value, error) {
	if call.noValidate {
		return args, nil
	}
	verdict := tool.Check(ctx, args)
	switch {
	case ctx.Err() != nil:
		return nil, fault.From(ctx.Err()).WithOutcome(fault.NotSent)
	case verdict.Refusal != nil:
		return nil, call.refused(verdict.Refusal)
	case verdict.Unchecked != nil:
		call.warnOnce("cannot check the arguments against the schema of %q: %v", tool.Name, verdict.Unchecked)
	}
	for _, warning := range verdict.Warnings {
		call.warnOnce("%s", warning)
	}
	return verdict.Arguments, nil
}

func (call *caller) refused(refusal error) error {
	failure := fault.From(refusal)
	failure.Server = call.session.Target().Name()
	return failure
}

// checkResult warns of a result that breaks the tool's outputSchema.
func (call *caller) checkResult(ctx context.Context, tool *catalog.Tool, result rawjson.Value) {
	if call.noValidate {
		return
	}
	problem, unchecked := tool.OutputProblem(ctx, result)
	if problem != "" {
		call.warnOnce("the result of %q breaks its outputSchema, so a host may refuse it: %s", tool.Name, call.session.Redact(problem))
	} else if unchecked != nil && ctx.Err() == nil {
		call.warnOnce("cannot check the result against the outputSchema of %q: %v", tool.Name, unchecked)
	}
}

// warnOnce leaves out a warning that an earlier line of a batch has caused.
func (call *caller) warnOnce(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	_, repeated := call.warned.LoadOrStore(warning, true)
	if !repeated {
		call.warnf("%s", warning)
	}
}

// runDetached starts the call as a task, and prints its handle.
func (call *caller) runDetached(ctx context.Context, tool *catalog.Tool, args rawjson.Value) error {
	args, err := call.checkArguments(ctx, tool, args)
	if err != nil {
		return err
	}
	var handle rawjson.Value
	result, err := call.attend(ctx, call.session, tool.Request(args), func(ctx context.Context, request conn.Request) (result rawjson.Value, err error) {
		result, handle, err = task.Detach(ctx, call.session, tool, request)
		return result, err
	})
	if err != nil {
		return err
	}
	if handle == nil {
		call.notef("the server answered at once, so this is the result and there is no task")
		return call.printResult(toolLabel(tool), result)
	}
	if err := (task.Sessions{Data: call.dirs.Data}).Keep(call.session, rawjson.GetString(handle, "taskId")); err != nil {
		call.warnf("the task has started, but later commands may not reach it: %v", err)
	}
	return call.printTask(call.session, handle)
}
