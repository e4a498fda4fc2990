package fault

import "mcpbus/internal/base/rawjson"

// fields is an Error that is encoded field by field.
type fields Error

// carried is an Error on its way to another process of ours, or as a trace records it.
type carried struct {
	Fields  *fields `json:"fields,omitzero"`
	Kind    Kind    `json:"exitCode,omitzero"`
	Printed *Error  `json:"error,omitzero"`
}

// Encode returns JSON from which this same build decodes err with every field.
func Encode(err error) rawjson.Value {
	return rawjson.MustMarshal(carried{Fields: (*fields)(From(err))})
}

// Record returns the exit code and the error object of err, which every later build decodes.
func Record(err error) rawjson.Value {
	failure := From(err)
	return rawjson.MustMarshal(carried{Kind: failure.Kind, Printed: failure})
}

// Decode returns the error that Encode or Record wrote, or nil for any other text.
func Decode(text rawjson.Value) *Error {
	var c carried
	switch {
	case rawjson.Unmarshal(text, &c) != nil:
	case c.Fields != nil && c.Fields.Kind != 0:
		return (*Error)(c.Fields)
	case c.Printed != nil && c.Kind != 0:
		c.Printed.Kind = c.Kind
		return c.Printed
	}
	return nil
}
