package arguments

import (
	"bytes"
	"context"
	"slices"
	"strconv"
	"strings"

	"mcpbus/internal/base/rawjson"
)

// Build returns the arguments object, with each value typed by the schema, which may be nil.
// A value that fits none of its types stays a string, for Validate or the server to refuse.
func (p *Parsed) Build(schema rawjson.Value) (rawjson.Value, error) {
	return buildObject(p.base, p.assignments, shapeOf(schema))
}

// KeptAsText returns the keys whose value is spelt as a JSON array, but is one string of an array in what Build made.
func (p *Parsed) KeptAsText(built rawjson.Value) (keys []string) {
	for _, a := range p.assignments {
		if a.source == fromWord && isJSON(strings.TrimSpace(a.text), '[') && !slices.Contains(keys, a.key) && hasElement(built, a.asString(), len(a.path)+1) {
			keys = append(keys, a.key)
		}
	}
	return keys
}

// hasElement reports whether an array in a value, no more than depth levels down, has the element.
func hasElement(value, element rawjson.Value, depth int) bool {
	if depth < 0 {
		return false
	}
	for part := range rawjson.Elements(value) {
		if bytes.Equal(part, element) || hasElement(part, element, depth-1) {
			return true
		}
	}
	for _, part := range rawjson.Members(value) {
		if hasElement(part, element, depth-1) {
			return true
		}
	}
	return false
}

// Over returns a function that is Build on top of another object, which keeps what the arguments don't set.
// That function is safe for concurrent use.
func (p *Parsed) Over(schema rawjson.Value) func(object rawjson.Value) (rawjson.Value, error) {
	var given []rawjson.Field
	for name, value := range rawjson.Members(p.base) {
		given = append(given, rawjson.Field{Name: rawjson.String(name), Value: value})
	}
	return func(object rawjson.Value) (rawjson.Value, error) {
		if len(given)+len(p.assignments) == 0 {
			return object, nil
		}
		return buildObject(rawjson.With(object, given...), p.assignments, shapeOf(schema))
	}
}

// Typed returns text as the value that KEY=text gives a key of that schema.
func Typed(text string, schema rawjson.Value) rawjson.Value {
	return typed(assignment{text: text}, shapeOf(schema), 0)
}

// Strings returns the arguments of a prompt, whose keys don't nest and whose values are all strings.
func (p *Parsed) Strings() (rawjson.Value, error) {
	var fields []rawjson.Field
	for name, value := range rawjson.Members(p.base) {
		if !slices.ContainsFunc(p.assignments, func(a assignment) bool { return a.key == rawjson.String(name) }) {
			fields = append(fields, rawjson.Field{Name: rawjson.String(name), Value: asString(value)})
		}
	}
	for _, a := range p.assignments {
		if slices.ContainsFunc(fields, func(f rawjson.Field) bool { return f.Name == a.key }) {
			return nil, badArgument("argument %q is given more than once", a.key).WithHint("a prompt takes one string for each argument")
		}
		value := a.asString()
		if a.source == fromJSON {
			value = asString(rawjson.Value(a.text))
		}
		fields = append(fields, rawjson.Field{Name: a.key, Value: value})
	}
	return rawjson.Object(fields...), nil
}

// asString returns the text of a word or a file as a JSON string.
func (a assignment) asString() rawjson.Value {
	if a.source == fromFile {
		return a.quoted
	}
	return rawjson.Quote(a.text)
}

func asString(value rawjson.Value) rawjson.Value {
	if value[0] == '"' {
		return value
	}
	return rawjson.Quote(string(value))
}

// build returns base with the assignments applied to it.
func build(base rawjson.Value, assignments []assignment, s shape) (rawjson.Value, error) {
	var whole, parts []assignment
	for _, a := range assignments {
		if len(a.path) == 0 {
			whole = append(whole, a)
		} else {
			parts = append(parts, a)
		}
	}
	if len(whole) > 0 {
		base = buildWhole(whole, s)
	}
	switch {
	case len(parts) == 0:
		return base, nil
	case base.Kind() == '[' || base.Kind() != '{' && s.allows(kindArray) && (!s.allows(kindObject) || parts[0].path[0] == "0"):
		return buildArray(base, parts, s)
	case len(whole) > 0 && base.Kind() != '{':
		return nil, badArgument("%q is given a value, so %q cannot be set inside it", whole[0].key, parts[0].key).
			WithHint(`leave one out, or write \. for a dot that is part of a name`)
	}
	return buildObject(base, parts, s)
}

func buildObject(base rawjson.Value, assignments []assignment, s shape) (rawjson.Value, error) {
	if len(assignments) == 0 && base.Kind() == '{' {
		return base, nil
	}
	if s.hasAlternatives() {
		s = s.possibleFor(tagsOf(base, assignments))
	}
	var fields []rawjson.Field
	groups := map[string][]assignment{}
	for _, a := range assignments {
		length := nameLength(a.path, s)
		name := strings.Join(a.path[:length], ".")
		if groups[name] == nil {
			fields = append(fields, rawjson.Field{Name: name})
		}
		a.path = a.path[length:]
		groups[name] = append(groups[name], a)
	}
	given := rawjson.Refs{Root: base}
	for i, field := range fields {
		var err error
		if fields[i].Value, err = build(given.Part(base, field.Name), groups[field.Name], s.property(field.Name)); err != nil {
			return nil, err
		}
	}
	return rawjson.With(base, fields...), nil
}

