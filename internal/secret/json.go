package secret

import (
	"strings"

	"mcpbus/internal/rawjson"
)

// Scalar is a string, a number or a member's name in JSON.
type Scalar struct {
	Text   string   // of a string, without quotes and escapes
	Path   []string // the names of the members that it lies in, outermost first; valid only during the call
	IsName bool
}

// Name returns the name of the innermost member that s lies in.
func (s Scalar) Name() string {
	if len(s.Path) == 0 {
		return ""
	}
	return s.Path[len(s.Path)-1]
}

// MapJSON returns valid JSON with each scalar that mask changes replaced by a string. Every other byte stays.
func MapJSON(text []byte, mask func(Scalar) string) []byte {
	var masked []byte
	var path []string
	copied := 0
	for at := 0; at < len(text); {
		start, scalar := at, Scalar{Path: path}
		switch c := text[at]; {
		case c == '"':
			at = rawjson.StringEnd(text, start)
			next := at
			for next < len(text) && text[next] <= ' ' {
				next++
			}
			scalar.Text, scalar.IsName = rawjson.String(text[start:at]), next < len(text) && text[next] == ':' && len(path) > 0
			if scalar.IsName {
				path[len(path)-1] = scalar.Text
			}
		case c == '-' || isDigit(c):
			for at < len(text) && strings.IndexByte("+-.0123456789Ee", text[at]) >= 0 {
				at++
			}
			scalar.Text = string(text[start:at])
		default:
			if c == '{' {
				path = append(path, "")
			} else if c == '}' && len(path) > 0 {
				path = path[:len(path)-1]
			}
			at++
			continue
		}
		if hidden := mask(scalar); hidden != scalar.Text {
			masked, copied = rawjson.AppendQuote(append(masked, text[copied:start]...), hidden), at
		}
	}
	if masked == nil {
		return text
	}
	return append(masked, text[copied:]...)
}

// MemberHolds is Holds for a member of JSON data, where a key is usually what something is stored under.
func MemberHolds(name string) bool { return name != "key" && name != "keys" && Holds(name) }

// RedactJSON is Redact for a JSON value, which keeps its structure. A short number is no secret there.
func (r *Redactor) RedactJSON(value rawjson.Value) rawjson.Value {
	return MapJSON(value, func(s Scalar) string {
		switch {
		case s.Text == "", len(s.Text) < shortValue && isNumber(s.Text):
			return s.Text
		case s.IsName:
			return r.RedactCertain(s.Text)
		case MemberHolds(s.Name()) && !isStandIn(s.Text):
			return Mask
		}
		return r.Redact(s.Text)
	})
}
