package arguments

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

func verdictOf(t *testing.T, schema, arguments string) Verdict {
	t.Helper()
	validator, err := Compile(rawjson.Value(schema))
	if err != nil {
		t.Fatalf("%.200s: %v", schema, err)
	}
	return validator.Check(t.Context(), rawjson.Value(arguments))
}

func TestSloppySchemasStillJudge(t *testing.T) {
	for _, c := range []struct{ property, good, bad string }{
		{`{"type":"integer","nullable":true}`, `null`, `"a"`},
		{`{"enum":["a"],"nullable":true}`, `null`, `"b"`},
		{`{"$ref":"#/$defs/n","x-nullable":true}`, `null`, `1.5`},
		{`{"minimum":0,"exclusiveMinimum":true}`, `1`, `0`},
		{`{"maximum":5,"exclusiveMaximum":false}`, `5`, `6`},
		{`{"required":false,"properties":{"a":{"required":true},"b":{"required":false}}}`, `{"a":1}`, `{"b":1}`},
		{`{"type":"any","maxLength":1}`, `7`, `"ab"`},
		{`{"type":["integer",null],"description":null,"examples":{},"minimum":"x"}`, `null`, `"a"`},
		{`{"items":[{"type":"string"}],"additionalItems":false}`, `["a"]`, `["a","b"]`},
		{`{"$schema":"https://example.invalid/dialect","$id":"#a b","type":"String"}`, `"a"`, `1`},
		{`{"$ref":"n.json#/$defs/m","$defs":{"x":{"$id":"https://example.invalid/n.json","$defs":{"m":{"type":"null"}}}}}`, `null`, `1`},
		{`{"pattern":"^\\S+\\s\\S+$"}`, `"山田　太郎"`, `"山田"`},
		{`{"pattern":"^(?!\\.)\\w+$"}`, `"a"`, `".a"`},
		{`{"pattern":"^\\d$"}`, `"1"`, `"1\n"`},
		{`{"pattern":"^\\p{L}\\u00e9[\\w-.]$"}`, `"éé-"`, `"1é-"`},
		{`{"pattern":"^caf\\b"}`, `"café"`, `"cafe"`},
		{`{"pattern":"^caf\\B"}`, `"cafe"`, `"café"`},
		{`{"pattern":"^[\\b]\\\\b$"}`, `"\b\\b"`, `"b"`},
		{`{"type":"string","pattern":"^[[:alpha:]]+$"}`, `"abc"`, `1`},
		{`{"type":"string","pattern":"^\\x{41}$"}`, `"A"`, `1`},
		{`{"type":"string","pattern":"^\\Qa.b\\E$"}`, `"a.b"`, `1`},
		{`{"type":"string","pattern":"^[]a]\\h$"}`, `"a "`, `1`},
		{`{"not":{"pattern":"(?<=a)b"}}`, `"b"`, `"ab"`},
		{`{"type":"string","pattern":"("}`, `"a"`, `1`},
		{`{"type":"string","pattern":"^\\uD83D\\uDE00$"}`, `"😀"`, `1`},
		{`{"type":"string","pattern":"^(a+)+$"}`, `"` + strings.Repeat("a", 60) + `!"`, `1`},
	} {
		schema := `{"properties":{"v":` + c.property + `},"$defs":{"n":{"type":"integer"}}}`
		if got := verdictOf(t, schema, `{"v":`+c.good+`}`); got.Refusal != nil || got.Unchecked != nil {
			t.Errorf("%s and %s: %v, %v", c.property, c.good, got.Refusal, got.Unchecked)
		}
		if verdictOf(t, schema, `{"v":`+c.bad+`}`).Refusal == nil {
			t.Errorf("%s takes %s", c.property, c.bad)
		}
	}
}

func TestAHintNamesOnlyTheFirstArguments(t *testing.T) {
	var properties []string
	for i := range maxListed + 7 {
		properties = append(properties, fmt.Sprintf(`"p%d":{"type":"string"}`, i))
	}
	refused := verdictOf(t, `{"properties":{`+strings.Join(properties, ",")+`}}`, `{"p0":1}`).Refusal
	if hint := fault.From(refused).Hint(); !strings.Contains(hint, "p49?: string, and 7 more)") {
		t.Error(hint)
	}
}

func TestAPatternInDoubtRefusesNothing(t *testing.T) {
	if got := verdictOf(t, `{"properties":{"v":{"not":{"pattern":"("}}}}`, `{"v":"a"}`); got.Refusal != nil || got.Unchecked == nil {
		t.Errorf("%+v", got)
	}
}

