package arguments

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpbus/internal/base/rawjson"
)

// Validator checks values against one schema, in bounded time and memory. It is safe for concurrent use.
// A nil Validator accepts anything.
type Validator struct {
	mu   sync.Mutex // the reader holds the state of one check
	root shape
}

// Compile prepares a schema of any draft, or of OpenAPI. Its error is a reason to warn, never to hold back a call.
// References to other documents are not followed.
func Compile(schema rawjson.Value) (*Validator, error) { return newValidator(schema, false) }

// CompileOutput is Compile for an outputSchema, which hosts read more strictly.
func CompileOutput(schema rawjson.Value) (*Validator, error) { return newValidator(schema, true) }

func newValidator(schema rawjson.Value, ofResult bool) (*Validator, error) {
	if len(schema) == 0 {
		return nil, nil
	}
	if err := checkSize(schema); err != nil {
		return nil, err
	}
	root := shapeOf(schema)
	root.ofResult = ofResult
	root.compile(schema)
	if root.broken != nil {
		return nil, root.broken
	}
	if err := root.checkLoops(); err != nil {
		return nil, err
	}
	return &Validator{root: root}, nil
}

// Verdict is what a check of arguments found.
type Verdict struct {
	Arguments rawjson.Value // to send: those given, and the defaults of required ones that weren't
	Refusal   error         // a usage error that names each argument at fault
	Unchecked error         // why the schema could not be applied
	Warnings  []string      // of arguments that the schema lets pass but doesn't declare
}

// Check judges a tool's arguments. It ends early if ctx does.
func (v *Validator) Check(ctx context.Context, arguments rawjson.Value) Verdict {
	if v == nil {
		return Verdict{Arguments: arguments}
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	arguments, problems, unchecked := v.root.checkArguments(ctx, arguments)
	if len(problems) > 0 {
		return Verdict{Refusal: refusal(problems, v.root.refs.Root)}
	}
	verdict := Verdict{Arguments: arguments, Unchecked: unchecked}
	_ = v.root.bounded(ctx, arguments, func() { v.root.warnOfStrays(&verdict.Warnings, arguments, nil) })
	return verdict
}

// Validate returns the refusal of Check, or nil.
func (v *Validator) Validate(arguments rawjson.Value) error {
	return v.Check(context.Background(), arguments).Refusal
}

// Problems says what is wrong with a value, a sentence for each fault, or else why it could not be checked.
func (v *Validator) Problems(ctx context.Context, value rawjson.Value) (sentences []string, unchecked error) {
	if v == nil {
		return nil, nil
	}
	v.mu.Lock()
	defer v.mu.Unlock()
	failure, unchecked := v.root.check(ctx, value)
	for _, p := range explainAll(failure, value, "it", "declared field", v.root) {
		sentences = append(sentences, p.message)
	}
	return sentences, unchecked
}

// checkArguments looks for defaults only once the arguments have failed without them.
func (s shape) checkArguments(ctx context.Context, given rawjson.Value) (arguments rawjson.Value, _ []problem, unchecked error) {
	arguments = given
	failure, unchecked := s.check(ctx, given)
	if failure != nil || unchecked != nil {
		var filled rawjson.Value
		_ = s.bounded(ctx, given, func() { filled = s.withDefaults(given, 0) })
		if filled != nil {
			arguments = filled
			failure, unchecked = s.check(ctx, filled)
		}
	}
	return arguments, explainAll(failure, arguments, "the arguments", "argument", s), unchecked
}

// check applies the whole document to a value.
func (r *reader) check(ctx context.Context, value rawjson.Value) (failure *jsonschema.ValidationError, unchecked error) {
	if err := r.bounded(ctx, value, func() { failure, unchecked = r.apply(r.refs.Root, value) }); err != nil {
		return nil, err
	}
	return failure, unchecked
}

// admits reports whether a value may be sent at this place, as far as can be told.
func (s shape) admits(value rawjson.Value) bool {
	for _, schema := range s.schemas {
		if failure, _ := s.apply(schema, value); failure == nil {
			return true
		}
	}
	return len(s.schemas) == 0
}

// apply checks a value against one schema of the document. It must run within a budget.
func (r *reader) apply(schema, value rawjson.Value) (_ *jsonschema.ValidationError, unchecked error) {
	compiled := r.compileOrAny(schema)
	r.doubted = nil
	failure, _ := errors.AsType[*jsonschema.ValidationError](compiled.Validate(rawjson.Decode(value, nil)))
	if failure != nil && r.doubted != nil && r.matchMayRefuse {
		return nil, fmt.Errorf("the pattern %q is left to the server", r.doubted.source)
	}
	return failure, nil
}
