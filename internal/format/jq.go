package format

import (
	"bytes"
	"context"
	"errors"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/phrase"
	"mcpbus/internal/base/rawjson"
)

// CodeFilterFailed is the code of an error of a filter on a value.
const CodeFilterFailed = "jq_failed"

// Filter is a compiled jq expression, safe for concurrent use. The constant path that it starts with is followed
// on the JSON text, so that only what the path leads to is decoded for gojq.
type Filter struct {
	label, expression string
	variables         Variables
	names             []string // of the variables, in the order in which gojq takes them

	whole *gojq.Code
	path  []step
	rest  *gojq.Code // what follows the path, or nil
	keys  ranks      // of the last object that the expression makes, as it writes them
}

// CompileFilter compiles an expression. The label, such as "--jq", starts the message of each of its errors.
func CompileFilter(label, expression string, variables Variables) (*Filter, error) {
	query, err := gojq.Parse(expression)
	if strings.Contains(expression, encoderVariable) {
		err = errors.New(encoderVariable + " is a reserved name")
	}
	if err != nil {
		refused := fault.New(fault.Usage, "bad_jq", "%s: %w", label, err).WithHint("see https://jqlang.org/manual/")
		if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
			at := min(max(syntax.Offset-len(syntax.Token), 0), len(expression))
			line := expression[strings.LastIndexByte(expression[:at], '\n')+1 : at]
			after, _, _ := strings.Cut(expression[at:], "\n")
			refused.Hints = []string{line + after + "\n" + strings.Repeat(" ", len("hint: ")+phrase.Width(line)) + "^"}
		}
		return nil, refused
	}
	makeExact(reflect.ValueOf(query))
	path, rest := splitPath(query)
	f := &Filter{label: label, expression: expression, variables: variables, path: path, keys: finalKeys(query)}
	for name := range variables {
		f.names = append(f.names, "$"+name)
	}
	options := append(exactFunctions(), gojq.WithEnvironLoader(os.Environ), gojq.WithVariables(append(slices.Clip(f.names), encoderVariable)),
		gojq.WithFunction(decodeFunction, 1, 1, decodeText))
	f.whole, err = gojq.Compile(withOwnFromJSON(query, expression), options...)
	if err == nil && rest != nil {
		f.rest, err = gojq.Compile(withOwnFromJSON(rest, expression), options...)
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "bad_jq", "%s: %w", label, err).WithHint("see https://jqlang.org/manual/")
	}
	return f, nil
}

// asWritten returns the filter's query before makeExact.
func (f *Filter) asWritten() *gojq.Query {
	query, _ := gojq.Parse(f.expression) // it has been parsed before
	return query
}

// Outputs returns what the filter gives for valid JSON, with exact digits. After an error, it returns those that came before.
func (f *Filter) Outputs(ctx context.Context, input rawjson.Value) (outputs []rawjson.Value, err error) {
	held := holderFor(input)
	err = f.run(ctx, input, func(o output) error {
		text, err := held.hold(o)
		if err == nil {
			outputs = append(outputs, text)
		}
		return err
	})
	return outputs, err
}

// run calls emit with each output.
func (f *Filter) run(ctx context.Context, input rawjson.Value, emit func(output) error) error {
	input = bytes.TrimSpace(input)
	code := f.rest
	switch part := follow(f.path, input); {
	case part == nil:
		code = f.whole
	case code == nil:
		return emit(output{text: part})
	default:
		input = part
	}
	e := &encoder{input: input, keys: f.keys}
	bound := append(make([]any, len(f.names), len(f.names)+1), e)
	for i, name := range f.names {
		bound[i] = rawjson.Decode(f.variables[name[1:]], e.add)
	}
	for values := code.RunWithContext(ctx, rawjson.Decode(input, e.add), bound...); ; {
		value, more := values.Next()
		if !more {
			return nil
		}
		if err, failed := value.(error); failed {
			if halt, ok := errors.AsType[*gojq.HaltError](err); ok && halt.Value() == nil {
				return nil
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return fault.New(fault.Usage, CodeFilterFailed, "%s: %w", f.label, err).
				WithHint("the command itself ran; a filter that ends in ? skips values of the wrong type")
		}
		if err := emit(e.output(value)); err != nil {
			return err
		}
	}
}
