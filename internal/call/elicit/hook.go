package elicit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/proc"
	"mcpbus/internal/base/rawjson"
)

// Hook is a shell command of the user's that answers questions. The question reaches it only on stdin.
type Hook struct {
	Command  string
	OnStderr func(line []byte)
}

const hookHint = `it must exit 0 and print {"action": "accept", "content": {…}}, or the action "decline" or "cancel"`

func (h Hook) run(ctx context.Context, q question) (action string, content rawjson.Value, err error) {
	command, args := proc.Shell(h.Command)
	output, err := proc.Run(ctx, proc.Spec{Command: command, Args: args, Environ: os.Environ(), OnStderr: h.OnStderr}, append(q.whole(), '\n'))
	text := bytes.TrimSpace(bytes.TrimPrefix(output.Stdout, []byte("\ufeff")))
	action = rawjson.GetString(text, "action")
	switch invalid := rawjson.Validate(text); {
	case ctx.Err() != nil:
		return "", nil, context.Cause(ctx)
	case errors.Is(err, proc.ErrTooMuchOutput):
		return "", nil, hookFailure(q, err.Error())
	case err != nil:
		return "", nil, hookFailure(q, "did not start: "+err.Error())
	case output.Status.Code != 0:
		return "", nil, hookFailure(q, fmt.Sprintf("exited with status %d", output.Status.Code))
	case invalid != nil:
		return "", nil, hookFailure(q, "printed no JSON: "+rawjson.Explain(text, invalid))
	case !slices.Contains([]string{accept, decline, cancel}, action):
		return "", nil, hookFailure(q, "printed no known action")
	}
	return action, rawjson.Get(text, "content"), nil
}

func hookFailure(q question, what string) error {
	return q.failure(fault.NeedsInput, "hook_failed", "got no answer: the --on-elicit command %s", what).WithHint(hookHint)
}

// fill has the hook complete a form. What it gives overrides what the flags gave.
func (h Hook) fill(ctx context.Context, q question, f *form) (rawjson.Value, error) {
	action, content, err := h.run(ctx, q)
	if err != nil || action != accept {
		return reply(action, nil), err
	}
	if content != nil && content.Kind() != '{' && content.Kind() != 'n' {
		return nil, hookFailure(q, `gave a "content" that is not an object`)
	}
	var given []rawjson.Field
	for name, value := range rawjson.Members(content) {
		if value.Kind() == 'n' { // as jq gives for what it lacks; no form takes it
			continue
		}
		given = append(given, rawjson.Field{Name: rawjson.String(name), Value: value})
		if field := f.field(rawjson.String(name)); field != nil {
			if problem := field.check(value); problem != "" {
				return nil, hookFailure(q, "gave a value that the form refuses: "+problem)
			}
			field.value = value
		}
	}
	if missing := f.missing(); len(missing) > 0 {
		return nil, hookFailure(q, "left out the required field "+string(rawjson.Quote(missing[0].name)))
	}
	return reply(accept, rawjson.With(f.content(), given...)), nil
}
