package elicit

import (
	"cmp"
	"context"
	"fmt"
	"net/mail"
	"net/url"
	"slices"
	"strings"
	"time"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

const maxFields = 200

// form is a requestedSchema, and the values given for it so far.
type form struct {
	schema rawjson.Value
	fields []*field
}

type field struct {
	name     string
	schema   rawjson.Value
	required bool
	value    rawjson.Value // nil while there is none
}

// choice is a value that a field offers, and its label.
type choice struct {
	value rawjson.Value
	title string
}

func newForm(q question) (*form, error) {
	f := &form{schema: rawjson.Get(q.params, "requestedSchema")}
	for name, schema := range rawjson.Members(rawjson.Get(f.schema, "properties")) {
		if len(f.fields) == maxFields {
			return nil, q.failure(fault.NeedsInput, "bad_question", "sent a form with more than %d fields", maxFields).
				WithHint("report this to the server's authors")
		}
		f.fields = append(f.fields, &field{name: rawjson.String(name), schema: schema})
	}
	for name := range rawjson.Elements(rawjson.Get(f.schema, "required")) {
		if field := f.field(rawjson.String(name)); field != nil {
			field.required = true
		}
	}
	return f, nil
}

func (f *form) field(name string) *field {
	if at := slices.IndexFunc(f.fields, func(field *field) bool { return field.name == name }); at >= 0 {
		return f.fields[at]
	}
	return nil
}

func (f *form) names() (names []string) {
	for _, field := range f.fields {
		names = append(names, field.name)
	}
	return names
}

func (f *form) missing() []*field {
	return slices.DeleteFunc(slices.Clone(f.fields), func(field *field) bool { return !field.required || field.value != nil })
}

func (f *form) hasDefaults() bool {
	return slices.ContainsFunc(f.fields, func(field *field) bool { return field.fallback() != nil })
}

func (f *form) content() rawjson.Value {
	var members []rawjson.Field
	for _, field := range f.fields {
		members = append(members, rawjson.Field{Name: field.name, Value: field.value})
	}
	return rawjson.Object(members...)
}

// fallback returns the default. Python servers write null for a field that has none.
func (f *field) fallback() rawjson.Value {
	if value := rawjson.Get(f.schema, "default"); value.Kind() != 'n' {
		return value
	}
	return nil
}

func (f *field) title() string { return cmp.Or(rawjson.GetString(f.schema, "title"), f.name) }

func (f *field) isList() bool { return rawjson.GetString(f.schema, "type") == "array" }

// choices reads each way of writing an enum: bare, with enumNames, and as titled constants.
func (f *field) choices() (choices []choice) {
	schema := f.schema
	if f.isList() {
		schema = rawjson.Get(schema, "items")
	}
	titles := slices.Collect(rawjson.Elements(rawjson.Get(schema, "enumNames")))
	for value := range rawjson.Elements(rawjson.Get(schema, "enum")) {
		c := choice{value, rawjson.Plain(value)}
		if len(choices) < len(titles) {
			c.title = rawjson.Plain(titles[len(choices)])
		}
		choices = append(choices, c)
	}
	for _, keyword := range [...]string{"oneOf", "anyOf"} {
		for option := range rawjson.Elements(rawjson.Get(schema, keyword)) {
			if value := rawjson.Get(option, "const"); value != nil {
				choices = append(choices, choice{value, cmp.Or(rawjson.GetString(option, "title"), rawjson.Plain(value))})
			}
		}
	}
	return choices
}

// alone returns the schema of a form that has only this field.
func (f *field) alone() rawjson.Value {
	return rawjson.Object(rawjson.Field{Name: "properties", Value: rawjson.Object(rawjson.Field{Name: f.name, Value: f.schema})})
}

// check says what is wrong with a value, or "". A schema that doesn't compile leaves that to the server.
func (f *field) check(value rawjson.Value) string {
	validator, _ := arguments.Compile(f.alone())
	if problems, _ := validator.Problems(context.Background(), rawjson.Object(rawjson.Field{Name: f.name, Value: value})); len(problems) > 0 {
		return strings.Join(problems, "; ")
	}
	if format := rawjson.GetString(f.schema, "format"); value.Kind() == '"' && !fitsFormat(rawjson.String(value), format) {
		return fmt.Sprintf("%q must be %s", f.name, describeFormat(format))
	}
	return ""
}

func fitsFormat(text, format string) bool {
	var err error
	switch format {
	case "email":
		_, err = mail.ParseAddress("<" + text + ">")
	case "uri":
		address, err := url.Parse(text)
		return err == nil && address.IsAbs()
	case "date":
		_, err = time.Parse(time.DateOnly, text)
	case "date-time":
		_, err = time.Parse(time.RFC3339, text)
	}
	return err == nil
}

func describeFormat(format string) string {
	switch format {
	case "email":
		return "an email address"
	case "uri":
		return "a URI"
	case "date":
		return "a date, as in 2030-12-31"
	case "date-time":
		return "a time, as in 2030-12-31T23:59:00Z"
	}
	return ""
}
