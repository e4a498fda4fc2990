package secret

import (
	"mcpbus/internal/base/rawjson"
)

// MemberIsSecret is Holds for a member of JSON data, where a key is usually what something is stored under.
func MemberIsSecret(name string) bool { return name != "key" && name != "keys" && NameIsSecret(name) }

// RedactJSON is Redact for a JSON value, which keeps its structure. A short number is no secret there.
func (r *Redactor) RedactJSON(value rawjson.Value) rawjson.Value {
	return rawjson.MapScalars(value, func(s rawjson.Scalar) string {
		switch {
		case s.Text == "", len(s.Text) < shortValue && isNumber(s.Text):
			return s.Text
		case s.IsName:
			return r.RedactCertain(s.Text)
		case MemberIsSecret(s.Name()) && !isStandIn(s.Text):
			return Mask
		}
		return r.Redact(s.Text)
	})
}
