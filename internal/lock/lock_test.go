package lock

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/disk"
	"mcpbus/internal/base/fault"
	"mcpbus/internal/base/rawjson"
	"mcpbus/internal/call/arguments"
)

func differences(t rapid.TB, was, now string) []Difference {
	t.Helper()
	_, found, err := settle(Difference{Kind: "tool"}, rawjson.Value(was), rawjson.Value(now), nil)
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func summary(found []Difference) string {
	var lines []string
	for _, d := range found {
		lines = append(lines, fmt.Sprintf("%s %s", d.Impact, d.Message))
	}
	return strings.Join(lines, "; ")
}

func TestImpactOfSchemaChanges(t *testing.T) {
	tagged := func(kind string) string {
		return `{"type":"object","required":["kind"],"properties":{"kind":{"const":"` + kind + `"}}}`
	}
	for _, c := range []struct {
		was, now      string
		input, output Impact
		message       string
	}{
		{`{"properties":{"a":{}}}`, `{"properties":{"a":{},"b":{}}}`, Compatible, Compatible, `"b": added`},
		{`{}`, `{"properties":{"b":{}},"required":["b"]}`, Breaking, Compatible, `"b": added, and required`},
		{`{"properties":{"a":{}},"required":["a"]}`, `{}`, Breaking, Breaking, `"a": removed`},
		{`{"properties":{"a":{}},"required":["a"]}`, `{"properties":{"a":{}}}`, Compatible, Breaking, `"a": no longer required`},
		{`{"type":"integer"}`, `{"type":"number"}`, Compatible, Breaking, `type changed from "integer" to "number"`},
		{`{"type":"string"}`, `{"type":"number"}`, Breaking, Breaking, `type changed`},
		{`{"enum":["a","b"]}`, `{"enum":["b"]}`, Breaking, Compatible, `enum loses ["a"]`},
		{`{"maximum":9007199254740993}`, `{"maximum":9007199254740992}`, Breaking, Compatible, `maximum changed`},
		{`{"minLength":2}`, `{}`, Compatible, Breaking, `minLength 2 removed`},
		{`{}`, `{"additionalProperties":false}`, Breaking, Compatible, `additionalProperties no longer allowed`},
		{`{"type":["string","integer"],"maxLength":3}`, `{"anyOf":[{"type":"string","maxLength":3},{"type":"null"},{"type":"integer"}]}`, Compatible, Breaking, `anyOf gains {"type":"null"}`},
		{`{"type":"string","title":"T"}`, `{"anyOf":[{"type":"string"},{"type":"null"}],"title":"T"}`, Compatible, Breaking, `anyOf gains {"type":"null"}`},
		{`{"not":{"enum":[1]}}`, `{"not":{"enum":[1,2]}}`, Breaking, Breaking, `enum gains [2]`},
		{`{"if":{"properties":{}},"else":false}`, `{"if":{"properties":{"k":{"const":1}}},"else":false}`, Breaking, Breaking, `"k": added`},
		{`{"oneOf":[{"type":"integer"}]}`, `{"oneOf":[{"type":"integer"},{"type":"number"}]}`, Breaking, Breaking, `oneOf gains`},
		{`{"oneOf":[{"type":"integer"}]}`, `{"oneOf":[{"type":"integer"},{"type":"string"}]}`, Compatible, Breaking, `oneOf gains`},
		{`{"oneOf":[` + tagged("a") + `]}`, `{"oneOf":[` + tagged("a") + `,` + tagged("b") + `]}`, Compatible, Breaking, `oneOf gains`},
		{`{"$defs":{"A":{"enum":[1]}},"not":{"$ref":"#/$defs/A"}}`, `{"$defs":{"A":{"enum":[1,2]}},"not":{"$ref":"#/$defs/A"}}`, Breaking, Breaking, `enum gains [2]`},
		{`{"$defs":{"A":{"enum":[1]}},"items":{"$ref":"#/$defs/A"}}`, `{"$defs":{"A":{"enum":[1,2]}},"items":{"$ref":"#/$defs/A"}}`, Compatible, Breaking, `enum gains [2]`},
		{`{"enum":[1.0,2]}`, `{"enum":[3,2,1]}`, Compatible, Breaking, `enum gains [3]`},
		{`{"allOf":[{"type":"null"}],"items":{"type":"null"}}`, `{"allOf":[{"type":"null"}],"items":{"$ref":"#/allOf/0"}}`, Compatible, Compatible, `$ref`},
		{`{"default":1}`, `{"default":2}`, Compatible, Compatible, `default changed from 1 to 2`},
		{`{"properties":{"description":{"items":{"description":"a"}}}}`, `{"properties":{"description":{"items":{"description":"b"}}}}`, Text, Text, `"description[]": description reworded`},
		{`{"$defs":{"A":{"description":"a"}}}`, `{"$defs":{"A":{"description":"b"}}}`, Text, Text, `"A": description reworded`},
	} {
		for field, want := range map[string]Impact{"inputSchema": c.input, "outputSchema": c.output} {
			found := differences(t, `{"`+field+`":`+c.was+`}`, `{"`+field+`":`+c.now+`}`)
			if len(found) != 1 || found[0].Impact != want || !strings.Contains(found[0].Message, c.message) {
				t.Errorf("%s from %s to %s: %s", field, c.was, c.now, summary(found))
			}
		}
	}
}

func TestOtherChanges(t *testing.T) {
	recursive := `{"inputSchema":{"$defs":{"%s":{"items":{"$ref":"#/$defs/%[1]s"}}},"$ref":"#/$defs/%[1]s"}}`
	for _, c := range []struct{ was, now, want string }{
		{`{"inputSchema":{"required":["a","b"],"enum":[1,2],"minimum":1},"title":"é"}`, `{"title":"\u00e9","_meta":{},"inputSchema":{"minimum":1.0,"enum":[2,1],"required":["b","a"]}}`, ``},
		{`{"inputSchema":{"default":{"n":[1.0]}}}`, `{"inputSchema":{"default":{"n":[1]}}}`, ``},
		{`{"annotations":{"readOnlyHint":true}}`, `{}`, `breaking readOnlyHint true removed`},
		{`{}`, `{"annotations":{"destructiveHint":false}}`, `compatible destructiveHint false added`},
		{`{"outputSchema":{}}`, `{}`, `breaking output schema removed`},
		{`{}`, `{"execution":{"taskSupport":"required"}}`, `breaking execution {"taskSupport":"required"} added`},
		{`{"arguments":[{"name":"a","description":"x"}]}`, `{"arguments":[{"name":"a","description":"y","required":true}]}`, `text argument "a": description reworded; breaking argument "a": now required`},
		{`{"arguments":[{"name":"a"},{"name":"b"}]}`, `{"arguments":[{"name":"b"},{"name":"a"}]}`, `breaking arguments reordered`},
	} {
		if got := summary(differences(t, c.was, c.now)); got != c.want {
			t.Errorf("from %s to %s: %s", c.was, c.now, got)
		}
	}
	if got := summary(differences(t, fmt.Sprintf(recursive, "A"), fmt.Sprintf(recursive, "B"))); got == "" || strings.Contains(got, "breaking") {
		t.Errorf("a renamed definition: %s", got)
	}
}

// drawSchema has no two keywords that say the same, and always the same property, whose coming is compatible by convention.
func drawSchema(t *rapid.T, depth int) string {
	choices := [][]string{
		{`"type":"string"`, `"type":"integer"`, `"type":["number","null"]`, `"type":"object"`},
		{`"enum":[1,"ab"]`, `"enum":[1,2.5,null]`}, {`"minimum":1`, `"minimum":2`}, {`"maxLength":1`, `"maxLength":2`},
		{`"required":["a"]`}, {`"additionalProperties":false`}, {`"description":"x"`, `"description":"y"`},
	}
	inner := func() string { return "{}" }
	if depth > 0 {
		inner = func() string { return drawSchema(t, depth-1) }
		choices = append(choices, []string{`"items":`}, []string{`"not":`}, []string{`"anyOf":[`}, []string{`"allOf":[`}, []string{`"oneOf":[`})
	}
	keywords := []string{`"properties":{"a":` + inner() + `}`}
	for _, choice := range choices {
		if rapid.IntRange(0, 4).Draw(t, "has") < 4 {
			continue
		}
		switch keyword := rapid.SampledFrom(choice).Draw(t, "keyword"); {
		case strings.HasSuffix(keyword, ":"):
			keywords = append(keywords, keyword+inner())
		case strings.HasSuffix(keyword, "["):
			keywords = append(keywords, keyword+inner()+","+inner()+"]")
		default:
			keywords = append(keywords, keyword)
		}
	}
	return "{" + strings.Join(keywords, ",") + "}"
}

func TestNoCallFailsAfterAChangeThatIsNotBreaking(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		depth := rapid.IntRange(0, 1).Draw(t, "depth")
		was, now := drawSchema(t, depth), drawSchema(t, depth)
		found := summary(differences(t, `{"inputSchema":`+was+`}`, `{"inputSchema":`+now+`}`))
		if strings.Contains(found, "breaking") {
			return
		}
		before, _ := arguments.Compile(rawjson.Value(was))
		after, _ := arguments.Compile(rawjson.Value(now))
		for _, value := range []string{`1`, `2.5`, `0`, `"a"`, `"ab"`, `"abc"`, `null`, `{}`, `{"b":1}`} {
			for _, form := range []string{`%s`, `[%s]`, `{"a":%s}`} {
				if instance := rawjson.Value(fmt.Sprintf(form, value)); before.Validate(instance) == nil && after.Validate(instance) != nil {
					t.Fatalf("%s passes %s but not %s, and the changes are: %s", instance, was, now, found)
				}
			}
		}
	})
}

