package format

import (
	"bytes"
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"

	"mcpbus/internal/base/rawjson"
)

// gojq compares decimals as float64, and reads those in a filter as such, so that two amounts which differ after
// the 16th digit would be equal. A filter is therefore rewritten to use these functions.
const (
	compareFunction = "_exact_compare"
	decimalFunction = "_exact_decimal"
)

func exactFunctions() []gojq.CompilerOption {
	return []gojq.CompilerOption{
		gojq.WithFunction(compareFunction, 2, 2, func(_ any, sides []any) any { return compareExactly(sides[0], sides[1]) }),
		gojq.WithFunction(decimalFunction, 0, 0, func(digits any, _ []any) any {
			text, _ := digits.(string)
			return json.Number(text)
		}),
	}
}

func isComparison(op gojq.Operator) bool {
	return slices.Contains([]gojq.Operator{gojq.OpEq, gojq.OpNe, gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe}, op)
}

// makeExact rewrites each comparison under a node of a query, and each decimal that it writes.
func makeExact(node reflect.Value) {
	switch node.Kind() {
	case reflect.Struct:
		for _, field := range node.Fields() {
			makeExact(field)
		}
	case reflect.Slice:
		for i := range node.Len() {
			makeExact(node.Index(i))
		}
	case reflect.Pointer:
		if node.IsNil() {
			return
		}
		makeExact(node.Elem())
		switch n := node.Interface().(type) {
		case *gojq.Query:
			if isComparison(n.Op) {
				n.Left, n.Right = callOf(compareFunction, n.Left, n.Right), &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeNumber, Number: "0"}}
			}
		case *gojq.Term:
			if n.Type == gojq.TermTypeNumber && strings.ContainsAny(n.Number, ".eE") {
				digits := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeString, Str: &gojq.String{Str: spelling(n.Number)}}}
				n.Type, n.Query = gojq.TermTypeQuery, &gojq.Query{Left: digits, Op: gojq.OpPipe, Right: callOf(decimalFunction)}
			}
		}
	default:
	}
}

func callOf(name string, args ...*gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}}
}

// spelling returns a filter's decimal as gojq would print it, unless that loses digits.
func spelling(decimal string) string {
	rounded, _ := strconv.ParseFloat(decimal, 64)
	short := appendScalar(nil, rounded)
	if order, _ := rawjson.CompareNumbers(rawjson.Value(decimal), short); order != 0 && rawjson.Validate([]byte(decimal)) == nil {
		return decimal
	}
	return string(short)
}

// compareExactly is gojq.Compare, with every digit deciding between values that it takes for equal.
func compareExactly(left, right any) int {
	if order := gojq.Compare(left, right); order != 0 {
		return order
	}
	return compareDigits(left, right)
}

// compareDigits orders two values of the same shape by their numbers. A float64 is the result of a computation,
// and has no further digits to go by.
func compareDigits(left, right any) (order int) {
	if _, computed := right.(float64); computed {
		return 0
	}
	switch left := left.(type) {
	case nil, bool, string, float64:
	case []any:
		right, _ := right.([]any)
		order = slices.CompareFunc(left, right, compareDigits)
	case map[string]any:
		right, _ := right.(map[string]any)
		for _, key := range slices.Sorted(maps.Keys(left)) {
			order = cmp.Or(order, compareDigits(left[key], right[key]))
		}
	default:
		if x, y := appendScalar(nil, left), appendScalar(nil, right); !bytes.Equal(x, y) {
			order, _ = rawjson.CompareNumbers(x, y)
		}
	}
	return order
}
