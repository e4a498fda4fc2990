package arguments

import (
	"fmt"
	"strings"
	"testing"

	"mcpbus/internal/base/rawjson"
)

const taggedSchema = `{"properties":{"q":{"anyOf":[{"oneOf":[{"$ref":"#/$defs/id"},{"$ref":"#/$defs/name"}]},{"type":"null"}]},
	"all":{"type":"array","items":{"oneOf":[{"$ref":"#/$defs/id"},{"$ref":"#/$defs/name"}]}}},"$defs":{
	"id":{"properties":{"by":{"const":"id"},"value":{"type":"integer"},"dry":{"type":"boolean"}},"required":["by","value"]},
	"name":{"properties":{"by":{"enum":["name","title",null]},"value":{"type":"string"}},"required":["by","value"]}}}`

func TestATagChoosesTheAlternative(t *testing.T) {
	for words, want := range map[string]string{
		"q.by=name q.value=2024":         `{"q":{"by":"name","value":"2024"}}`,
		"q.value=007 q.by=id q.dry=yes":  `{"q":{"value":7,"by":"id","dry":true}}`,
		"all.0.by=title all.0.value=1":   `{"all":[{"by":"title","value":"1"}]}`,
		`q:={"by":"name"} q.value=1`:     `{"q":{"by":"name","value":"1"}}`,
		"q.by=name q.value=a q.dry=true": `there is no argument "q.dry"`,
		"all.0.by=name all.0.dry=true":   `there is no argument "all.0.dry"`,
		"q.by=id q.value=a":              `"q.value" must be integer, not string`,
		"q.by=other q.value=a":           `"q.by" must be one of "id", "name", "title"`,
	} {
		parsed, _ := Parse(Input{Pairs: strings.Fields(words)})
		built, err := parsed.Build(rawjson.Value(taggedSchema))
		if err == nil {
			err = parsed.CheckKeys(t.Context(), rawjson.Value(taggedSchema), built, false)
		}
		if err == nil {
			err = verdictOf(t, taggedSchema, string(built)).Refusal
		}
		if err == nil && string(built) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %s, %v; want %s", words, built, err, want)
		}
	}
	if warnings := verdictOf(t, taggedSchema, `{"q":{"by":"name","value":"a","dry":true}}`).Warnings; len(warnings) != 1 {
		t.Errorf("a member of another alternative gave %q", warnings)
	}
}

func TestWhatEveryAlternativeRequiresIsRequired(t *testing.T) {
	fields, _ := Fields(rawjson.Value(taggedSchema))
	var required []string
	for _, field := range fields {
		if field.Required {
			required = append(required, field.Key)
		}
	}
	if got := fmt.Sprint(required); got != "[q.by q.value all.0.by all.0.value]" {
		t.Errorf("got %s", got)
	}
}

func TestResultsAreJudgedMoreStrictlyThanArguments(t *testing.T) {
	for _, c := range []struct{ property, sound, loose string }{
		{`{"oneOf":[{"required":["t"]},{"required":["t"]},{"required":["u"]}],"discriminator":{"propertyName":"t"}}`, `{"u":1}`, `{"t":"card"}`},
		{`{"oneOf":[{"type":"integer"},{"type":"number"}]}`, `1.5`, `3`},
		{`{"properties":{"id":{"readOnly":true}},"required":["id"]}`, `{"id":1}`, `{}`},
		{`{"format":"date-time"}`, `"2024-01-15 10:30:00.5+0530"`, `"2024-01-15T10:30:00"`},
		{`{"format":"uri"}`, `"urn:a"`, `"/a/b"`},
		{`{"format":"uuid"}`, `7`, `"7"`},
	} {
		schema := rawjson.Value(schemaOfV(c.property))
		input, _ := Compile(schema)
		output, _ := CompileOutput(schema)
		sound, _ := output.Problems(t.Context(), rawjson.Value(`{"v":`+c.sound+`}`))
		loose, _ := output.Problems(t.Context(), rawjson.Value(`{"v":`+c.loose+`}`))
		if refusal := input.Validate(rawjson.Value(`{"v":` + c.loose + `}`)); refusal != nil || sound != nil || loose == nil {
			t.Errorf("%s: as arguments %v; as results %q and %q", c.property, refusal, sound, loose)
		}
	}
}