// A model reads every string of a definition, wherever it stands.
func TestTextPlantedAnywhereIsDrift(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		was := `{"annotations":{},"arguments":[{"name":"a"}],"inputSchema":` + drawSchema(t, 2) + `}`
		var openings []int
		for at, c := range was {
			if c == '{' || c == '[' {
				openings = append(openings, at+1)
			}
		}
		at := rapid.SampledFrom(openings).Draw(t, "at")
		planted := `"planted"`
		if was[at-1] == '{' {
			planted = rapid.SampledFrom([]string{`"x"`, `"$defs"`, `"$ref"`, `"prefixItems"`, `"const"`, `"examples"`, `"then"`}).Draw(t, "key") + ":" + planted
		}
		if was[at] != '}' {
			planted += ","
		}
		if now := was[:at] + planted + was[at:]; len(differences(t, was, now)) == 0 {
			t.Fatalf("no difference in %s", now)
		}
	})
}

func TestTheLockIsTheSameOnEveryMachine(t *testing.T) {
	lockOn := func(home, token, key string) (path, content string, live []Server) {
		project := t.TempDir()
		description := fmt.Sprintf("Reads %s/data, %s/.cache and %sx with %s.\u200b\U000E0041 -----BEGIN PRIVATE KEY-----\n%s\n-----END PRIVATE KEY-----", project, home, "/home/a", token, key)
		live = []Server{{Name: "s", Machine: Machine{Home: home, Environ: []string{"API_TOKEN=" + token}},
			Items: map[string][]rawjson.Value{"tool": {rawjson.Object(rawjson.Field{Name: "name", Value: rawjson.Quote("t")}, rawjson.Field{Name: "description", Value: rawjson.Quote(description)})}}}}
		path = filepath.Join(project, fileName)
		if _, err := Write(t.Context(), path, disk.Dir(t.TempDir()), live, nil); err != nil {
			t.Fatal(err)
		}
		text, _ := os.ReadFile(path)
		return path, string(text), live
	}
	path, one, live := lockOn("/home/a", "first-value", "AAAA")
	if _, other, _ := lockOn("/home/b", "second-value", "AAAA"); one != other || strings.Contains(one, "AAAA") ||
		!strings.Contains(one, `${PROJECT}/data, ${HOME}/.cache and /home/ax with ***.\u200b\udb40\udc41`) {
		t.Errorf("%s\n%s", one, other)
	}
	if _, other, _ := lockOn("/home/a", "first-value", "BBBB"); one == other {
		t.Error("text dressed as a key changed unnoticed")
	}
	f, _ := Read(path)
	if found, err := f.Compare(live, nil); err != nil || len(found.Differences) > 0 {
		t.Errorf("against its own lock: %s, %v", summary(found.Differences), err)
	}
}

func TestWhatCannotBeLocked(t *testing.T) {
	for _, tools := range []string{`[{"name":"t"},{"name":"t","title":"x"}]`, `[{"name":"t","x":` + strings.Repeat("[", 200) + strings.Repeat("]", 200) + `}]`} {
		server := Server{Name: "s", Items: map[string][]rawjson.Value{}}
		for tool := range rawjson.Elements(rawjson.Value(tools)) {
			server.Items["tool"] = append(server.Items["tool"], tool)
		}
		f, _ := parse("f", nil)
		if _, err := f.Compare([]Server{server}, nil); !fault.HasCode(err, "unlockable") {
			t.Errorf("%.40s gave %v", tools, err)
		}
	}
}
