package format

import (
	"slices"

	"github.com/itchyny/gojq"
)

// reads collects the members of its input that a query looks at, so that no others need be decoded.
// Each method reports false where the query may see more of the input than those.
type reads []string

func (r *reads) query(q *gojq.Query) bool {
	switch {
	case q == nil:
		return true
	case declares(q):
		return false
	case q.Term != nil:
		return r.term(q.Term)
	}
	switch q.Op {
	case gojq.OpPipe:
		if left := q.Left.Term; isCall(left, "select", 1) && left.SuffixList == nil && !declares(q.Left) {
			return r.query(left.Func.Args[0]) && r.query(q.Right)
		}
		return r.query(q.Left) // the right side sees only what the left gives
	case gojq.OpComma, gojq.OpAdd, gojq.OpSub, gojq.OpMul, gojq.OpDiv, gojq.OpMod, gojq.OpEq, gojq.OpNe,
		gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe, gojq.OpAnd, gojq.OpOr, gojq.OpAlt:
		return r.query(q.Left) && r.query(q.Right)
	default:
		return false
	}
}

func (r *reads) term(t *gojq.Term) bool {
	for _, suffix := range t.SuffixList {
		if _, constant := stepOf(suffix); !constant && !suffix.Optional {
			return false
		}
	}
	switch t.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return true
	case gojq.TermTypeIndex:
		s, constant := stepOf(&gojq.Suffix{Index: t.Index})
		*r = append(*r, s.name)
		return constant && s.kind == stepName
	case gojq.TermTypeString:
		return !slices.ContainsFunc(t.Str.Queries, func(q *gojq.Query) bool { return !r.query(q) })
	case gojq.TermTypeQuery:
		return r.query(t.Query)
	case gojq.TermTypeArray:
		return r.query(t.Array.Query)
	case gojq.TermTypeObject:
		return !slices.ContainsFunc(t.Object.KeyVals, func(member *gojq.ObjectKeyVal) bool {
			if member.Val == nil { // {name} is {name: .name}
				*r = append(*r, member.Key)
			}
			return member.Key == "" || !r.query(member.Val)
		})
	default:
		return false
	}
}
