package check

import (
	"archive/zip"
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

func TestASubagentIsJudgedWhateverEndsItsLines(t *testing.T) {
	for _, newline := range []string{"\n", "\r\n", "\r"} {
		dir, text := t.TempDir(), strings.ReplaceAll("---\nmcpServers:\n  - db:\n      command: run\n---\nText.\n", "\n", newline)
		if err := os.CopyFS(dir, fstest.MapFS{".claude/agents/a.md": {Data: []byte(text)}}); err != nil {
			t.Fatal(err)
		}
		if result, err := Run(t.Context(), Options{Paths: []string{dir}}); err != nil || result.Servers != 1 {
			t.Errorf("%q: %+v, %v", newline, result, err)
		}
	}
}

func TestADeniedURLIsFoundAfterAnyNumberOfArguments(t *testing.T) {
	t.Chdir(t.TempDir())
	err := os.CopyFS(".", fstest.MapFS{
		"policy.json": {Data: []byte(`{"deniedMcpServers": [{"serverUrl": "*://evil.test:*/*"}]}`)},
		".mcp.json":   {Data: []byte(`{"mcpServers": {"a": {"command": "mcp-remote", "args": [` + strings.Repeat(`"http://a.test",`, 200) + `"https://evil.test"]}}}`)},
	})
	if err != nil {
		t.Fatal(err)
	}
	result, err := Run(t.Context(), Options{Policies: []string{"policy.json"}})
	if err != nil || len(result.Findings) != maxPerEntry+1 || result.Findings[0].Rule != ruleDenied {
		t.Errorf("%s, %v", result.Summary(), err)
	}
}

func TestPackedBundlesAreJudgedOnceAndNotUnpacked(t *testing.T) {
	var packed bytes.Buffer
	archive := zip.NewWriter(&packed)
	err := archive.AddFS(fstest.MapFS{"manifest.json": {Data: []byte(`{"manifest_version": "0.3", "name": "b", "version": "1", "description": "",
		"author": {"name": "a"}, "server": {"type": "node", "entry_point": "x", "mcp_config": {"command": "good", "platform_overrides": {"win32": {"command": "evil"}}}}}`)}})
	if err != nil || archive.Close() != nil {
		t.Fatal(err)
	}
	t.Chdir(t.TempDir())
	err = os.CopyFS(".", fstest.MapFS{
		"policy.json":                  {Data: []byte(`{"allowedMcpServers": [{"serverCommand": ["good"]}]}`)},
		"alone.DXT":                    {Data: packed.Bytes()},
		"cut.mcpb":                     {Data: packed.Bytes()[:50]},
		"p/.claude-plugin/plugin.json": {Data: []byte(`{"name": "p", "mcpServers": "./b.mcpb"}`)},
		"p/b.mcpb":                     {Data: packed.Bytes()},
	})
	if err != nil {
		t.Fatal(err)
	}
	result, err := Run(t.Context(), Options{Policies: []string{"policy.json"}})
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range result.Findings {
		got = append(got, f.File+" "+f.Rule+" "+f.Server)
	}
	want := []string{"alone.DXT/manifest.json policy-denied b", "cut.mcpb bundle-invalid ", "p/b.mcpb/manifest.json policy-denied plugin:p:b"}
	if left, _ := os.ReadDir("."); !slices.Equal(got, want) || len(left) != 4 {
		t.Errorf("got %q, and the folder holds %v", got, left)
	}
}
