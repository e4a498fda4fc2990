package catalog

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"mcpbus/internal/base/rawjson"
)

func TestTools(t *testing.T) {
	tools := slices.Collect(rawjson.Elements(rawjson.Value(`[
		{"server":"github","name":"add_issue_comment","description":"Comment on an issue."},
		{"server":"github","name":"createIssue","inputSchema":{"properties":{"assignee":{"description":"A login"}}}},
		{"server":"fs","name":"list_directory","description":"Filter the entries."},
		{"server":"fs","name":"write","description":"Create a FILE."},
		{"server":"fs","name":"read_file"}]`)))
	for query, want := range map[string]string{
		"issues":             "createIssue add_issue_comment",
		"create":             "createIssue write",
		"GitHub create":      "createIssue add_issue_comment write",
		"files":              "read_file write",
		"directories":        "list_directory",
		"login":              "createIssue",
		"mcp__fs__read_file": "read_file write list_directory",
		"remove a directory": "list_directory",
		"properties":         "",
	} {
		var names []string
		for _, tool := range Search(tools, query) {
			names = append(names, rawjson.GetString(tool, "name"))
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%q found %q, want %q", query, got, want)
		}
	}
}

func TestAToolIsFoundByItsName(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.StringMatching(`[a-zA-ZéÉ][a-zA-Z0-9_.é-]{0,12}`).Draw(t, "name")
		if len(Search([]rawjson.Value{rawjson.Object(rawjson.Field{Name: "name", Value: rawjson.Quote(name)})}, name)) != 1 {
			t.Fatal("not found")
		}
	})
}

func FuzzAToolIsFoundByItsDescription(f *testing.F) {
	f.Add("Lists İ directories, mcp__files 日本")
	f.Fuzz(func(t *testing.T, text string) {
		tool := rawjson.Object(rawjson.Field{Name: "description", Value: rawjson.Quote(text)})
		if HasWords(text) && len(Search([]rawjson.Value{tool}, text)) != 1 {
			t.Fatalf("%q is not found", text)
		}
	})
}