func TestValidSchemasMeanWhatTheLibrarysCompilerMakesOfThem(t *testing.T) {
	leaves := []string{
		`"type":"object"`, `"type":["integer","string"]`, `"type":"array"`, `"required":["a"]`, `"const":1.0`, `"enum":["a",null,[1],{"a":1}]`, `"const":"a"`,
		`"minimum":1`, `"exclusiveMaximum":2`, `"multipleOf":2`, `"minLength":2`, `"pattern":"^a$"`, `"maxItems":1`, `"uniqueItems":true`,
		`"minProperties":2`, `"dependentRequired":{"a":["b"]}`, `"maxContains":1`, `"minContains":0`,
	}
	holders := []string{
		`"properties":{"a":%s}`, `"patternProperties":{"^b":%s}`, `"additionalProperties":%s`, `"unevaluatedProperties":%s`, `"propertyNames":%s`,
		`"dependentSchemas":{"b":%s}`, `"items":%s`, `"prefixItems":[%s]`, `"contains":%s`, `"not":%s`, `"if":%s`, `"then":%s`, `"else":%s`,
		`"allOf":[%s]`, `"anyOf":[%s,{"required":["b"],"type":"object"}]`, `"oneOf":[%s,{"type":"array"}]`,
	}
	var schemaOf func(t *rapid.T, depth int) string
	schemaOf = func(t *rapid.T, depth int) string {
		if rapid.IntRange(0, 9).Draw(t, "false") == 9 {
			return "false"
		}
		name := func(keyword string) string { return strings.Split(keyword, ":")[0] }
		keywords := rapid.SliceOfNDistinct(rapid.SampledFrom(leaves), 0, 1, name).Draw(t, "leaves")
		for _, holder := range rapid.SliceOfNDistinct(rapid.SampledFrom(holders), 0, 2*depth, name).Draw(t, "holders") {
			keywords = append(keywords, fmt.Sprintf(holder, schemaOf(t, depth-1)))
		}
		if len(keywords) == 1 && strings.HasPrefix(keywords[0], `"const"`) || depth > 0 {
			keywords = append(keywords, `"title":"t"`)
		}
		return "{" + strings.Join(keywords, ",") + "}"
	}
	rapid.Check(t, func(t *rapid.T) {
		schema := rawjson.Value(schemaOf(t, 2))
		compiler := jsonschema.NewCompiler()
		if err := compiler.AddResource("mcpbus:///schema", rawjson.Decode(schema, nil)); err != nil {
			t.Fatal(err)
		}
		reference := compiler.MustCompile("mcpbus:///schema")
		validator, _ := Compile(schema)
		for value := range strings.FieldsSeq(`1 2 1.5 "a" "bc" null true [] [1] [1,1] ["a",{"a":1}] {} {"a":1} {"a":"a","b":[1]} {"b":2} {"a":{"a":1},"c":null}`) {
			problems, unchecked := validator.Problems(context.Background(), rawjson.Value(value))
			if want := reference.Validate(rawjson.Decode(rawjson.Value(value), nil)); unchecked != nil || (want == nil) != (problems == nil) {
				t.Fatalf("%s and %s: got %v, %v; want %v", schema, value, problems, unchecked, want)
			}
		}
	})
}

