package suite

import (
	"cmp"
	"context"
	"maps"

	"github.com/mark3labs/mcp-go/mcp"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/secret"
	"mcpbus/internal/call"
	"mcpbus/internal/call/elicit"
	"mcpbus/internal/conn"
	"mcpbus/internal/format"
)

// testState is what a test's steps hand on to each other.
type testState struct {
	variables     format.Variables
	stored, taken []rawjson.Value // snapshots
	exchanged     []rawjson.Value // each step's arguments and result
}

// secrets returns the values that the test has seen under a secret's name. A failure may quote one without that name.
func (t *testState) secrets() *secret.Redactor {
	const shortest = 8
	var values []string
	for _, value := range t.exchanged {
		for s := range rawjson.Scalars(value) {
			if !s.IsName && len(s.Text) >= shortest && secret.MemberIsSecret(s.Name()) {
				values = append(values, s.Text)
			}
		}
	}
	return secret.NewRedactor(values...)
}

// runStep returns why a step fails, or nil.
func (r *runner) runStep(ctx context.Context, step *Step, state *testState) *Failure {
	if err := r.server.ended(); err != nil {
		return failureAt(step.node, negative(fault.From(err).Code, "before this step: %v", err))
	}
	args := step.Arguments
	if args == nil {
		args = rawjson.Value("{}")
	}
	if step.With != "" {
		over, err := state.evaluate(ctx, "with", step.With, args)
		if err == nil && over.Kind() != '{' {
			err = negative(format.CodeFilterFailed, "with must give an object")
		}
		if err != nil {
			return failureAt(step.node.Get("with"), err)
		}
		args = merged(args, over)
	}
	asker, err := r.askerFor(step)
	if err != nil {
		return failureAt(step.node.Get("answers"), err)
	}
	result, err := r.exchange(ctx, step, asker, args)
	state.exchanged = append(state.exchanged, args, result)
	if err == nil && step.Wait != "" {
		err = r.server.outlast(ctx, duration(step.Wait))
	}
	err = cmp.Or(err, r.server.takeStray())
	if err != nil {
		failure := failureAt(step.node, err)
		if cause := fault.From(err); cause.Kind == fault.NeedsInput && step.Answers == nil {
			failure.Message += "; give the step answers"
		} else if cause.Kind == fault.NeedsInput {
			failure.Message += "; check the names in the step's answers"
		} else if cause.Kind == fault.Usage && cause.Code == fault.CodeUnknownTool {
			failure.Message = cause.WithHints()
			if step.Fails {
				failure.Message += "; if the tool is meant to be unknown, add an expect"
			}
		}
		return failure
	}
	if step.Answers != nil && !asker.WasAsked() {
		return failureAt(step.node.Get("answers"), negative("not_asked", "the step has answers, but the server asked nothing"))
	}
	if failure := state.expect(ctx, step, result); failure != nil {
		return failure
	}
	if step.Snapshot != "" {
		if failure := r.snapshot(ctx, step, state, result); failure != nil {
			return failure
		}
	}
	return state.capture(ctx, step, result)
}

