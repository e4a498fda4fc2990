package format

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/itchyny/gojq"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// CodeExpectationFailed is the code of the error for a value that doesn't meet an expectation.
const CodeExpectationFailed = "expectation_failed"

// Expectations are filters that must each give some output, and none that is false or null.
// They are safe for concurrent use, and the zero value accepts anything.
type Expectations []*Filter

// CompileExpectations compiles each expression as CompileFilter does, and refuses one that has = for ==.
func CompileExpectations(label string, expressions []string, variables Variables) (Expectations, error) {
	var all Expectations
	for _, expression := range expressions {
		filter, err := CompileFilter(label, expression, variables)
		if err != nil {
			return nil, err
		}
		if endsInAssignment(filter.asWritten()) {
			return nil, fault.New(fault.Usage, "bad_jq", "%s: %s assigns a value, so it would always pass", label, expression).
				WithHint("compare with ==, not =")
		}
		all = append(all, filter)
	}
	return all, nil
}

// endsInAssignment reports whether a query's verdict would be the result of =, which is never false or null.
func endsInAssignment(query *gojq.Query) bool {
	switch term := query.Term; {
	case query.Op == gojq.OpPipe:
		return endsInAssignment(query.Right)
	case query.Op == gojq.OpAnd, query.Op == gojq.OpOr, query.Op == gojq.OpComma:
		return endsInAssignment(query.Left) || endsInAssignment(query.Right)
	case term == nil || term.SuffixList != nil:
		return query.Op == gojq.OpAssign
	case term.Query != nil:
		return endsInAssignment(term.Query)
	case term.Func != nil && len(term.Func.Args) > 0 && slices.Contains([]string{"all", "any", "select"}, term.Func.Name):
		return endsInAssignment(term.Func.Args[len(term.Func.Args)-1])
	}
	return false
}

// Check returns an error with a line for each expectation that a value doesn't meet, or else that of a filter that fails on it.
func (e Expectations) Check(ctx context.Context, value rawjson.Value) error {
	var unmet []error
	for _, filter := range e {
		reason, err := filter.whyUnmet(ctx, value)
		if err != nil && unmet == nil {
			return err
		}
		if reason != "" {
			unmet = append(unmet, fmt.Errorf("expected %s, but %s", filter.expression, reason))
		}
	}
	if unmet == nil {
		return nil
	}
	return fault.New(fault.Negative, CodeExpectationFailed, "%v", errors.Join(unmet...))
}

// WithoutResult returns the error for having had no value to check. A check that never ran has not passed.
func (e Expectations) WithoutResult() error {
	if len(e) == 0 {
		return nil
	}
	return fault.New(fault.Negative, CodeExpectationFailed, "expected %s, but there was no result", e[0].expression)
}

// errEnough ends a filter whose further outputs don't matter.
var errEnough = errors.New("enough outputs")

// whyUnmet returns "" if a value meets the expectation.
func (f *Filter) whyUnmet(ctx context.Context, value rawjson.Value) (reason string, err error) {
	reason = "it gave no output"
	err = f.run(ctx, value, func(o output) error {
		if string(o.text) == "false" || string(o.text) == "null" {
			reason = "it gave " + string(o.text)
			return errEnough
		}
		reason = ""
		return nil
	})
	switch {
	case err == nil:
		return reason, nil
	case !errors.Is(err, errEnough):
		return "", err
	}
	if left, right := f.falseComparison(ctx, value); left != nil {
		return fmt.Sprintf("the left side is %s and the right side is %s", shown(left), shown(right)), nil
	}
	return reason, nil
}

// falseComparison returns the sides of the first comparison that makes the filter false, if there is one.
func (f *Filter) falseComparison(ctx context.Context, value rawjson.Value) (left, right rawjson.Value) {
	probe, err := CompileFilter(f.label, "first("+sidesOf(f.asWritten())+")[]", f.variables)
	if err != nil {
		return nil, nil
	}
	sides, err := probe.Outputs(ctx, value)
	if err != nil || len(sides) != 2 {
		return nil, nil
	}
	return sides[0], sides[1]
}

// sidesOf returns a filter that gives [left, right] for each comparison that makes a query false.
func sidesOf(query *gojq.Query) string {
	probe, term := "empty", query.Term
	switch {
	case isComparison(query.Op):
		probe = fmt.Sprintf("[[%s], [%s]] | combinations | select(.[0] %s .[1] | not)", query.Left, query.Right, query.Op)
	case query.Op == gojq.OpAnd, query.Op == gojq.OpComma:
		probe = sidesOf(query.Left) + ", " + sidesOf(query.Right)
	case query.Op == gojq.OpPipe:
		pipe := gojq.Query{Left: query.Left, Patterns: query.Patterns, Op: gojq.OpPipe, Right: &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity}}}
		probe = pipe.String() + " | " + sidesOf(query.Right)
	case term == nil || term.SuffixList != nil:
	case term.Query != nil:
		probe = sidesOf(term.Query)
	case term.Func != nil && term.Func.Name == "all" && len(term.Func.Args) == 1:
		probe = ".[] | " + sidesOf(term.Func.Args[0])
	case term.Func != nil && term.Func.Name == "all" && len(term.Func.Args) == 2:
		probe = fmt.Sprintf("(%s) | %s", term.Func.Args[0], sidesOf(term.Func.Args[1]))
	}
	return fmt.Sprintf("(%s %s)", &gojq.Query{FuncDefs: query.FuncDefs}, probe)
}

// shown returns a value for a message. A long one is not cut short, since half a secret could not be masked.
func shown(value rawjson.Value) string {
	const maxShown = 4000
	if len(value) > maxShown {
		return fmt.Sprintf("%d bytes of JSON", len(value))
	}
	return string(asUTF8(compacted(value)))
}