func TestRequiredDefaultsAreFilledIn(t *testing.T) {
	const limited = `{"type":"object","required":["n"],"properties":{"n":{"type":"integer","default":10},"optional":{"default":1}}}`
	tagged := func(tag, n string) string {
		return `{"required":["n"],"properties":{"op":{"const":"` + tag + `"},"n":{"default":` + n + `}}}`
	}
	for _, c := range [][3]string{
		{limited, `{}`, `{"n":10}`},
		{limited, `{"n":0}`, `{"n":0}`},
		{limited, `{"n":null}`, `"n" must be integer, not null`},
		{`{"allOf":[` + limited + `]}`, `{}`, `{"n":10}`},
		{`{"properties":{"a":{"anyOf":[` + limited + `,{"type":"null"}]}}}`, `{"a":{}}`, `{"a":{"n":10}}`},
		{`{"properties":{"a":{"items":` + limited + `}}}`, `{"a":[{"n":1},{}]}`, `{"a":[{"n":1},{"n":10}]}`},
		{`{"required":["a"],"properties":{"a":{"default":{},"allOf":[` + limited + `]}}}`, `{}`, `{"a":{"n":10}}`},
		{`{"oneOf":[` + tagged("x", "1") + `,` + tagged("y", "2") + `]}`, `{"op":"y"}`, `{"op":"y","n":2}`},
		{`{"required":["n"],"properties":{"n":{"type":"integer","default":null}}}`, `{}`, `"n" is missing`},
		{`{"required":["n"],"properties":{"n":{"default":{},"$ref":"#"}}}`, `{}`, `"n" is missing`},
	} {
		verdict := verdictOf(t, c[0], c[1])
		got := string(verdict.Arguments)
		if verdict.Refusal != nil {
			got = verdict.Refusal.Error()
		}
		if got != c[2] {
			t.Errorf("%s and %s:\n got %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestUndeclaredKeysAreRefusedAndOtherMembersWarnedOf(t *testing.T) {
	const listed = `"properties":{"dryRun":{}}`
	for _, c := range [][3]string{
		{`{` + listed + `}`, `dryRun`, ``},
		{`{` + listed + `}`, `dry_run`, `dry_run`},
		{`{"properties":{}}`, `a`, `a`},
		{`{"type":"object"}`, `a`, ``},
		{`{` + listed + `,"additionalProperties":true}`, `a`, ``},
		{`{` + listed + `,"unevaluatedProperties":{}}`, `a`, ``},
		{`{` + listed + `,"patternProperties":{"^x-":{}}}`, `x-a`, ``},
		{`{` + listed + `,"patternProperties":{"^x-":{}}}`, `a`, `a`},
		{`{` + listed + `,"required":["a"]}`, `a`, ``},
		{`{` + listed + `,"if":{},"then":{"properties":{"a":{}}}}`, `a`, ``},
		{`{"anyOf":[{` + listed + `},{"type":"object"}]}`, `a`, ``},
		{`{"properties":{"o":{"anyOf":[{` + listed + `},{"type":"null"}]}}}`, `o.dry_run`, `o.dry_run`},
		{`{"properties":{"o":{"type":"array","items":{` + listed + `}}}}`, `o.0.dryRun`, ``},
		{`{"properties":{"o":{"type":"array","items":{` + listed + `}}}}`, `o.0.dry_run`, `o.0.dry_run`},
		{`{"properties":{"o":{"type":"object","properties":{}}}}`, `o.a`, ``},
		{`{"properties":{"a.b":{}}}`, `a.b`, ``},
	} {
		parsed, _ := Parse(Input{Pairs: []string{c[1] + "=1"}})
		built, _ := parsed.Build(rawjson.Value(c[0]))
		refusal, warnings := parsed.CheckKeys(t.Context(), rawjson.Value(c[0]), built, false), verdictOf(t, c[0], string(built)).Warnings
		want := fmt.Sprintf("no argument %q", c[2])
		if c[2] == "" && (refusal != nil || warnings != nil) ||
			c[2] != "" && (!strings.Contains(fmt.Sprint(refusal), want) || !strings.Contains(fmt.Sprint(warnings), want)) {
			t.Errorf("%s and %s: %v, %v", c[0], c[1], refusal, warnings)
		}
	}
}

// expressions returns a recursive schema with an alternative for each rule about "op", and a deep value for it.
func expressions(leaf string, rules ...string) (schema, value string) {
	for _, rule := range rules {
		schema += `{"type":"object","properties":{"op":` + rule + `,"args":{"items":{"$ref":"#"}}}},`
	}
	const depth = 30
	return `{"anyOf":[` + schema + `{"type":"string"}]}`, strings.Repeat(`{"op":"add","args":[`, depth) + leaf + strings.Repeat(`]}`, depth)
}

func TestTaggedAlternativesAreCheckedAtAnyDepth(t *testing.T) {
	for leaf, valid := range map[string]bool{`"x"`: true, `7`: false} {
		schema, value := expressions(leaf, `{"const":"and"}`, `{"const":"or"}`, `{"enum":["add"]}`)
		got := verdictOf(t, schema, value)
		if got.Unchecked != nil || valid != (got.Refusal == nil) || !valid && !strings.HasSuffix(got.Refusal.Error(), `args.0" must be string|object, not number`) {
			t.Errorf("%s: %v, %v", leaf, got.Refusal, got.Unchecked)
		}
	}
}

func TestACheckEndsWithItsBudgetOrItsContext(t *testing.T) {
	schema, value := expressions(`"x"`, `{"maxLength":1}`, `{"maxLength":2}`, `{"maxLength":3}`)
	if got := verdictOf(t, schema, value); !errors.Is(got.Unchecked, errTooCostly) || string(got.Arguments) != value {
		t.Errorf("%+v", got)
	}
	doubling := `{"$ref":"#/$defs/0","$defs":{`
	for i := range 60 {
		doubling += fmt.Sprintf(`"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]},`, i, i+1)
	}
	if got := verdictOf(t, doubling+`"60":{}}}`, `{}`); !errors.Is(got.Unchecked, errTooCostly) {
		t.Errorf("%+v", got)
	}
	validator, _ := Compile(rawjson.Value(schema))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if got := validator.Check(ctx, rawjson.Value(value)); !errors.Is(got.Unchecked, context.Canceled) {
		t.Errorf("%+v", got)
	}
}

func TestAHugeEnumIsCheckedAndQuotedBriefly(t *testing.T) {
	var choices []string
	for i := range 50_000 {
		choices = append(choices, fmt.Sprintf(`"c%d"`, i))
	}
	list := strings.Join(choices, ",")
	titled := `{"properties":{"v":{"items":{"oneOf":[{"const":` + strings.Join(choices, `},{"const":`) + `,"title":"Last"}]}}}}`
	if got := verdictOf(t, titled, `{"v":[`+list+`]}`); got.Refusal != nil || got.Unchecked != nil {
		t.Errorf("%.200v, %v", got.Refusal, got.Unchecked)
	}
	schema := `{"properties":{"v":{"items":{"enum":[` + list + `]}}}}`
	if got := verdictOf(t, schema, `{"v":[`+list+`]}`); got.Refusal != nil || got.Unchecked != nil {
		t.Errorf("%.200v, %v", got.Refusal, got.Unchecked)
	}
	if got := fmt.Sprint(verdictOf(t, schema, `{"v":["x"]}`).Refusal); !strings.HasSuffix(got, `"c49", and 49950 more`) {
		t.Errorf("%.600s", got)
	}
}
