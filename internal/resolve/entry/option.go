package entry

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/rawjson"
)

// OptionPrefix starts the name of a placeholder that stands for an option.
const OptionPrefix = "user_config."

// Option is one member of a plugin's userConfig or a bundle's user_config.
type Option struct {
	Key         string        `json:"key"`
	Type        string        `json:"type"`
	Title       string        `json:"title,omitempty"`
	Description string        `json:"description,omitempty"`
	Required    bool          `json:"required"`
	Sensitive   bool          `json:"sensitive"`
	Multiple    bool          `json:"multiple,omitzero"`
	Min         rawjson.Value `json:"min,omitzero"`
	Max         rawjson.Value `json:"max,omitzero"`
	Default     rawjson.Value `json:"-"` // not printed, since it may be a secret
}

// DeclareOption reads a declaration leniently. ValidateOption says what is wrong with it.
func DeclareOption(key string, object rawjson.Value) Option {
	d := Option{Key: key}
	for name, value := range rawjson.Members(object) {
		switch string(rawjson.Text(name)) {
		case "type":
			d.Type = rawjson.String(value)
		case "title":
			d.Title = rawjson.String(value)
		case "description":
			d.Description = rawjson.String(value)
		case "required":
			d.Required = rawjson.IsTrue(value)
		case "sensitive":
			d.Sensitive = rawjson.IsTrue(value)
		case "multiple":
			d.Multiple = rawjson.IsTrue(value)
		case "min":
			d.Min = value
		case "max":
			d.Max = value
		case "default":
			d.Default = value
		}
	}
	return d
}

// ValidateOption returns what keeps a declaration from the schema, as the end of a sentence, or "".
func ValidateOption(object rawjson.Value) string {
	if object.Kind() != '{' {
		return "must be an object with a type, a title and a description"
	}
	if !slices.Contains([]string{"string", "number", "boolean", "directory", "file"}, rawjson.GetString(object, "type")) {
		return `needs a "type" of string, number, boolean, directory or file`
	}
	for _, name := range [...]string{"title", "description"} {
		if rawjson.Get(object, name).Kind() != '"' {
			return fmt.Sprintf("needs a %q that is a string", name)
		}
	}
	for quoted, value := range rawjson.Members(object) {
		switch name := rawjson.String(quoted); name {
		case "required", "sensitive", "multiple":
			if kind := value.Kind(); kind != 't' && kind != 'f' {
				return fmt.Sprintf("has a %q that is not true or false", name)
			}
		case "min", "max":
			if value.Kind() != '0' {
				return fmt.Sprintf("has a %q that is not a number", name)
			}
		case "default":
			if _, ok := OptionFromJSON(value); !ok {
				return `has a "default" that is not a string, number, boolean or list`
			}
		}
	}
	return ""
}

// OptionValue is an option's value as text: one item, or a list of any length.
type OptionValue struct {
	Items  []string
	List   bool
	Secret bool
}

// OptionFromJSON reads a default or a value from settings. ok is false for null, an object or nothing.
func OptionFromJSON(text rawjson.Value) (v OptionValue, ok bool) {
	if text.Kind() != '[' {
		item, ok := scalar(text)
		return OptionValue{Items: []string{item}}, ok
	}
	for element := range rawjson.Elements(text) {
		item, ok := scalar(element)
		if !ok {
			return OptionValue{}, false
		}
		v.Items = append(v.Items, item)
	}
	v.List = true
	return v, true
}

func scalar(text rawjson.Value) (string, bool) {
	switch text.Kind() {
	case '"':
		return rawjson.String(text), true
	case '0':
		if number, err := strconv.ParseFloat(string(text), 64); err == nil && strings.ContainsAny(string(text), ".eE") {
			return strconv.FormatFloat(number, 'f', -1, 64), true
		}
		return string(text), true
	case 't', 'f':
		return string(text), true
	default:
		return "", false
	}
}

// Text joins the items with commas.
func (v OptionValue) Text() string { return strings.Join(v.Items, ",") }

// Blank reports whether v fails to satisfy a required option.
func (v OptionValue) Blank() bool { return len(v.Items) == 0 || slices.Contains(v.Items, "") }

// ReplacePlaceholders fills in each ${NAME} that fill knows, in one pass. Of nested placeholders it sees the innermost.
func ReplacePlaceholders(text string, fill func(name string) (string, bool)) string {
	var out strings.Builder
	copied := 0
	for at := 0; ; {
		length := strings.IndexByte(text[at:], '}')
		if length < 0 {
			break
		}
		end := at + length
		if start := strings.LastIndex(text[at:end], "${"); start >= 0 {
			if value, ok := fill(text[at+start+2 : end]); ok {
				out.WriteString(text[copied : at+start])
				out.WriteString(value)
				copied = end + 1
			}
		}
		at = end + 1
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// OptionKeys returns the options that text refers to.
func OptionKeys(text string) (keys []string) {
	ReplacePlaceholders(text, func(name string) (string, bool) {
		if key, ok := strings.CutPrefix(name, OptionPrefix); ok {
			keys = append(keys, key)
		}
		return "", false
	})
	return keys
}
