package format

import (
	"context"
	"errors"
	"os"
	"strings"

	"github.com/itchyny/gojq"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// CodeFilterFailed is the code of an error of --jq on a value.
const CodeFilterFailed = "jq_failed"

// filter is a compiled --jq expression. The constant path that it starts with is followed on the JSON text,
// so that only what the path leads to is decoded for gojq.
type filter struct {
	whole *gojq.Code
	path  []step
	rest  *gojq.Code // what follows the path, or nil
	keys  ranks      // of the last object that the expression makes, as it writes them
}

func compileFilter(expression string) (*filter, error) {
	query, err := gojq.Parse(expression)
	if err != nil {
		refused := fault.New(fault.Usage, "bad_jq", "--jq: %w", err).WithHint("see https://jqlang.org/manual/")
		if syntax, ok := errors.AsType[*gojq.ParseError](err); ok {
			at := min(max(syntax.Offset-len(syntax.Token), 0), len(expression))
			line := expression[strings.LastIndexByte(expression[:at], '\n')+1 : at]
			_, column := Fit(line, len(line)*2)
			after, _, _ := strings.Cut(expression[at:], "\n")
			refused.Hints = []string{line + after + "\n" + strings.Repeat(" ", len("hint: ")+column) + "^"}
		}
		return nil, refused
	}
	path, rest := splitPath(query)
	f := &filter{path: path, keys: finalKeys(query)}
	f.whole, err = gojq.Compile(query, gojq.WithEnvironLoader(os.Environ))
	if err == nil && rest != nil {
		f.rest, err = gojq.Compile(rest, gojq.WithEnvironLoader(os.Environ))
	}
	if err != nil {
		return nil, fault.New(fault.Usage, "bad_jq", "--jq: %w", err).WithHint("see https://jqlang.org/manual/")
	}
	return f, nil
}

// run calls emit with each output.
func (f *filter) run(ctx context.Context, input rawjson.Value, emit func(output) error) error {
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
	for values := code.RunWithContext(ctx, rawjson.Decode(input, e.add)); ; {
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
			return fault.New(fault.Usage, CodeFilterFailed, "--jq: %w", err).
				WithHint("the command itself ran; a filter that ends in ? skips values of the wrong type")
		}
		if err := emit(e.output(value)); err != nil {
			return err
		}
	}
}
