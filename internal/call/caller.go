// Package call is the one way in which a tool is called: deny rule, lock, connect, find, validate, send, check.
package call

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
	"mcpbus/internal/call/elicit"
	"mcpbus/internal/conn"
	"mcpbus/internal/lock"
	"mcpbus/internal/resolve"
)

// Options say how strict a Caller is, and who hears of what happens.
type Options struct {
	Lock       *lock.File // if not nil, a tool must be just as it is there
	NoValidate bool       // check nothing against a schema, and call a tool that isn't listed
	Asker      *elicit.Asker
	OnList     func(tools []rawjson.Value)
	Warn       func(format string, args ...any)
}

// Caller calls the tools of one server. It is safe for concurrent use.
type Caller struct {
	session   *conn.Session
	options   Options
	rules     atomic.Pointer[resolve.Target]
	guard     *lock.Guard
	notLocked error
	warned    sync.Map

	mu          sync.Mutex
	listedOn    context.Context // the connection that gave the definitions
	definitions map[string]rawjson.Value
	tools       map[string]*Tool
}

// New returns a caller for a session, which need not be connected yet.
func New(session *conn.Session, options Options) *Caller {
	c := &Caller{session: session, options: options}
	c.rules.Store(session.Target())
	if options.Lock != nil {
		c.guard, c.notLocked = options.Lock.Guard(session.Target().Name())
	}
	return c
}

// Session returns the session that the caller was made for.
func (c *Caller) Session() *conn.Session { return c.session }

// Build types the arguments of a command line, and refuses a key that the schema doesn't declare.
// With partial, each line of a batch has more of them.
func (c *Caller) Build(ctx context.Context, parsed *arguments.Parsed, schema rawjson.Value, partial bool) (rawjson.Value, error) {
	built, err := parsed.Build(schema)
	for _, key := range parsed.KeptAsText(built) {
		c.warnOnce("the JSON text of %q is sent as one element, not as the array; write %s:=JSON to say which you mean", key, key)
	}
	if err != nil || c.options.NoValidate {
		return built, err
	}
	if err := parsed.CheckKeys(ctx, schema, built, partial); err != nil {
		return nil, c.refused(err)
	}
	return built, nil
}

// Prepare checks arguments, fills in the defaults of required ones, and returns the request that Send takes.
func (c *Caller) Prepare(ctx context.Context, tool *Tool, args rawjson.Value) (conn.Request, error) {
	if c.options.NoValidate {
		return tool.Request(args), nil
	}
	verdict := tool.Check(ctx, args)
	switch {
	case ctx.Err() != nil:
		return conn.Request{}, fault.From(ctx.Err()).WithOutcome(fault.NotSent)
	case verdict.Refusal != nil:
		return conn.Request{}, c.refused(verdict.Refusal)
	case verdict.Unchecked != nil:
		c.warnOnce("cannot check the arguments against the schema of %q: %v", tool.Name, verdict.Unchecked)
	}
	for _, warning := range verdict.Warnings {
		c.warnOnce("%s", warning)
	}
	return tool.Request(verdict.Arguments), nil
}

// Send calls a tool, answers what the server asks on the way, and waits for its task if it runs as one.
func (c *Caller) Send(ctx context.Context, tool *Tool, request conn.Request) (rawjson.Value, error) {
	return c.options.Asker.Send(ctx, c.session.Target().Name(), request, func(ctx context.Context, request conn.Request) (rawjson.Value, error) {
		return c.Forward(ctx, tool, request, c.session.Do)
	})
}

// Forward is Send for a relay, which passes questions on and has its own way to send a request.
// A task that nobody waits for any longer is cancelled, as a request would be.
func (c *Caller) Forward(ctx context.Context, tool *Tool, request conn.Request, send conn.Sender) (rawjson.Value, error) {
	result, task, err := start(ctx, c.session, request, tool.TaskSupport == "required", send)
	if task == nil {
		return result, err
	}
	return awaitTask(ctx, c.session, task, request)
}

// Detach starts a call as a task and returns that without waiting. A modern server may give the result instead.
func (c *Caller) Detach(ctx context.Context, tool *Tool, request conn.Request) (result, task rawjson.Value, err error) {
	result, err = c.options.Asker.Send(ctx, c.session.Target().Name(), request, func(ctx context.Context, request conn.Request) (result rawjson.Value, err error) {
		result, task, err = detach(ctx, c.session, tool, request)
		return result, err
	})
	return result, task, err
}

// CheckResult warns of a result that breaks the tool's outputSchema.
func (c *Caller) CheckResult(ctx context.Context, tool *Tool, result rawjson.Value) {
	if c.options.NoValidate {
		return
	}
	problem, unchecked := tool.OutputProblem(ctx, result)
	if problem != "" {
		c.warnOnce("the result of %q breaks its outputSchema, so a host may refuse it: %s", tool.Name, problem)
	} else if unchecked != nil && ctx.Err() == nil {
		c.warnOnce("cannot check the result against the outputSchema of %q: %v", tool.Name, unchecked)
	}
}

// Call is Prepare, Send and CheckResult in one.
func (c *Caller) Call(ctx context.Context, tool *Tool, args rawjson.Value) (rawjson.Value, error) {
	request, err := c.Prepare(ctx, tool, args)
	if err != nil {
		return nil, err
	}
	result, err := c.Send(ctx, tool, request)
	if err == nil {
		c.CheckResult(ctx, tool, result)
	}
	return result, err
}

func (c *Caller) refused(refusal error) error {
	failure := fault.From(refusal)
	failure.Server = c.session.Target().Name()
	return failure
}

// warnOnce leaves out a warning that an earlier call has caused.
func (c *Caller) warnOnce(format string, args ...any) {
	warning := fmt.Sprintf(format, args...)
	_, repeated := c.warned.LoadOrStore(warning, true)
	if !repeated {
		c.options.Warn("%s", warning)
	}
}
