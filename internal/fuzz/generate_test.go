package fuzz

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

// members are schemas as generators write them, each with values that must be among its edges.
var members = map[string][]string{
	`{"type":"string","maxLength":3}`:                                         {`""`, `"aaa"`, `"é日本"`},
	`{"type":"integer","exclusiveMinimum":0,"maximum":9007199254740993}`:      {`1`, `9007199254740993`},
	`{"type":"number","minimum":-0.25,"maximum":0.75,"multipleOf":0.1}`:       {`0`, `-0.2`, `0.7`},
	`{"type":"integer","minimum":11,"multipleOf":5}`:                          {`15`},
	`{"anyOf":[{"enum":["a","b","c"]},{"type":"null"}],"default":null}`:       {`"a"`, `"b"`, `"c"`, `null`},
	`{"allOf":[{"$ref":"#/$defs/node"}]}`:                                     {`{"id":1}`, `{"id":0}`, `{"id":1,"children":[]}`},
	`{"type":"array","items":{"type":"boolean"},"maxItems":2}`:                {`[]`, `[false]`, `[true,true]`},
	`{"type":"array","items":{"enum":[1,2]},"minItems":2,"uniqueItems":true}`: {`[1,2]`},
	`{"type":"array","prefixItems":[{"type":"null"},{"type":"boolean"}]}`:     {`[null,false]`},
	`{"type":"object","additionalProperties":{"type":"integer"}}`:             {`{}`, `{"sample":0}`},
	`{"type":"string","format":"uri","default":"https://example.com"}`:        {`"https://example.invalid"`},
	`{"type":"string","pattern":"^(?!x)[A-Z]{3}-\\d{2,}$"}`:                   nil,
	`{"type":"string","nullable":true}`:                                       {`null`},
	`{"properties":{"a":{"const":1},"b":{"const":2},"c":{"const":3}}}`:        {`{}`, `{"b":2}`, `{"a":1,"c":3}`, `{"a":1,"b":2,"c":3}`},
}

func schemaOf(properties ...string) rawjson.Value {
	return rawjson.Value(`{"type":"object","required":["m"],"properties":{` + strings.Join(properties, ",") + `},"$defs":{"node":{"type":"object",` +
		`"required":["id"],"properties":{"id":{"type":"integer"},"children":{"type":"array","items":{"$ref":"#/$defs/node"}}}}}}`)
}

func TestEdges(t *testing.T) {
	for schema, wanted := range members {
		g, err := newGenerator(schemaOf(`"m":`+schema), 1)
		if err != nil || g.plain(g.root) == nil {
			t.Fatalf("%s: no arguments: %v", schema, err)
		}
		cases, _ := g.planned(DefaultRuns)
		for _, value := range wanted {
			if !slices.ContainsFunc(cases, func(args rawjson.Value) bool { return string(args) == `{"m":`+value+`}` }) {
				t.Errorf("%s: %s is never tried", schema, value)
			}
		}
	}
}

func TestArgumentsAreValidAndHarmless(t *testing.T) {
	var schemas []string
	for schema := range members {
		schemas = append(schemas, schema)
	}
	slices.Sort(schemas)
	trick := regexp.MustCompile("[;|&$`'<>*~]|\\.\\.|://")
	rapid.Check(t, func(t *rapid.T) {
		member := rapid.SampledFrom(schemas)
		schema := schemaOf(`"m":`+member.Draw(t, "m"), `"n":`+member.Draw(t, "n"), `"baseURL":{"type":"string"}`)
		seed := rapid.Uint64().Draw(t, "seed")
		g, _ := newGenerator(schema, seed)
		twin, _ := newGenerator(schema, seed)
		validator, _ := arguments.Compile(schema)
		for range 3 {
			args := g.drawn()
			if err := validator.Validate(args); err != nil || string(args) != string(twin.drawn()) {
				t.Fatalf("%s is invalid, or not given by its seed: %v", args, err)
			}
			for _, sent := range append(simpler(args, nil, true), args) {
				if trick.MatchString(strings.ReplaceAll(string(sent), "://"+host, "")) {
					t.Fatalf("%s is not harmless", sent)
				}
			}
		}
	})
}
