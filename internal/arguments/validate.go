package arguments

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpbus/internal/rawjson"
)

const schemaURL = "mcpbus:///schema"

// Validator checks values against one schema. It is safe for concurrent use. A nil Validator accepts anything.
type Validator struct {
	text   rawjson.Value
	schema *jsonschema.Schema
}

// Compile prepares a schema of any draft from 4 to 2020-12, which is the default. Its error is a reason
// to warn, never to hold back a call. References to other documents are not followed.
func Compile(schema rawjson.Value) (validator *Validator, err error) {
	if len(schema) == 0 {
		return nil, nil
	}
	if err := checkSize(schema); err != nil {
		return nil, err
	}
	// The library panics on numbers such as 1e9999999.
	defer func() {
		if recover() != nil {
			validator, err = nil, errors.New("it holds a number that is out of range")
		}
	}()
	compiler := jsonschema.NewCompiler()
	compiler.DefaultDraft(jsonschema.Draft2020)
	compiler.UseLoader(nil)
	compiler.UseRegexpEngine(func(pattern string) (jsonschema.Regexp, error) { return compilePattern(pattern, schema) })
	if bytes.Contains(schema, []byte(`"format"`)) {
		ignoreFormats(compiler)
	}
	if err := compiler.AddResource(schemaURL, rawjson.Decode(schema, nil)); err != nil {
		return nil, err
	}
	compiled, err := compiler.Compile(schemaURL)
	if err != nil {
		return nil, whyNotCompiled(err)
	}
	if err := checkCost(compiled); err != nil {
		return nil, err
	}
	return &Validator{text: schema, schema: compiled}, nil
}

// Validate returns a usage error that names each argument at fault, or nil.
func (v *Validator) Validate(arguments rawjson.Value) error {
	if problems := v.problems(arguments, "the arguments", "argument"); len(problems) > 0 {
		return refusal(problems, v.text)
	}
	return nil
}

// Problems says what is wrong with a value, a sentence for each fault.
func (v *Validator) Problems(value rawjson.Value) (sentences []string) {
	for _, p := range v.problems(value, "it", "declared field") {
		sentences = append(sentences, p.message)
	}
	return sentences
}

func (v *Validator) problems(value rawjson.Value, whole, member string) []problem {
	if v == nil {
		return nil
	}
	// A number that the library cannot hold is left for the server to judge.
	defer func() { _ = recover() }()
	failure, failed := errors.AsType[*jsonschema.ValidationError](v.schema.Validate(outline(v.schema, v.text, value)))
	if !failed {
		return nil
	}
	return explain(failure, &subject{rawjson.Refs{Root: value}, whole, member}, shapeOf(v.text))
}

// ignoreFormats makes "format" a mere note in older drafts too. Servers differ on what a date or a URI is.
func ignoreFormats(compiler *jsonschema.Compiler) {
	for name := range strings.FieldsSeq(`date date-time duration email hostname ipv4 ipv6 iri iri-reference json-pointer
		period relative-json-pointer semver time uri uri-reference uri-template uuid`) {
		compiler.RegisterFormat(&jsonschema.Format{Name: name, Validate: func(any) error { return nil }})
	}
}

// uncheckedPattern stands for a pattern that Go cannot run, such as one with a lookahead.
type uncheckedPattern string

func (p uncheckedPattern) String() string        { return string(p) }
func (uncheckedPattern) MatchString(string) bool { return true }

// compilePattern lets every string match a pattern that Go cannot run, unless the schema has a keyword
// under which a match could be a reason to refuse.
func compilePattern(pattern string, schema rawjson.Value) (jsonschema.Regexp, error) {
	compiled, err := regexp.Compile(pattern)
	if err == nil {
		return compiled, nil
	}
	has := func(keyword string) bool { return bytes.Contains(schema, rawjson.Quote(keyword)) }
	if slices.ContainsFunc([]string{"patternProperties", "not", "oneOf", "if", "maxContains"}, has) {
		return nil, err
	}
	return uncheckedPattern(pattern), nil
}

func whyNotCompiled(err error) error {
	if load, ok := errors.AsType[*jsonschema.LoadURLError](err); ok {
		return fmt.Errorf("it refers to %s, which is never fetched", strings.TrimPrefix(load.URL, "mcpbus:///"))
	}
	if invalid, ok := errors.AsType[*jsonschema.SchemaValidationError](err); ok {
		if failure, ok := errors.AsType[*jsonschema.ValidationError](invalid.Err); ok {
			for len(failure.Causes) > 0 {
				failure = failure.Causes[0]
			}
			return fmt.Errorf("it is not valid JSON Schema %s", failure)
		}
	}
	return errors.New(strings.ReplaceAll(err.Error(), schemaURL, ""))
}
