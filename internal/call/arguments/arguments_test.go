package arguments

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
)

func built(schema, base string, pairs ...string) (string, error) {
	parsed, err := Parse(Input{Pairs: pairs, Object: base})
	if err != nil {
		return "", err
	}
	arguments, err := parsed.Build(rawjson.Value(schema))
	return string(arguments), err
}

func schemaOfV(property string) string {
	return `{"type":"object","properties":{"v":` + property + `},"$defs":{"n":{"type":"integer"},"a/b":{"type":"boolean"},
		"loop":{"$ref":"#/$defs/loop"},"list":{"type":"array","items":{"$ref":"#/$defs/list"}}}}`
}

func TestValuesAreTypedByTheSchema(t *testing.T) {
	for _, c := range [][3]string{
		{`{"type":"string"}`, `000123`, `"000123"`},
		{`{"type":"string"}`, `@bob`, `"@bob"`},
		{`{"additionalProperties":{"type":"string"}}`, `{"a":"b"}`, `{"a":"b"}`},
		{`{"type":"string"}`, `a=b:=c`, `"a=b:=c"`},
		{`{"type":"string"}`, ``, `""`},
		{`{"type":"integer"}`, `9007199254740993`, `9007199254740993`},
		{`{"type":"integer"}`, `08`, `8`},
		{`{"type":"integer"}`, `-0`, `-0`},
		{`{"type":"integer"}`, `+5`, `5`},
		{`{"type":"integer"}`, `five`, `"five"`},
		{`{"type":"integer"}`, `0x10`, `"0x10"`},
		{`{"type":"number"}`, `-.50`, `-0.50`},
		{`{"type":"number"}`, `1e400`, `1e400`},
		{`{"type":"number"}`, `NaN`, `"NaN"`},
		{`{"type":"number"}`, `.`, `"."`},
		{`{"type":"boolean"}`, `False`, `false`},
		{`{"type":["integer","null"]}`, `null`, `null`},
		{`{"type":["string","null"]}`, `null`, `"null"`},
		{`{"type":["string","number"]}`, `7`, `7`},
		{`{"type":["string","number"]}`, `007`, `"007"`},
		{`{"type":["string","number"]}`, `1.10`, `"1.10"`},
		{`{"type":["string","number"]}`, `9007199254740993`, `"9007199254740993"`},
		{`{"type":["string","integer"]}`, `1.5`, `"1.5"`},
		{`{"type":["string","boolean"]}`, `true`, `true`},
		{`{"enum":[1,2,"3"]}`, `2`, `2`},
		{`{"enum":[1,2,"3"]}`, `3`, `"3"`},
		{`{"anyOf":[{"const":"auto"},{"type":"integer"}]}`, `012`, `12`},
		{`{"anyOf":[{"$ref":"#/$defs/n"},{"type":"null"}]}`, `5`, `5`},
		{`{"allOf":[{"type":["string","integer"]},{"$ref":"#/$defs/n"}]}`, `05`, `5`},
		{`{"$ref":"#/$defs/a~1b"}`, `true`, `true`},
		{`{"$ref":"#/$defs/loop"}`, `5`, `"5"`},
		{`{"$ref":"https://example.invalid/n.json"}`, `5`, `"5"`},
		{`true`, `5`, `"5"`},
		{`{"type":"object"}`, `{"a": 1}`, `{"a": 1}`},
		{`{"type":"array","items":{"type":"integer"}}`, `1`, `[1]`},
		{`{"type":"array","items":{"type":"integer"}}`, `[1,2]`, `[1,2]`},
		{`{"type":"array","items":{"type":"string"}}`, `["a"]`, `["a"]`},
		{`{"type":"array","items":{"type":"string"}}`, `[]`, `[]`},
		{`{"type":"array","items":{"type":"string"}}`, `[1]`, `["[1]"]`},
		{`{"type":"array","items":{"type":"string"}}`, `[a-z]`, `["[a-z]"]`},
		{`{"type":["string","array"]}`, ` ["a"] `, `["a"]`},
		{`{"type":"string"}`, `{"a":1}`, `"{\"a\":1}"`},
		{`{}`, `[1]`, `"[1]"`},
		{`{"anyOf":[{"type":"object","required":["a"]},{"type":"string"}]}`, `{"a":1}`, `{"a":1}`},
		{`{"anyOf":[{"type":"object","required":["a"]},{"type":"string"}]}`, `{}`, `"{}"`},
		{`{"type":["object","string"],"required":["a"],"properties":{"a":{"default":1}}}`, `{}`, `{}`},
		{`{"anyOf":[{"type":"object"},{}]}`, `{}`, `{}`},
		{`{"anyOf":[{"not":{}},{"type":"number"}]}`, `03`, `3`},
		{`{"anyOf":[{"anyOf":[false,{"type":"boolean"}]},{"type":"null"}]}`, `no`, `false`},
		{`{"type":"integer","nullable":true}`, `null`, `null`},
		{`{"allOf":[{"$ref":"#/$defs/n"}],"nullable":true}`, `null`, `null`},
		{`{"type":"INTEGER"}`, `3`, `3`},
		{`{"type":"bool"}`, `true`, `true`},
		{`{"type":"file"}`, `3`, `"3"`},
		{`{"properties":{"a":{}}}`, `{"a":1}`, `{"a":1}`},
		{`{"$ref":"#count","$defs":{"c":{"$anchor":"count","type":"integer"}}}`, `3`, `3`},
		{`{"$ref":"#/$defs/inner","$defs":{"inner":{"type":"integer"}}}`, `3`, `3`},
		{`{"type":"array","items":{"type":"object"}}`, `{"a":1}`, `[{"a":1}]`},
		{`{"$ref":"#/$defs/list"}`, `[[]]`, `[[]]`},
	} {
		got, err := built(schemaOfV(c[0]), "", "v="+c[1])
		if want := `{"v":` + c[2] + `}`; got != want || err != nil {
			t.Errorf("v=%s with %s: got %s, %v; want %s", c[1], c[0], got, err, want)
		}
	}
}

