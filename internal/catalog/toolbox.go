package catalog

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"mcpbus/internal/arguments"
	"mcpbus/internal/conn"
	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
	"mcpbus/internal/resolve"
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
		output:      sync.OnceValues(func() (*arguments.Validator, error) { return arguments.Compile(output) }),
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

// maxChecked is the size of result at which checking it would take as long as the rest of a call.
const maxChecked = 256 << 10

// OutputProblem says how a result breaks the tool's outputSchema, or else why its check was given up.
// The doctor judges the schema itself.
func (t *Tool) OutputProblem(ctx context.Context, result rawjson.Value) (problem string, unchecked error) {
	if len(result) > maxChecked {
		return "", nil
	}
	validator, err := t.output()
	if validator == nil && err == nil || rawjson.IsTrue(rawjson.Get(result, "isError")) {
		return "", nil
	}
	structured := rawjson.Get(result, "structuredContent")
	if structured == nil {
		return "it has no structuredContent", nil
	}
	problems, unchecked := validator.Problems(ctx, structured)
	return strings.Join(problems[:min(len(problems), 3)], "; "), unchecked
}

// Request returns the request that calls the tool.
func (t *Tool) Request(args rawjson.Value) conn.Request {
	return conn.Request{Method: "tools/call", ReadOnly: t.ReadOnly, Params: rawjson.Object(
		rawjson.Field{Name: "name", Value: rawjson.Quote(t.Name)},
		rawjson.Field{Name: "arguments", Value: args})}
}

// Toolbox finds a server's tools by name. It is safe for concurrent use.
type Toolbox struct {
	// List returns the server's tools. It runs at first use, and again when a name is missing.
	List   func(context.Context) ([]rawjson.Value, error)
	Target *resolve.Target
	// Connection, if not nil, makes a list good only for the connection that it came on.
	Connection func(context.Context) (context.Context, error)

	mu          sync.Mutex
	listedOn    context.Context
	definitions map[string]rawjson.Value
	tools       map[string]*Tool
}

// CodeUnknownTool is the code of the error for a tool that the server doesn't list.
const CodeUnknownTool = "unknown_tool"

// Find returns the tool with that name, or else the only one whose qualified name has that spelling of it.
func (b *Toolbox) Find(ctx context.Context, name string) (*Tool, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.Connection != nil {
		connection, err := b.Connection(ctx)
		if err != nil {
			return nil, fault.From(err).WithOutcome(fault.NotSent)
		}
		if connection != b.listedOn {
			b.listedOn, b.definitions, b.tools = connection, nil, nil
		}
	}
	if tool := b.known(name); tool != nil {
		return tool, nil
	}
	listed, err := b.List(ctx)
	if err != nil {
		return nil, fault.From(err).WithOutcome(fault.NotSent)
	}
	b.definitions, b.tools = make(map[string]rawjson.Value, len(listed)), map[string]*Tool{}
	for _, definition := range slices.Backward(listed) { // of two with one name, the first counts
		b.definitions[rawjson.GetString(definition, "name")] = definition
	}
	if tool := b.known(name); tool != nil {
		return tool, nil
	}
	server := b.Target.Name()
	failure := fault.New(fault.Usage, CodeUnknownTool, "server %q has no tool %q", server, name).
		WithHint("'mcpbus tools list --brief' shows its tools").Suggest(name, slices.Sorted(maps.Keys(b.definitions)))
	failure.Server, failure.Outcome = server, fault.NotSent
	return nil, failure
}

func (b *Toolbox) known(name string) *Tool {
	if tool := b.tools[name]; tool != nil {
		return tool
	}
	matches := []string{name}
	if b.definitions[name] == nil {
		matches = slices.DeleteFunc(slices.Collect(maps.Keys(b.definitions)), func(listed string) bool {
			return resolve.QualifiedName("", listed) != "mcp____"+name
		})
	}
	if len(matches) != 1 {
		return nil
	}
	b.tools[name] = NewTool(matches[0], b.definitions[matches[0]])
	return b.tools[name]
}

// Permit refuses a tool that a permissions.deny rule covers.
func Permit(target *resolve.Target, tool string) error {
	rule := target.ToolDenial(tool)
	if rule == "" {
		return nil
	}
	failure := fault.New(fault.Blocked, "tool_denied", "tool %q of server %q is denied: %s", tool, target.Name(), rule).
		WithHint("remove that rule, or ask whoever manages its file")
	failure.Server, failure.Outcome = target.Name(), fault.NotSent
	return failure
}
