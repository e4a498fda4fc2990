package main

import (
	"fmt"
	"strings"
)

func init() {
	register("config/check-repository", "config check on one repository of 300 files, with a policy", func(b *bench) {
		for i := range 300 {
			b.write(fmt.Sprintf("repo/src/package%d/file%d.go", i%30, i), "")
		}
		b.write("repo/.mcp.json", checkedServers(0))
		b.write("repo/.claude/settings.json", `{"enabledMcpjsonServers": ["docs"], "env": {"REGION": "eu"}}`)
		b.write("repo/.vscode/mcp.json", `{"servers": {"docs": {"url": "https://docs.example.com/mcp"}}}`)
		b.write("repo/kit/.claude-plugin/plugin.json", `{"name": "kit"}`)
		b.write("repo/kit/.mcp.json", checkedServers(1))
		ours, bare := checkWithPolicy(b, "repo"), b.bare()
		b.race()
		ours.atMostTimes(3, bare)
	})
	register("config/check-10000", "config check on a tree with 10,000 files of three servers, with a policy", func(b *bench) {
		for i := range 10000 {
			b.write(fmt.Sprintf("tree/team%d/project%d/.mcp.json", i%100, i), checkedServers(i))
		}
		ours, bare := checkWithPolicy(b, "tree"), b.bare()
		b.race()
		ours.atMostTimes(125, bare)
		ours.peakUnder(100 * megabyte)
	})
}

// checkedServers returns a .mcp.json whose last server is unpinned.
func checkedServers(i int) string {
	return strings.ReplaceAll(`{
  "mcpServers": {
    "docs": {"type": "http", "url": "https://docs#.example.com/mcp", "headers": {"Authorization": "Bearer ${DOCS_TOKEN}"}},
    "db": {"command": "uvx", "args": ["db-mcp==1.4.#", "--region", "${REGION:-us}"], "env": {"DB_PASSWORD": "${DB_PASSWORD}"}},
    "files": {"command": "npx", "args": ["-y", "@example/files", "/srv/project#"]}
  }
}
`, "#", fmt.Sprint(i))
}

func checkWithPolicy(b *bench, folder string) *contender {
	policy := b.write("policy.yaml", `allowedMcpServers:
  - serverUrl: https://*.example.com/*
  - serverPackage: npm:@example/*
  - serverPackage: pypi:db-mcp@1.*
deniedMcpServers:
  - serverUrl: "*://old.example.com:*/*"
`)
	return b.mcpbus("config", "check", folder, "--policy", policy).prints("unpinned-package")
}
