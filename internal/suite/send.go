package suite

import (
	"context"
	"slices"
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/call"
	"mcpbus/internal/call/arguments"
	"mcpbus/internal/call/elicit"
	"mcpbus/internal/conn"
)

const (
	methodRead   = "resources/read"
	methodPrompt = "prompts/get"
)

// prepare returns a step's request, and the tool that it calls, if any.
func (r *runner) prepare(ctx context.Context, step *Step, args rawjson.Value) (request conn.Request, tool *call.Tool, err error) {
	switch {
	case step.Call != "":
		tool, err = r.findTool(ctx, step.Call, step.Fails && step.Expect != nil)
		if err != nil {
			return request, nil, err
		}
		if step.Fails {
			return tool.Request(args), tool, nil
		}
		request, err = r.server.tools.Prepare(ctx, tool, args)
	case step.Read != "":
		request = conn.Request{Method: methodRead, ReadOnly: true, Params: merged(rawjson.Object(rawjson.Field{Name: "uri", Value: rawjson.Quote(step.Read)}), args)}
	case step.Prompt != "":
		if !step.Fails {
			args = asText(args)
		} else if step.Expect == nil {
			err = r.findPrompt(ctx, step.Prompt)
		}
		request = conn.Request{Method: methodPrompt, ReadOnly: true, Params: rawjson.Object(
			rawjson.Field{Name: "name", Value: rawjson.Quote(step.Prompt)}, rawjson.Field{Name: "arguments", Value: args})}
	default:
		request = conn.Request{Method: step.Request, Params: args, AnyResult: true}
		if step.Request == wire.MethodCallTool {
			tool, err = r.findTool(ctx, rawjson.GetString(args, "name"), step.Expect != nil)
		}
	}
	return request, tool, err
}

// findTool returns a tool that may be called. With evenUnlisted, the server is left to refuse one that it lacks.
func (r *runner) findTool(ctx context.Context, name string, evenUnlisted bool) (*call.Tool, error) {
	tool, err := r.server.tools.Find(ctx, name)
	if evenUnlisted && fault.HasCode(err, fault.CodeUnknownTool) {
		return call.NewTool(name, nil), nil
	}
	return tool, err
}

// findPrompt fails for a prompt that the server doesn't list, whose refusal would pass for the one that a step wants.
func (r *runner) findPrompt(ctx context.Context, name string) error {
	prompts, err := r.server.session.List(ctx, conn.Prompts)
	if err == nil && !slices.ContainsFunc(prompts, func(prompt rawjson.Value) bool { return rawjson.GetString(prompt, "name") == name }) {
		return negative("unknown_prompt", "the server has no prompt %q; if it is meant to be unknown, add an expect", name)
	}
	return err
}

// askerFor returns who answers the server's questions during a step. Nobody is asked on the terminal.
func (r *runner) askerFor(step *Step) (asker *elicit.Asker, err error) {
	asker = &elicit.Asker{Answers: r.asker.Answers, AcceptDefaults: r.asker.AcceptDefaults, Hook: r.asker.Hook, Roots: r.asker.Roots, Warn: r.Warn}
	if step.Answers != nil {
		asker.AcceptDefaults = asker.AcceptDefaults || string(step.Answers) == "{}"
		asker.Answers, err = arguments.Parse(arguments.Input{Object: string(step.Answers)})
	}
	return asker, err
}

// send sends a step's request within its time, and answers what the server asks.
func (r *runner) send(ctx context.Context, step *Step, asker *elicit.Asker, request conn.Request, tool *call.Tool) (rawjson.Value, error) {
	session := r.server.session
	request.Timeout = duration(step.Timeout)
	if tool != nil {
		r.called[tool.Name] = true
	}
	return asker.Send(ctx, session.Target().Name(), request, func(ctx context.Context, request conn.Request) (rawjson.Value, error) {
		switch {
		case step.Call != "":
			return r.server.tools.Forward(ctx, tool, request, session.Do)
		case strings.HasPrefix(request.Method, "notifications/"):
			return rawjson.Value("{}"), session.Notify(ctx, request.Method, request.Params)
		}
		return session.Do(ctx, request)
	})
}

// merged returns over laid on base. Where both are objects, they are merged member by member.
func merged(base, over rawjson.Value) rawjson.Value {
	if base.Kind() != '{' || over.Kind() != '{' {
		return over
	}
	var fields []rawjson.Field
	for quoted, value := range rawjson.Members(over) {
		name := rawjson.String(quoted)
		fields = append(fields, rawjson.Field{Name: name, Value: merged(rawjson.Get(base, name), value)})
	}
	return rawjson.With(base, fields...)
}

// asText returns an object with each value as a string, which is all that a prompt takes.
func asText(object rawjson.Value) rawjson.Value {
	var fields []rawjson.Field
	for name, value := range rawjson.Members(object) {
		fields = append(fields, rawjson.Field{Name: rawjson.String(name), Value: rawjson.Quote(rawjson.Plain(value))})
	}
	return rawjson.Object(fields...)
}