func TestKeysNestRepeatAndOverride(t *testing.T) {
	const schema = `{"oneOf":[{"properties":{"n":{"type":"integer"}}},{"properties":{
		"a":{"properties":{"b":{"type":"integer"}}}, "x.y":{"type":"integer"},
		"ids":{"type":"array","items":{"type":"integer"}},
		"pair":{"type":"array","prefixItems":[{"type":"string"},{"type":"boolean"}]},
		"old":{"type":"array","items":[{"type":"string"}],"additionalItems":{"type":"integer"}},
		"edits":{"type":"array","items":{"type":"object","properties":{"line":{"type":"integer"}}}},
		"labels":{"type":"object","additionalProperties":{"type":"string"},"patternProperties":{"^n_":{"type":"integer"}}}}}]}`
	for _, c := range [][3]string{
		{``, ``, `{}`},
		{``, `n=1 a.b=2 a.c=3`, `{"n":1,"a":{"b":2,"c":"3"}}`},
		{``, `x.y=1 p\.q=2`, `{"x.y":1,"p.q":"2"}`},
		{``, `ids=1 n=0 ids=2 ids:=null`, `{"ids":[1,2,null],"n":0}`},
		{``, `pair=true pair=true old=1 old=1`, `{"pair":["true",true],"old":["1",1]}`},
		{``, `edits.1.line=2 edits.0.line=1`, `{"edits":[{"line":1},{"line":2}]}`},
		{``, `labels.app.kubernetes.io/name=1 labels.n_1=1`, `{"labels":{"app.kubernetes.io/name":"1","n_1":1}}`},
		{``, `a:={"b":1,"c":2} a.b=5`, `{"a":{"b":5,"c":2}}`},
		{`{"z":1.50,"a":{"k":9007199254740993,"b":0},"ids":[7,8]}`, `a.b=2 ids=1`, `{"z":1.50,"a":{"k":9007199254740993,"b":2},"ids":[1]}`},
		{`{"ids":[7,8]}`, `ids.1=9 ids.2=10`, `{"ids":[7,9,10]}`},
		{``, `a=1 a.b=2`, `"a" is given a value, so "a.b" cannot be set inside it`},
		{``, `edits.2.line=1`, `the array in "edits.2.line" has no element 0, but has later ones`},
		{``, `edits.line=1`, `"edits.line" names "line" in an array`},
		{``, `word`, `"word" is not KEY=VALUE`},
		{``, `{"a":1}`, `an argument is KEY=VALUE, not a JSON object`},
		{``, `a:=[1,x]`, `the value of a:= is not JSON: line 1, column 4: invalid character 'x' at start of value`},
		{``, "a=\xff", `argument "a" is not UTF-8 text`},
		{`[1]`, ``, `--args is a JSON array, not an object`},
		{"\n\n{\"a\":x}", ``, `--args is not JSON: line 3, column 6: invalid character 'x' at start of value`},
		{"{\"a\":\"\xe9\"}", ``, `--args is not UTF-8 text`},
		{`{"a":`, ``, `--args is not JSON: it ends too soon`},
	} {
		got, err := built(schema, c[0], strings.Fields(c[1])...)
		if err != nil {
			got = err.Error()
		}
		if got != c[2] {
			t.Errorf("%s %s:\n got %s\nwant %s", c[0], c[1], got, c[2])
		}
	}
}

