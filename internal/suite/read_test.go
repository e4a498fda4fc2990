package suite

import (
	"bytes"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

func TestSchemaAgreesWithTheReader(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../../schemas/test.schema.json")
	if err != nil {
		t.Fatal(err)
	}
	members := strings.Fields(`'read':'u' 'prompt':'' 'request':1 'arguments':{'a':1} 'arguments':[] 'arguments':null 'with':'{}' 'with':{}
		'answers':{} 'answers':'a' 'timeout':'1m30s' 'timeout':1.5 'timeout':0 'timeout':'soon' 'fails':true 'fails':'yes' 'expect':'.' 'expect':['.']
		'expect':[] 'expect':[true] 'expect':null 'capture':{'a':'.'} 'capture':{'$a':'.'} 'capture':{'a':1} 'snapshot':'.' 'snapshot':true 'expects':'.'`)
	key := func(member string) string { name, _, _ := strings.Cut(member, ":"); return name }
	rapid.Check(t, func(t *rapid.T) {
		drawn := append(rapid.SliceOfNDistinct(rapid.SampledFrom(members), 0, 2, key).Draw(t, "members"), `'call':'c'`)
		text := strings.ReplaceAll(`{'tests':[{'name':'n','steps':[{`+strings.Join(drawn, ",")+`}]}]}`, "'", `"`)
		value, err := jsonschema.UnmarshalJSON(strings.NewReader(text))
		if err != nil {
			t.Fatal(err)
		}
		_, refusal := Parse("t.yaml", []byte(text), nil)
		if err := schema.Validate(value); (err == nil) != (refusal == nil) {
			t.Fatalf("%s: the schema says %v, and the reader %v", text, err, refusal)
		}
	})
}

func TestWrittenArgumentsAreReadBack(t *testing.T) {
	texts := rapid.OneOf(rapid.String(), rapid.StringOf(rapid.RuneFrom([]rune("a1 \n\t:#-<~'\"\u00a0\u0085"))))
	rapid.Check(t, func(t *rapid.T) {
		args := rawjson.Object(rawjson.Field{Name: texts.Draw(t, "name"), Value: rawjson.Array([]rawjson.Value{
			rawjson.Quote(texts.Draw(t, "text")), rawjson.Value(rapid.StringMatching(`-?[1-9][0-9]{0,30}(\.[0-9]{1,30})?`).Draw(t, "number")),
		})})
		var text bytes.Buffer
		if err := (&File{Tests: []Test{{Name: "n", Steps: []Step{{Call: "c", Arguments: args}}}}}).WriteYAML(&text); err != nil {
			t.Fatal(err)
		}
		file, err := Parse("t.yaml", text.Bytes(), nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := file.Tests[0].Steps[0].Arguments; !bytes.Equal(sorted(got), sorted(args)) {
			t.Fatalf("wrote %s, and read %s from\n%s", args, got, &text)
		}
	})
}
