package arguments

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"mcpbus/internal/base/rawjson"
)

// Drafts judges schemas by the letter of their draft, as a strict host would. The zero value is ready for use.
type Drafts struct {
	compiler *jsonschema.Compiler // keeps the metaschemas that it has compiled
}

// Check returns why a schema is not valid JSON Schema, or can't be used.
func (d *Drafts) Check(schema rawjson.Value) (err error) {
	validator, err := Compile(schema)
	if validator == nil {
		return err
	}
	for _, source := range slices.Sorted(maps.Keys(validator.root.patterns)) {
		// The library lacks some of the Unicode properties of ECMA-262.
		if _, err := compilePattern(source); err != nil && !strings.Contains(strings.ToLower(source), `\p{`) {
			return fmt.Errorf("a pattern is not valid: %w", err)
		}
	}
	if d.compiler == nil {
		d.compiler = jsonschema.NewCompiler()
		d.compiler.UseLoader(nil)
		// Patterns were judged above.
		d.compiler.UseRegexpEngine(func(source string) (jsonschema.Regexp, error) { return shapeOf(nil).pattern(source), nil })
	}
	draft := cmp.Or(rawjson.GetString(schema, "$schema"), jsonschema.Draft2020.String())
	if !strings.Contains(draft, "://json-schema.org/") {
		return notFetched(draft)
	}
	metaschema, err := d.compiler.Compile(draft)
	if err != nil {
		return notFetched(draft)
	}
	defer func() {
		if recover() != nil { // the library panics on numbers such as 1e9999999
			err = errOutOfRange
		}
	}()
	failure, failed := errors.AsType[*jsonschema.ValidationError](metaschema.Validate(rawjson.Decode(schema, nil)))
	if !failed {
		return nil
	}
	for len(failure.Causes) > 0 {
		failure = failure.Causes[0]
	}
	return fmt.Errorf("it is not valid JSON Schema %s", failure)
}
