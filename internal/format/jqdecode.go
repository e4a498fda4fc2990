package format

import (
	"errors"
	"strings"

	"github.com/itchyny/gojq"

	"mcpbus/internal/base/rawjson"
)

// Servers often send JSON as text, and gojq's own fromjson forgets the order of its keys. Ours tells the run's encoder.
const (
	encoderVariable = "$__encoder"
	decodeFunction  = "_decode"

	spareDecodedBytes = 256 << 10
)

// withOwnFromJSON returns a query in which fromjson is ours, unless it defines its own.
func withOwnFromJSON(query *gojq.Query, expression string) *gojq.Query {
	if !strings.Contains(expression, "fromjson") {
		return query
	}
	changed := *query
	changed.FuncDefs = append([]*gojq.FuncDef{{Name: "fromjson", Body: callOf(decodeFunction, callOf(encoderVariable))}}, query.FuncDefs...)
	return &changed
}

func decodeText(input any, args []any) any {
	text, isString := input.(string)
	if !isString {
		return errors.New("fromjson needs a string, not " + gojq.TypeOf(input))
	}
	value := rawjson.Value(strings.TrimSpace(text))
	if err := rawjson.Validate(value); err != nil {
		return errors.New("fromjson: the text is not JSON: " + rawjson.Explain(value, err))
	}
	// The encoder keeps what it is told of, so a loop that decodes far more than the input does without. Nor has
	// an object with a repeated key, which Format refuses, a text to print.
	e, _ := args[0].(*encoder)
	e.decodedBytes += len(value)
	if e.decodedBytes > 2*len(e.input)+spareDecodedBytes || value.Format() != nil {
		return rawjson.Decode(rawjson.Value(text), nil)
	}
	return rawjson.Decode(value, e.add)
}
