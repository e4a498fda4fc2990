package lock

import (
	"reflect"
	"testing"
	"unicode/utf8"

	"mcpbus/internal/base/rawjson"
)

func FuzzAnyTwoSchemas(f *testing.F) {
	f.Add(`{"z":{"b":"\u200b,","a":[1,","],"b":2},"oneOf":[{"$ref":"#/$defs/a"},{"enum":[1.0]}],"$defs":{"a":{"type":"object"}}}`, `{"properties":{"a":{"$ref":"#"}},"required":["a"],"not":true}`)
	f.Fuzz(func(t *testing.T, was, now string) {
		if rawjson.Validate([]byte(was)) != nil || rawjson.Validate([]byte(now)) != nil || !utf8.ValidString(was) {
			return
		}
		tool := rawjson.Value(`{"inputSchema":` + was + `}`)
		locked, err := definition("tool", tool, nil)
		if err != nil {
			return
		}
		again, _ := definition("tool", locked, nil)
		if rawjson.Validate(locked) != nil || string(again) != string(locked) || !reflect.DeepEqual(rawjson.Decode(locked, nil), rawjson.Decode(tool, nil)) {
			t.Fatalf("%s is locked as %s, and then as %s", tool, locked, again)
		}
		_, found, _ := settle(Difference{Kind: "tool"}, locked, rawjson.Value(`{"inputSchema":`+now+`}`), nil)
		if _, err := rawjson.Marshal(found); err != nil {
			t.Fatal(err)
		}
	})
}

func FuzzAnyTwoLocks(f *testing.F) {
	f.Add(`{"version":1,"servers":{"s":{"instructions":"a","tools":{"t":{"description":"a","inputSchema":{"required":["a"]}}},"prompts":{"p":{"arguments":[{"name":"a"}]}}}}}`,
		`{"version":2,"servers":{"s":{"tools":{"t":{"description":"b"}},"templates":{"a://{b}":{"name":"n"}},"resources":{"a://b":{"name":"n"}}},"new":{}}}`)
	f.Fuzz(func(t *testing.T, oldText, newText string) {
		older, badOld := parse("/p/mcp.lock.json", []byte(oldText))
		newer, badNew := parse("/p/mcp.lock.json", []byte(newText))
		if badOld != nil || badNew != nil {
			return
		}
		outcome, err := older.Diff(newer)
		if found := older.Findings(outcome, Threshold{}, "mcp.lock.json"); err == nil && len(found) < len(outcome.Differences) {
			t.Fatalf("%+v gave only the findings %+v", outcome.Differences, found)
		}
		if same, _ := newer.Diff(newer); len(same.Differences) > 0 {
			t.Fatalf("%s differs from itself: %+v", newText, same.Differences)
		}
	})
}
