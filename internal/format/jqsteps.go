package format

import (
	"slices"
	"strconv"

	"github.com/itchyny/gojq"

	"mcpbus/internal/rawjson"
)

type stepKind int

const (
	stepName    stepKind = iota // .name
	stepIndex                   // .[3]
	stepIterate                 // .[]
	stepLength                  // length
	stepCollect                 // [f], and map(f), which is [.[] | f]
	stepSelect                  // select(f), where f is an operand
)

// step is a stage of a filter that can run on JSON text.
type step struct {
	kind      stepKind
	query     *gojq.Query // the same, for gojq
	name      string
	index     int
	inner     *filter
	condition operand
}

// take returns what a name, an index or a length leads to, or nil where that is for gojq to say.
func (s step) take(value rawjson.Value) rawjson.Value {
	switch {
	case s.kind == stepName && value.Kind() == '{':
		if member := rawjson.Get(value, s.name); member != nil {
			return member
		}
		return rawjson.Value("null")
	case s.kind == stepIndex && value.Kind() == '[':
		return rawjson.Element(value, s.index)
	case s.kind == stepLength && value.Kind() == '[':
		count := 0
		for range rawjson.Elements(value) {
			count++
		}
		return strconv.AppendInt(nil, int64(count), 10)
	}
	return nil
}

// splitSteps divides a query into the steps that it starts with and the rest, which may be nil.
func splitSteps(query *gojq.Query) (steps []step, rest *gojq.Query) {
	if declares(query) {
		return nil, query
	}
	if query.Term != nil {
		if steps, ok := stepsOf(query.Term); ok {
			return steps, nil
		}
	} else if query.Op == gojq.OpPipe {
		if steps, rest = splitSteps(query.Left); rest == nil {
			more, rest := splitSteps(query.Right)
			return append(steps, more...), rest
		}
	}
	return nil, query
}

// declares reports whether a query gives names a meaning of its own, which only gojq can follow.
func declares(query *gojq.Query) bool {
	return query.Meta != nil || query.Imports != nil || query.FuncDefs != nil || query.Patterns != nil
}

func stepsOf(term *gojq.Term) (steps []step, ok bool) {
	suffixes, bare := term.SuffixList, *term
	bare.SuffixList = nil
	switch query := (&gojq.Query{Term: &bare}); {
	case term.Type == gojq.TermTypeIdentity:
	case term.Type == gojq.TermTypeIndex:
		suffixes = append([]*gojq.Suffix{{Index: term.Index}}, suffixes...)
	case term.Type == gojq.TermTypeArray && term.Array.Query != nil:
		steps = []step{{kind: stepCollect, query: query, inner: newFilter(term.Array.Query, true)}}
	case isCall(term, "map", 1):
		each := pipe(applying(&gojq.Suffix{Iter: true}), term.Func.Args[0])
		steps = []step{{kind: stepCollect, query: query, inner: newFilter(each, true)}}
	case isCall(term, "select", 1):
		condition := operandOf(term.Func.Args[0])
		if condition == nil {
			return nil, false
		}
		steps = []step{{kind: stepSelect, query: query, condition: condition}}
	case isCall(term, "length", 0):
		steps = []step{{kind: stepLength, query: query}}
	default:
		return nil, false
	}
	for _, suffix := range suffixes {
		next, ok := stepOf(suffix)
		if !ok {
			return nil, false
		}
		next.query = applying(suffix)
		steps = append(steps, next)
	}
	return steps, true
}

func isCall(term *gojq.Term, name string, arity int) bool {
	return term != nil && term.Type == gojq.TermTypeFunc && term.Func.Name == name && len(term.Func.Args) == arity
}

func stepOf(suffix *gojq.Suffix) (step, bool) {
	index := suffix.Index
	if index == nil || index.IsSlice {
		return step{kind: stepIterate}, suffix.Iter
	}
	name := index.Str
	if start := index.Start; start != nil {
		if start.Term == nil || start.Term.SuffixList != nil {
			return step{}, false
		}
		if start.Term.Type != gojq.TermTypeString {
			position, err := strconv.Atoi(start.Term.Number)
			return step{kind: stepIndex, index: position}, err == nil
		}
		name = start.Term.Str
	}
	if name != nil {
		return step{name: name.Str}, name.Queries == nil
	}
	return step{name: index.Name}, true
}

// joinSteps is the inverse of splitSteps.
func joinSteps(steps []step, rest *gojq.Query) *gojq.Query {
	for _, s := range slices.Backward(steps) {
		rest = pipe(s.query, rest)
	}
	return rest
}

func applying(suffix *gojq.Suffix) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeIdentity, SuffixList: []*gojq.Suffix{suffix}}}
}

func pipe(left, right *gojq.Query) *gojq.Query {
	if right == nil {
		return left
	}
	return &gojq.Query{Left: left, Op: gojq.OpPipe, Right: right}
}
