package format

import (
	"encoding/json"
	"slices"

	"github.com/itchyny/gojq"

	"mcpbus/internal/rawjson"
)

// operand gives the one output of a path, a literal or a comparison, which is what most rows are selected by.
// Starting gojq for each row would take several times as long. Where a path meets a value of the wrong type,
// the output is not known, and gojq has the word.
type operand func(input rawjson.Value) (output any, known bool)

// operandOf returns nil for a query that is no operand.
func operandOf(query *gojq.Query) operand {
	if steps, rest := splitSteps(query); rest == nil {
		return pathOperand(steps)
	}
	if declares(query) || query.Term != nil && query.Term.SuffixList != nil {
		return nil
	}
	if query.Term != nil {
		return termOperand(query.Term)
	}
	operate := operation(query.Op)
	if operate == nil {
		return nil
	}
	left, right := operandOf(query.Left), operandOf(query.Right)
	if left == nil || right == nil {
		return nil
	}
	return func(input rawjson.Value) (any, bool) {
		a, knownA := left(input)
		b, knownB := right(input)
		return operate(a, b), knownA && knownB
	}
}

func pathOperand(steps []step) operand {
	if slices.ContainsFunc(steps, func(s step) bool { return s.kind != stepName && s.kind != stepIndex && s.kind != stepLength }) {
		return nil
	}
	return func(value rawjson.Value) (any, bool) {
		for _, s := range steps {
			value = s.take(value)
		}
		return rawjson.Decode(value, nil), value != nil
	}
}

func termOperand(term *gojq.Term) operand {
	var literal any
	switch {
	case term.Type == gojq.TermTypeQuery:
		return operandOf(term.Query)
	case term.Type == gojq.TermTypeNumber:
		literal = json.Number(term.Number)
	case term.Type == gojq.TermTypeString && term.Str.Queries == nil:
		literal = term.Str.Str
	case term.Type == gojq.TermTypeTrue, term.Type == gojq.TermTypeFalse:
		literal = term.Type == gojq.TermTypeTrue
	case term.Type != gojq.TermTypeNull:
		return nil
	}
	return func(rawjson.Value) (any, bool) { return literal, true }
}

func operation(op gojq.Operator) func(a, b any) bool {
	var orders []int
	switch op {
	case gojq.OpAnd:
		return func(a, b any) bool { return isTrue(a) && isTrue(b) }
	case gojq.OpOr:
		return func(a, b any) bool { return isTrue(a) || isTrue(b) }
	case gojq.OpEq:
		orders = []int{0}
	case gojq.OpNe:
		orders = []int{-1, 1}
	case gojq.OpLt:
		orders = []int{-1}
	case gojq.OpLe:
		orders = []int{-1, 0}
	case gojq.OpGt:
		orders = []int{1}
	case gojq.OpGe:
		orders = []int{0, 1}
	default:
		return nil
	}
	return func(a, b any) bool { return slices.Contains(orders, gojq.Compare(a, b)) }
}

func isTrue(value any) bool { return value != nil && value != false }