func TestFilesGiveTheirText(t *testing.T) {
	path := filepath.Join(t.TempDir(), "in")
	for _, c := range [][3]string{
		{`{"type":["string","integer"]}`, "7", `{"v":"7"}`},
		{`{"type":"string"}`, "\ufeffé\r\n", `{"v":"é\r\n"}`},
		{`{"type":"string"}`, "\xff\xfeh\x00i\x00", `{"v":"hi"}`},
		{`{"type":"array","items":{"type":"string"}}`, "[\"a\"]\n", `{"v":["[\"a\"]\n"]}`},
		{`{"type":["object","string"]}`, "{}", `{"v":"{}"}`},
		{`{"type":"object"}`, "{}\n", `{"v":{}}`},
		{`{"type":"string"}`, "caf\xe9", "--file v: " + path + " is not UTF-8 text"},
	} {
		if err := os.WriteFile(path, []byte(c[1]), 0o600); err != nil {
			t.Fatal(err)
		}
		parsed, err := Parse(Input{Files: []string{"v=" + path}})
		got := fmt.Sprint(err)
		if err == nil {
			arguments, _ := parsed.Build(rawjson.Value(schemaOfV(c[0])))
			got = string(arguments)
		}
		if got != c[2] {
			t.Errorf("%q: got %s, want %s", c[1], got, c[2])
		}
	}
}

func TestPromptArgumentsAreStrings(t *testing.T) {
	parsed, _ := Parse(Input{Object: `{"n":1,"a.b":"old"}`, Pairs: []string{"a.b=007", "list:=[1]"}})
	if got, err := parsed.Strings(); string(got) != `{"n":"1","a.b":"007","list":"[1]"}` {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestAnyTextReachesAStringUnchanged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.OneOf(rapid.String(), rapid.StringMatching(`[-+0-9.e@\[\]{}" ]{0,8}|true|null`)).Draw(t, "text")
		for _, property := range []string{`{"type":"string"}`, `{"type":["string","number","boolean","null","object"]}`, `true`} {
			got, err := built(schemaOfV(property), "", "v="+text)
			if v := rawjson.Get(rawjson.Value(got), "v"); err != nil || rawjson.String(v) != text && string(v) != strings.TrimSpace(text) {
				t.Fatalf("with %s got %s, %v", property, got, err)
			}
		}
	})
}

func TestAnyWordsGiveValidJSONOrAnError(t *testing.T) {
	properties := []string{`true`, `{"type":"number"}`, `{"$ref":"#/$defs/list"}`, `{"$ref":"#"}`, `{"type":["array","object"]}`, `{"enum":[]}`, `7`}
	rapid.Check(t, func(t *rapid.T) {
		pairs := rapid.SliceOfN(rapid.StringMatching(`v(\.[v01]?){0,3}:?=[-+0-9.e\[\]{}]{0,4}`), 0, 4).Draw(t, "pairs")
		got, err := built(schemaOfV(rapid.SampledFrom(properties).Draw(t, "schema")), "", pairs...)
		if err == nil && rawjson.Validate([]byte(got)) != nil {
			t.Fatalf("built %s", got)
		}
	})
}

const searchSchema = `{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","required":["query"],"additionalProperties":false,"properties":{
	"query":{"type":"string","minLength":1}, "perPage":{"type":"integer","maximum":9007199254740992},
	"order":{"anyOf":[{"enum":["asc","desc"]},{"type":"null"}]}, "since":{"type":"string","format":"date-time"},
	"mail":{"type":"string","pattern":"^(?!\\.).+@.+$"},
	"filter":{"anyOf":[{"type":"object","properties":{"ids":{"type":"array","items":{"type":"integer"}}}},{"type":"null"}]}}}`

