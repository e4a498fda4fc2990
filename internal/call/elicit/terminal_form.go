package elicit

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

// fill has a person complete a form, and look it over before it is sent.
func (t *Terminal) fill(ctx context.Context, q question, f *form) (rawjson.Value, error) {
	defer t.begin()()
	if err := t.introduce(ctx, q, "asks"); err != nil {
		return nil, err
	}
	// Where there is nothing to fill in, yes is the consent itself, which a stray Enter must not give.
	prompt, fallback := "Answer?", "yes"
	if len(f.fields) == 0 {
		prompt, fallback = "Accept?", ""
	}
	word, err := t.choose(ctx, prompt, fallback, "yes", "no", cancel)
	if word == "yes" && len(f.fields) > 0 {
		t.printf("Enter keeps what is in [brackets], - leaves a field empty, and Ctrl-D cancels.\n")
		for _, field := range f.fields {
			if field.value == nil {
				field.value = field.fallback()
			}
		}
		word = "edit"
	}
	for word == "edit" {
		for _, field := range f.fields {
			if ended, err := t.ask(ctx, field); ended {
				return reply(cancel, nil), err
			}
		}
		t.review(f)
		word, err = t.choose(ctx, "Send to "+strconv.Quote(q.server)+"?", "yes", "yes", "edit", "no", cancel)
	}
	if word != "yes" {
		return reply(refusal(word), nil), err
	}
	return reply(accept, f.content()), nil
}

// ask repeats a field until its value is valid, or the input has ended.
func (t *Terminal) ask(ctx context.Context, f *field) (ended bool, err error) {
	t.printf("\n%s (%s)\n", t.bold(shorten(f.title())), f.expects())
	if description := rawjson.GetString(f.schema, "description"); description != "" {
		t.printf("  %s\n", shorten(description))
	}
	for i, c := range f.choices() {
		t.printf("  %d) %s\n", i+1, shorten(c.title))
	}
	for {
		if f.value != nil {
			t.printf("[%s] ", shorten(f.show(f.value)))
		}
		t.printf("> ")
		typed, err := t.readLine(ctx)
		if typed.ended {
			return true, err
		}
		value, problem := f.read(typed.text)
		if problem == "" {
			f.value = value
			return false, nil
		}
		t.printf("  %s\n", shorten(problem))
	}
}

func (t *Terminal) review(f *form) {
	t.printf("\n")
	for _, field := range f.fields {
		if field.value != nil {
			t.printf("  %s: %s\n", shorten(field.title()), field.show(field.value))
		}
	}
}

// expects says in a few words what to type.
func (f *field) expects() string {
	kind := rawjson.GetString(f.schema, "type")
	switch choices := f.choices(); {
	case f.isList():
		kind = "any number, separated by commas"
	case len(choices) > 0:
		kind = "choose one"
	case kind == "boolean":
		kind = "yes or no"
	case kind == "string" || kind == "":
		kind = cmp.Or(describeFormat(rawjson.GetString(f.schema, "format")), "text")
	}
	if low := rawjson.Get(f.schema, "minimum"); low != nil {
		kind += " from " + string(low)
	}
	if high := rawjson.Get(f.schema, "maximum"); high != nil {
		kind += " up to " + string(high)
	}
	if f.required {
		kind += ", required"
	}
	return kind
}

func (f *field) show(value rawjson.Value) string {
	for _, c := range f.choices() {
		if rawjson.Plain(c.value) == rawjson.Plain(value) {
			return c.title
		}
	}
	switch value.Kind() {
	case 't':
		return "yes"
	case 'f':
		return "no"
	case '[':
		var parts []string
		for element := range rawjson.Elements(value) {
			parts = append(parts, f.show(element))
		}
		return strings.Join(parts, ", ")
	}
	return rawjson.Plain(value)
}

// read returns the value that a line stands for, nil for none, or else what is wrong with it.
func (f *field) read(text string) (value rawjson.Value, problem string) {
	switch word := strings.TrimSpace(text); {
	case word == "":
		value = f.value
	case word == "-":
	case f.isList():
		var elements []rawjson.Value
		for part := range strings.SplitSeq(word, ",") {
			elements = append(elements, f.pick(strings.TrimSpace(part), rawjson.Get(f.schema, "items")))
		}
		value = rawjson.Array(elements)
	default:
		value = f.pick(text, f.schema)
	}
	switch {
	case value.Kind() == '"' && rawjson.GetString(f.schema, "type") == "boolean":
		return nil, "type yes or no"
	case value != nil:
		return value, f.check(value)
	case f.required:
		return nil, "this field is required"
	}
	return nil, ""
}

// pick takes a choice by its title, value or number, in that order. Other text is typed as an argument is.
func (f *field) pick(text string, schema rawjson.Value) rawjson.Value {
	choices, word := f.choices(), strings.TrimSpace(text)
	at := slices.IndexFunc(choices, func(c choice) bool { return c.title == word || rawjson.Plain(c.value) == word })
	if at < 0 {
		at = slices.IndexFunc(choices, func(c choice) bool { return strings.EqualFold(c.title, word) })
	}
	if number, err := strconv.Atoi(word); at < 0 && err == nil {
		at = number - 1
	}
	if at >= 0 && at < len(choices) {
		return choices[at].value
	}
	return arguments.Typed(text, schema)
}
