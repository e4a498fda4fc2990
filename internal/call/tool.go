package call

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/base/wire"
	"mcpbus/internal/call/arguments"
	"mcpbus/internal/conn"
)

// Tool is a tool that can be called.
type Tool struct {
	Name        string
	Definition  rawjson.Value // as the server listed it; absent if it didn't
	Schema      rawjson.Value // of its input
	ReadOnly    bool
	TaskSupport string // required, optional or neither, in version 2025-11-25

	input, output func() (*arguments.Validator, error)
}

// NewTool reads a tool's definition.
func NewTool(name string, definition rawjson.Value) *Tool {
	schema := rawjson.Get(definition, "inputSchema")
	output := rawjson.Get(definition, "outputSchema")
	if output.Kind() != '{' {
		output = nil
	}
	return &Tool{
		Name: name, Definition: definition, Schema: schema,
		ReadOnly:    rawjson.IsTrue(rawjson.Get(definition, "annotations", "readOnlyHint")),
		TaskSupport: rawjson.GetString(definition, "execution", "taskSupport"),
		input:       sync.OnceValues(func() (*arguments.Validator, error) { return arguments.Compile(schema) }),
		output:      sync.OnceValues(func() (*arguments.Validator, error) { return arguments.CompileOutput(output) }),
	}
}

// Check judges arguments by the tool's schema. A schema that won't compile refuses nothing.
func (t *Tool) Check(ctx context.Context, args rawjson.Value) arguments.Verdict {
	validator, err := t.input()
	if err != nil {
		return arguments.Verdict{Arguments: args, Unchecked: err}
	}
	return validator.Check(ctx, args)
}

// maxChecked bounds the memory that checking a result takes, which is several times its size.
const maxChecked = 8 << 20

// OutputProblem says how a result breaks the tool's outputSchema, or else why its check was given up.
// The doctor judges the schema itself.
func (t *Tool) OutputProblem(ctx context.Context, result rawjson.Value) (problem string, unchecked error) {
	validator, err := t.output()
	if validator == nil && err == nil || IsError(result) {
		return "", nil
	}
	structured := rawjson.Get(result, "structuredContent")
	if structured == nil {
		return "it has no structuredContent", nil
	}
	if len(structured) > maxChecked {
		return "", fmt.Errorf("it is larger than %d MiB", maxChecked>>20)
	}
	problems, unchecked := validator.Problems(ctx, structured)
	return strings.Join(problems[:min(len(problems), 3)], "; "), unchecked
}

// Request returns the request that calls the tool.
func (t *Tool) Request(args rawjson.Value) conn.Request {
	return conn.Request{Method: wire.MethodCallTool, ReadOnly: t.ReadOnly, Params: rawjson.Object(
		rawjson.Field{Name: "name", Value: rawjson.Quote(t.Name)},
		rawjson.Field{Name: "arguments", Value: args})}
}

// IsError reports whether a tool's result says that the tool failed, also as "true" or 1.
func IsError(result rawjson.Value) bool { return rawjson.MeansTrue(rawjson.Get(result, "isError")) }