func TestRefusalsNameTheArgument(t *testing.T) {
	validator, err := Compile(rawjson.Value(searchSchema))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{`{"query":"q","since":"yesterday","mail":"a@b","order":null}`, ``, ``},
		{`{"qeury":"q"}`, `"query" is missing; there is no argument "qeury"`, `did you mean "query"? the tool takes (query: string, perPage?: integer,`},
		{`{"query":"q","perPage":"five"}`, `"perPage" must be integer, not string`, `--no-validate`},
		{`{"query":"q","perPage":9007199254740993}`, `"perPage" must be at most 9007199254740992`, ``},
		{`{"query":"q","order":"DESC"}`, `"order" must be one of "asc", "desc"`, `did you mean "desc"?`},
		{`{"query":"q","filter":{"ids":[1,"x"]}}`, `"filter.ids.1" must be integer, not string`, ``},
		{`{"query":"q","filter":5}`, `"filter" must be object|null, not number`, ``},
	} {
		var got fault.Error
		if err := validator.Validate(rawjson.Value(c[0])); err != nil {
			got = *fault.From(err)
		}
		if got.Message != c[1] || !strings.Contains(got.Hint(), c[2]) {
			t.Errorf("%s:\n got %s (%s)\nwant %s (%s)", c[0], got.Message, got.Hint(), c[1], c[2])
		}
	}
}

func TestRootAlternativesAreExplained(t *testing.T) {
	validator, _ := Compile(rawjson.Value(`{"oneOf":[{"required":["id"]},{"required":["name"]}]}`))
	if got := fmt.Sprint(validator.Validate(rawjson.Value(`{}`))); got != `"id" is missing, or "name" is missing` {
		t.Error(got)
	}
}

func TestSchemasThatCannotBeUsedSayWhy(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a reference was fetched") }))
	defer server.Close()
	local := filepath.Join(t.TempDir(), "schema.json")
	if err := os.WriteFile(local, []byte(`{}`), 0o600); err != nil {
		t.Fatal(err)
	}
	for schema, want := range map[string]string{
		`{"$ref":"` + server.URL + `/s.json"}`:                               "never fetched",
		`{"$schema":"` + server.URL + `/s.json"}`:                            "never fetched",
		`{"$ref":"file://` + filepath.ToSlash(local) + `"}`:                  "never fetched",
		`{"properties":{"a":{"required":true}}}`:                             "/properties/a/required",
		`{"$ref":"#/$defs/absent"}`:                                          "absent",
		`{"pattern":"("}`:                                                    "a pattern is not valid",
		`{"properties":{"a":{"$ref":"#/properties/a"}}}`:                     "refers to itself",
		strings.Repeat(`{"items":`, 3000) + `{}` + strings.Repeat(`}`, 3000): "levels deep",
	} {
		if err := new(Drafts).Check(rawjson.Value(schema)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %s", schema, err, want)
		}
	}
}

func TestSignature(t *testing.T) {
	for schema, want := range map[string]string{
		``:           `()`,
		searchSchema: `(query: string, perPage?: integer, order?: "asc"|"desc"|null, since?: string, mail?: string, filter?: object|null)`,
		`{"allOf":[{"properties":{"a":true},"required":["a"]}],"anyOf":[{"properties":{"b":{"type":"array","items":{"type":["string","number"]}}},"required":["b"]}]}`: `(a: any, b: (string|number)[])`,
	} {
		if got := Signature(rawjson.Value(schema)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func BenchmarkCompileAndValidate(b *testing.B) {
	for b.Loop() {
		validator, _ := Compile(rawjson.Value(searchSchema))
		_ = validator.Validate(rawjson.Value(`{"query":"q","perPage":5}`))
	}
}

func TestANumberTooLargeToCheckIsLeftToTheServer(t *testing.T) {
	validator, _ := Compile(rawjson.Value(`{"additionalProperties":{"type":"number","minimum":0}}`))
	if err := validator.Validate(rawjson.Value(`{"n":1e99999999}`)); err != nil {
		t.Error(err)
	}
}

func TestStdinIsReadOnce(t *testing.T) {
	for _, in := range []Input{{Object: "-", Files: []string{"v=-"}}, {Object: "@-", Files: []string{"v=-"}}, {Files: []string{"v=-", "100%d=-"}}} {
		in.Stdin = strings.NewReader("{}")
		if _, err := Parse(in); err == nil || !strings.Contains(err.Error(), "stdin is already used") {
			t.Errorf("%+v: %v", in, err)
		}
	}
}
