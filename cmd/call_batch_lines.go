package cmd

import (
	"context"
	"strings"
	"sync"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call"
	"mcpbus/internal/call/batch"
	"mcpbus/internal/conn"
	"mcpbus/internal/resolve"
)

// maxBatchServers bounds the processes and connections that the lines of one batch keep open.
const maxBatchServers = 256

// batchLines turns the lines of a batch into calls.
type batchLines struct {
	*caller
	// What the command line names, or nil. Its arguments go to every call, and override a line's.
	server     *call.Caller
	tool       *call.Tool
	withShared func(rawjson.Value) (rawjson.Value, error)
	expect     func(result rawjson.Value) error

	mu      sync.Mutex
	servers map[string]*call.Caller // by the word that names each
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
	b := &batchLines{caller: r, withShared: parsed.Over(nil), servers: map[string]*call.Caller{}}
	if target == nil {
		if r.selection.HasOverrides() {
			return nil, usageError("-H and -e need exactly one server").WithHint("name it on the command line")
		}
		return b, nil
	}
	if err := r.open(target); err != nil {
		return nil, err
	}
	b.server = r.tools
	if !target.Unnamed() || resolve.IsURL(target.Name()) {
		b.servers[target.Name()] = b.server
	}
	if name == "" {
		if err := b.server.Admit(); err != nil {
			return nil, err
		}
		return b, b.server.Session().Connect(ctx)
	}
	if b.tool, err = b.server.Find(ctx, name); err != nil {
		return nil, err
	}
	b.withShared = parsed.Over(b.tool.Schema)
	_, err = b.server.Build(ctx, parsed, b.tool.Schema, true)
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

func (b *batchLines) find(ctx context.Context, line batch.Line) (server *call.Caller, tool *call.Tool, err error) {
	server, name := b.server, line.Tool
	switch {
	case b.tool != nil && !b.locked.asked():
		return server, b.tool, nil
	case b.tool != nil: // the server may have been started again, and no longer match the lock
		name = b.tool.Name
	case line.Server != "":
		server, err = b.serverNamed(line.Server)
	case server != nil:
	case strings.HasPrefix(name, "mcp__"):
		var target *resolve.Target
		if target, name, err = b.loader.ServerOfTool(name); err == nil {
			server, err = b.serverNamed(target.Name())
		}
	default:
		err = usageError("the line names no server").WithHint(`give it a "server", or name one on the command line`)
	}
	if err != nil {
		return nil, nil, err
	}
	tool, err = server.Find(ctx, name)
	return server, tool, err
}

// serverNamed returns the caller for a configured name or a URL, which passes the gate at its first use.
func (b *batchLines) serverNamed(word string) (*call.Caller, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	switch known := b.servers[word]; {
	case known != nil:
		return known, nil
	case b.selection.HasOverrides():
		return nil, usageError("-H and -e are for the server on the command line, and the line names another").
			WithHint("put them in that server's entry, or run a batch for each server")
	case len(b.servers) == maxBatchServers:
		return nil, usageError("a batch takes at most %d servers", maxBatchServers).WithHint("split it")
	}
	chosen, err := b.loader.Named(word)
	if err != nil {
		return nil, err
	}
	if chosen.Err != nil {
		return nil, chosen.Err
	}
	if err := b.open(chosen.Target); err != nil {
		return nil, err
	}
	b.servers[word] = b.tools
	return b.tools, nil
}

// send makes a line's call, and judges the result whole before any limit cuts it.
func (b *batchLines) send(ctx context.Context, server *call.Caller, tool *call.Tool, request conn.Request) (result rawjson.Value, ok bool, err error) {
	if b.dryRun {
		result = unsentRequest(server, request)
		return result, true, b.judge(result, fault.NotSent)
	}
	if result, err = server.Send(ctx, tool, request); err != nil {
		return nil, false, err
	}
	server.CheckResult(ctx, tool, result)
	ok = !call.IsError(result)
	if ok && b.data {
		if result, err = b.store().Payload(result); err != nil {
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
