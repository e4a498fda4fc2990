package format

import (
	"context"
	"errors"
	"iter"
	"os"
	"strings"

	"github.com/itchyny/gojq"

	"mcpbus/internal/fault"
	"mcpbus/internal/rawjson"
)

// filter is a compiled --jq expression. The steps that it starts with run on the JSON text, and only
// what they lead to is decoded for gojq: for a list, one element at a time.
type filter struct {
	steps  []step
	rest   *gojq.Query  // what follows the steps, or nil
	codes  []*gojq.Code // the expression from a given step on
	reads  reads        // all that rest needs of an object, or nil
	keys   ranks        // of the object that the expression ends by making, as it writes them
	nested bool         // its outputs are the input of further steps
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
			refused.Hint = line + after + "\n" + strings.Repeat(" ", len("hint: ")+column) + "^"
		}
		return nil, refused
	}
	f := newFilter(query, false)
	if err := f.check(); err != nil {
		return nil, fault.New(fault.Usage, "bad_jq", "--jq: %w", err).WithHint("see https://jqlang.org/manual/")
	}
	return f, nil
}

func newFilter(query *gojq.Query, nested bool) *filter {
	f := &filter{keys: finalKeys(query), nested: nested}
	f.steps, f.rest = splitSteps(query)
	if !f.reads.query(f.rest) {
		f.reads = nil
	}
	f.codes = make([]*gojq.Code, len(f.steps)+1)
	return f
}

// check compiles each part that could name an unknown function or variable.
func (f *filter) check() (err error) {
	for _, s := range f.steps {
		if s.inner != nil && err == nil {
			err = s.inner.check()
		}
	}
	if f.rest != nil && err == nil {
		_, err = f.code(len(f.steps))
	}
	return err
}

func (f *filter) code(from int) (code *gojq.Code, err error) {
	if f.codes[from] == nil {
		f.codes[from], err = gojq.Compile(joinSteps(f.steps[from:], f.rest), gojq.WithEnvironLoader(os.Environ))
	}
	return f.codes[from], err
}

var (
	errHalted = errors.New("halted")
	// errInexact leaves a step to gojq, because a value on the way, such as NaN, has no JSON text.
	errInexact = errors.New("inexact")
)

// run calls emit with each output.
func (f *filter) run(ctx context.Context, value rawjson.Value, emit func(rawjson.Value) error) error {
	if err := f.follow(ctx, 0, value, emit); !errors.Is(err, errHalted) {
		return err
	}
	return nil
}

// iterating returns the filter that starts with .[], if f is one or starts by collecting one, as map does. Else it is nil.
func (f *filter) iterating() *filter {
	if len(f.steps) > 0 && f.steps[0].kind == stepCollect {
		f = f.steps[0].inner
	}
	if len(f.steps) > 0 && f.steps[0].kind == stepIterate {
		return f
	}
	return nil
}

// runOnEach is run for an iterating filter, on an array that is never held.
func (f *filter) runOnEach(ctx context.Context, elements iter.Seq2[rawjson.Value, error], emit func(rawjson.Value) error) error {
	each := *f.iterating()
	var collected []rawjson.Value
	each.nested = false // the array is not there to be tried again
	take := func(output rawjson.Value) error {
		if f.steps[0].kind != stepCollect {
			return emit(output)
		}
		collected = append(collected, output.Clone()) // which lets go of its element
		return nil
	}
	for element, err := range elements {
		if err == nil {
			err = each.follow(ctx, 1, element, take)
		}
		if err != nil {
			return err
		}
	}
	if f.steps[0].kind == stepCollect {
		return f.follow(ctx, 1, rawjson.Array(collected), emit)
	}
	return nil
}

func (f *filter) follow(ctx context.Context, from int, value rawjson.Value, emit func(rawjson.Value) error) error {
	for ; from < len(f.steps); from++ {
		var next rawjson.Value
		switch s := &f.steps[from]; {
		case s.kind == stepIterate && value.Kind() == '[':
			for element := range rawjson.Elements(value) {
				if err := f.follow(ctx, from+1, element, emit); err != nil {
					return err
				}
			}
			return nil
		case s.kind == stepSelect:
			if verdict, known := s.condition(value); known && !isTrue(verdict) {
				return nil
			} else if known {
				next = value
			}
		case s.kind == stepCollect:
			var err error
			if next, err = s.inner.collect(ctx, value); errors.Is(err, errInexact) {
				next = nil
			} else if err != nil {
				return err
			}
		default:
			next = s.take(value)
		}
		if next == nil {
			return f.evaluate(ctx, from, value, emit)
		}
		value = next
	}
	if f.rest == nil {
		return emit(value)
	}
	return f.evaluate(ctx, from, value, emit)
}

// decode returns as much of value as the expression needs from a given step on.
func (f *filter) decode(from int, value rawjson.Value, objects *encoder) any {
	if f.reads == nil || from < len(f.steps) || value.Kind() != '{' {
		return rawjson.Decode(value, objects.add)
	}
	object := make(map[string]any, len(f.reads))
	for i, member := range rawjson.Pick(value, f.reads...) {
		if member != nil {
			object[f.reads[i]] = rawjson.Decode(member, objects.add)
		}
	}
	return object
}

// collect returns the outputs as an array.
func (f *filter) collect(ctx context.Context, value rawjson.Value) (rawjson.Value, error) {
	var outputs []rawjson.Value
	err := f.follow(ctx, 0, value, func(output rawjson.Value) error {
		outputs = append(outputs, output)
		return nil
	})
	return rawjson.Array(outputs), err
}

func (f *filter) evaluate(ctx context.Context, from int, value rawjson.Value, emit func(rawjson.Value) error) error {
	code, err := f.code(from)
	if err != nil {
		return err
	}
	var objects encoder
	for outputs := code.RunWithContext(ctx, f.decode(from, value, &objects)); ; {
		output, more := outputs.Next()
		if !more {
			return nil
		}
		if err, failed := output.(error); failed {
			if halt, ok := errors.AsType[*gojq.HaltError](err); ok && halt.Value() == nil {
				return errHalted
			}
			if ctx.Err() != nil {
				return ctx.Err()
			}
			return fault.New(fault.Usage, "jq_failed", "--jq: %w", err).
				WithHint("the command itself ran; a filter that ends in ? skips values of the wrong type")
		}
		text := objects.output(output, f.keys, value)
		if objects.inexact && f.nested {
			return errInexact
		}
		if err := emit(text); err != nil {
			return err
		}
	}
}
