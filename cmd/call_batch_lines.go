package cmd

import (
	"context"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/call/batch"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

// batchLines turns the lines of a batch into calls.
type batchLines struct {
	*caller
	servers    *batch.Servers
	tool       *call.Tool                                 // of the command line, or nil
	withShared func(rawjson.Value) (rawjson.Value, error) // lays the command line's arguments over a line's
	expect     func(result rawjson.Value) error
}

// newBatchLines connects to the server of the command line and finds its tool, so that a fault there ends the batch.
func (r *caller) newBatchLines(ctx context.Context, target *resolve.Target, words []string) (*batchLines, error) {
	name := ""
	if len(words) > 0 {
		name, words = words[0], words[1:]
	} else if r.given.object != "" || len(r.given.files) > 0 {
		return nil, usageError("--args and --file need a TOOL")
	}
	parsed, err := r.given.parse(words, nil)
	if err != nil {
		return nil, err
	}
	servers, err := batch.NewServers(&r.loader, target, r.selection.HasOverrides(), func(target *resolve.Target) (*call.Caller, error) {
		err := r.open(target)
		return r.tools, err
	})
	if err != nil {
		return nil, err
	}
	b, server := &batchLines{caller: r, servers: servers, withShared: parsed.Over(nil)}, servers.Default()
	if server == nil {
		return b, nil
	}
	if name == "" {
		if err := server.Admit(); err != nil {
			return nil, err
		}
		return b, server.Session().Connect(ctx)
	}
	b.tool, err = server.Find(ctx, name)
	if err != nil {
		return nil, err
	}
	b.withShared = parsed.Over(b.tool.Schema)
	_, err = server.Build(ctx, parsed, b.tool.Schema, true)
	return b, err
}

// prepare finds a line's tool and checks its arguments.
func (b *batchLines) prepare(ctx context.Context, line batch.Line) (batch.Call, error) {
	server, tool, err := b.find(ctx, line)
	if err != nil {
		return batch.Call{}, err
	}
	prepared := batch.Call{Server: server.Session().Target().Name(), Tool: tool.Name}
	args, err := b.withShared(line.Arguments)
	if err != nil {
		return prepared, err
	}
	request, err := server.Prepare(ctx, tool, args)
	prepared.Send = func(ctx context.Context) (rawjson.Value, bool, error) { return b.send(ctx, server, tool, request) }
	return prepared, err
}

func (b *batchLines) find(ctx context.Context, line batch.Line) (*call.Caller, *call.Tool, error) {
	if b.tool == nil {
		return b.servers.Find(ctx, line)
	}
	if !b.locked.asked() {
		return b.servers.Default(), b.tool, nil
	}
	// The server may have been started again, and no longer match the lock.
	return b.servers.Find(ctx, batch.Line{Tool: b.tool.Name})
}

// send makes a line's call, and judges the result whole before any limit cuts it.
func (b *batchLines) send(ctx context.Context, server *call.Caller, tool *call.Tool, request conn.Request) (result rawjson.Value, ok bool, err error) {
	if b.dryRun {
		result = unsentRequest(server, request)
		return result, true, b.judge(result, fault.NotSent)
	}
	result, err = server.Send(ctx, tool, request)
	if err != nil {
		return nil, false, err
	}
	server.CheckResult(ctx, tool, result)
	ok = !call.IsError(result)
	if ok && b.data {
		result, err = b.store().Payload(result)
		if err != nil {
			return nil, false, err
		}
	}
	if ok {
		err = b.judge(result, fault.Failed)
	}
	result, _ = b.store().Limit(result, b.output.maxTokens)
	return result, ok, err
}

// judge applies --expect. A failure gets the outcome.
func (b *batchLines) judge(result rawjson.Value, outcome fault.Outcome) error {
	if err := b.expect(result); err != nil {
		return fault.From(err).WithOutcome(outcome)
	}
	return nil
}
