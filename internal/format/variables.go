package format

import (
	"strings"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

// Variables are the values that a filter has as $NAME. The names have no $, and the values are valid JSON.
type Variables map[string]rawjson.Value

// ParseVariables reads words of the form NAME=TEXT or NAME:=JSON. The last one for a name counts.
func ParseVariables(words []string) (Variables, error) {
	variables := Variables{}
	for _, word := range words {
		name, text, found := strings.Cut(word, "=")
		name, isJSON := strings.CutSuffix(name, ":")
		if !found || !isIdentifier(name) {
			return nil, fault.New(fault.Usage, "usage", "--var takes NAME=TEXT or NAME:=JSON, not %q", word).
				WithHint("a NAME has letters, digits and _, and no digit or $ at its start")
		}
		if !isJSON {
			variables[name] = rawjson.Quote(text)
			continue
		}
		if err := rawjson.Validate([]byte(text)); err != nil {
			return nil, fault.New(fault.Usage, "usage", "--var %s is not JSON: %s", name, rawjson.Explain([]byte(text), err)).
				WithHint("for text, write %s=TEXT", name)
		}
		variables[name] = rawjson.Value(strings.TrimSpace(text))
	}
	return variables, nil
}

func isIdentifier(name string) bool {
	const letters, digits = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_", "0123456789"
	return strings.IndexAny(name, letters) == 0 && strings.Trim(name, letters+digits) == ""
}