// nameLength says how many parts of a dotted key make up the next member's name. It is more than one
// where the schema declares a name with dots, or describes a map whose values have no members.
func nameLength(path []string, s shape) int {
	for length := len(path); length > 0; length-- {
		if s.declares(strings.Join(path[:length], ".")) {
			return length
		}
	}
	if len(path) > 1 && s.property(path[0]).kinds&(kindObject|kindArray) == 0 {
		return len(path)
	}
	return 1
}

func buildArray(base rawjson.Value, assignments []assignment, s shape) (rawjson.Value, error) {
	elements := slices.Collect(rawjson.Elements(base))
	groups := map[int][]assignment{}
	for _, a := range assignments {
		index, err := strconv.Atoi(a.path[0])
		if err != nil || index < 0 {
			return nil, badArgument("%q names %q in an array", a.key, a.path[0]).WithHint("number the elements from 0, as in items.0.name=VALUE")
		}
		a.path = a.path[1:]
		groups[index] = append(groups[index], a)
	}
	for index := 0; len(groups) > 0; index++ {
		group := groups[index]
		if index == len(elements) {
			if group == nil {
				return nil, badArgument("the array in %q has no element %d, but has later ones", assignments[0].key, index).
					WithHint("number the elements from 0, with no gaps")
			}
			elements = append(elements, nil)
		}
		var err error
		if elements[index], err = build(elements[index], group, s.element(index)); err != nil {
			return nil, err
		}
		delete(groups, index)
	}
	return rawjson.Array(elements), nil
}

// buildWhole returns the value of a key, or the array that a repeated key fills.
func buildWhole(assignments []assignment, s shape) rawjson.Value {
	if len(assignments) == 1 {
		return typed(assignments[0], s, 0)
	}
	elements := make([]rawjson.Value, len(assignments))
	for i, a := range assignments {
		elements[i] = typed(a, s.element(i), 0)
	}
	return rawjson.Array(elements)
}

// typed reads a value as the type that its schema asks for. Depth counts the arrays put around it.
func typed(a assignment, s shape, depth int) rawjson.Value {
	if a.source == fromJSON {
		return rawjson.Value(a.text)
	}
	quoted := a.asString()
	if s.anyText {
		if a.source == fromWord && (losesNothing(a.text, s) || isValidContainer(a.text, s)) {
			return rawjson.Value(strings.TrimSpace(a.text))
		}
		return quoted
	}
	if a.source == fromFile {
		a.text = rawjson.String(quoted)
	}
	word := strings.TrimSpace(a.text)
	if s.texts()[a.text] {
		return quoted
	}
	if number, ok := asNumber(word); ok && s.allows(kindNumber) {
		return number
	}
	if truth, ok := parseBoolean(word); ok && s.allows(kindBoolean) {
		return strconv.AppendBool(nil, truth)
	}
	if word == "null" && s.allows(kindNull) || s.allows(kindObject) && isJSON(word, '{') {
		return rawjson.Value(word)
	}
	if !s.allows(kindArray) || depth == maxKeyDepth {
		return quoted
	}
	// If the text is also a valid element, it is read as an array only if that array is valid.
	element := s.element(0)
	takesText := element.allows(kindString) && element.anyText
	if isJSON(word, '[') && (!takesText || a.source == fromWord && isValidContainer(word, s)) {
		return rawjson.Value(word)
	}
	return rawjson.Array([]rawjson.Value{typed(a, element, depth+1)})
}

// isValidContainer reports whether text is a JSON array or object, the schema names that type, and it is valid there.
func isValidContainer(text string, s shape) bool {
	named := s.allows(kindArray) && isJSON(text, '[') || s.allows(kindObject) && isJSON(text, '{')
	if !named {
		return false
	}
	value, valid := rawjson.Value(strings.TrimSpace(text)), true
	// What can't be checked is taken for what it looks like.
	_ = s.bounded(context.Background(), value, func() {
		if !s.admits(value) {
			filled := s.withDefaults(value, 0)
			valid = filled != nil && s.admits(filled)
		}
	})
	return valid
}

// losesNothing reports whether text is also a boolean or number that the schema allows, and reads the same after
// conversion. 7 does; 007 and 1.10 don't.
func losesNothing(text string, s shape) bool {
	if text == "true" || text == "false" {
		return s.allows(kindBoolean)
	}
	const maxExactDigits = 15
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || len(text) > maxExactDigits || !isJSON(text, '0') || strconv.FormatFloat(number, 'f', -1, 64) != text {
		return false
	}
	return s.allows(kindFraction) || s.allows(kindInteger) && !strings.Contains(text, ".")
}

// asNumber returns a decimal number as JSON, which has no "+5", "08" or ".5". Every digit that counts is kept.
func asNumber(word string) (rawjson.Value, bool) {
	sign, digits := "", strings.TrimPrefix(word, "+")
	if rest, negative := strings.CutPrefix(word, "-"); negative {
		sign, digits = "-", rest
	}
	if digits == "" || !strings.Contains(".0123456789", digits[:1]) {
		return nil, false
	}
	digits = strings.TrimLeft(digits, "0")
	if digits == "" || digits[0] < '1' || digits[0] > '9' {
		digits = "0" + digits
	}
	return rawjson.Value(sign + digits), isJSON(sign+digits, '0')
}

// parseBoolean reads the words that people use for true and false.
func parseBoolean(word string) (truth, ok bool) {
	switch strings.ToLower(word) {
	case "true", "yes", "y", "on", "1":
		return true, true
	case "false", "no", "n", "off", "0":
		return false, true
	}
	return false, false
}

// isJSON reports whether text is one JSON value of a kind: '{', '[', or '0' for a number.
func isJSON(text string, kind byte) bool {
	value := rawjson.Value(text)
	return byte(value.Kind()) == kind && rawjson.Validate(value) == nil
}