// exchange sends a step, and returns what its filters see if the server succeeded or refused as the step says.
// For a JSON-RPC error that is {"error": …}.
func (r *runner) exchange(ctx context.Context, step *Step, asker *elicit.Asker, args rawjson.Value) (rawjson.Value, error) {
	request, tool, err := r.prepare(ctx, step, args)
	if err != nil {
		return nil, err
	}
	result, err := r.send(ctx, step, asker, request, tool)
	if err != nil {
		if refusal := fault.From(err); step.Fails && refusal.Kind == fault.RPC && refusal.RPC != nil {
			if conn.RPCCode(err) == mcp.METHOD_NOT_FOUND && step.Expect == nil {
				return nil, negative(refusal.Code, "%v; if the method is meant to be unknown, add an expect", err)
			}
			return rawjson.Object(rawjson.Field{Name: "error", Value: refusal.RPC}), nil
		}
		return nil, err
	}
	switch refused := call.IsError(result); {
	case refused && !step.Fails:
		return nil, negative("tool_error", "the tool failed: %s", format.ResultText(r.masked(result)))
	case !refused && step.Fails:
		return nil, negative("unexpected_success", "the step should fail, but it succeeded")
	case tool == nil:
		return result, nil
	}
	problem, unchecked := tool.OutputProblem(ctx, result)
	if problem != "" {
		return nil, negative("invalid_output", "the result of %q breaks its outputSchema: %s", tool.Name, problem)
	}
	if unchecked != nil && ctx.Err() == nil {
		r.Warn("%s: cannot check the result against the outputSchema of %q: %v", step.node.Position(), tool.Name, unchecked)
	}
	return result, nil
}

func (r *runner) masked(value rawjson.Value) rawjson.Value {
	return r.server.session.Target().Redactor().RedactJSON(value)
}

// snapshot compares a step's part of a result with the stored one. It is always masked, since it is meant to be committed.
func (r *runner) snapshot(ctx context.Context, step *Step, state *testState, result rawjson.Value) *Failure {
	at := step.node.Get("snapshot")
	// The whole is masked too, since the filter may drop the name that marks a value as secret.
	value, err := state.evaluate(ctx, "snapshot", step.Snapshot, r.masked(result))
	if err != nil {
		return failureAt(at, err)
	}
	index := len(state.taken)
	state.taken = append(state.taken, sorted(r.masked(value)))
	if r.Update {
		return nil
	}
	if index >= len(state.stored) {
		return failureAt(at, negative("snapshot_missing", "there is no snapshot yet; write it with --update"))
	}
	changes := difference(state.stored[index], state.taken[index])
	if changes == "" {
		return nil
	}
	failure := failureAt(at, negative("snapshot_differs", "the result (+) differs from the snapshot (-); if it is right, run with --update"))
	failure.Diff = changes
	return failure
}

// expect returns a failure at the first expectation that a result doesn't meet, with a line for each such.
func (t *testState) expect(ctx context.Context, step *Step, result rawjson.Value) (failure *Failure) {
	for i, node := range step.expectNodes() {
		expectation, err := format.CompileExpectations("expect", step.Expect[i:i+1], t.variables)
		if err == nil {
			err = expectation.Check(ctx, result)
		}
		if err != nil && failure == nil {
			failure = failureAt(node, err)
		} else if err != nil {
			failure.Message += "\n" + err.Error()
		}
	}
	return failure
}

// capture sets the step's variables, for the steps after it.
func (t *testState) capture(ctx context.Context, step *Step, result rawjson.Value) *Failure {
	captured := format.Variables{}
	for _, member := range step.node.Get("capture").Members() {
		value, err := t.evaluate(ctx, "capture "+member.Name(), step.Capture[member.Name()], result)
		if err != nil {
			return failureAt(member.Value, err)
		}
		captured[member.Name()] = value
	}
	maps.Copy(t.variables, captured)
	return nil
}

// evaluate returns a filter's only output. Null is refused, since that is what a mistyped path gives.
func (t *testState) evaluate(ctx context.Context, label, expression string, input rawjson.Value) (rawjson.Value, error) {
	filter, err := format.CompileFilter(label, expression, t.variables)
	if err != nil {
		return nil, err
	}
	switch outputs, err := filter.Outputs(ctx, input); {
	case err != nil:
		return nil, err
	case len(outputs) != 1:
		return nil, negative(format.CodeFilterFailed, "%s: %s gave %d values, not one; [ ] around it makes a list", label, expression, len(outputs))
	case outputs[0].Kind() == 'n':
		return nil, negative(format.CodeFilterFailed, "%s: %s gave null", label, expression)
	default:
		return outputs[0], nil
	}
}
