package main

import (
	"archive/zip"
	"bytes"
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

func init() {
	register("config/resolve-usual", "config resolve with 50 servers, 20 plugins and a 5 MB ~/.claude.json", resolveUsual)
	register("config/resolve-piped", "config resolve of edited records from 1,000 plugins", func(b *bench) {
		installPlugins(b, 1000)
		b.write("records.json", "["+joined(1000, func(i int) string {
			return fmt.Sprintf(`{"name":"s%d","config":{"command":"node"},"origin":{"plugin":{"id":"p%[1]d@market","key":"main"}}}`, i)
		})+"]")
		piped := b.mcpbus("config", "resolve", "--config", "records.json").as("records").prints(`"s999"`)
		direct := b.mcpbus("config", "resolve").as("installed").prints(`"plugin:p999:`)
		b.race()
		piped.atMostTimes(3, direct)
	})
	register("config/check-repository", "config check on one repository of 300 files, with a policy", func(b *bench) {
		writeRepository(b)
		ours, bare := checkWithPolicy(b, "repo"), b.bare()
		b.race()
		ours.atMostTimes(3, bare)
	})
	register("config/check-base", "config check --base, 300 files", func(b *bench) {
		b.need("git")
		writeRepository(b)
		b.setup("git", "init", "--quiet", "repo")
		b.setup("git", "-C", "repo", "add", ".")
		b.setup("git", "-C", "repo", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "--quiet", "-m", "base")
		b.write("repo/kit/.mcp.json", checkedServers(2))
		compared := checkWithPolicy(b, "repo", "--base", "HEAD").prints(`"old":true`)
		alone := checkWithPolicy(b, "repo").as("without --base")
		b.race()
		compared.atMostTimes(2, alone)
	})
	register("config/check-10000", "config check, 10,000 config files", func(b *bench) {
		for i := range 10000 {
			b.write(fmt.Sprintf("tree/team%d/project%d/.mcp.json", i%100, i), checkedServers(i))
		}
		ours := checkWithPolicy(b, "tree")
		first := b.command("the first version", append([]string{"mcpbus-first"}, ours.args[1:]...)...).prints(ours.answer)
		first.absent = !installed("mcpbus-first")
		b.race()
		ours.atMostTimes(1.25, first)
		ours.peakUnder(100 * megabyte)
	})
	register("config/bundle-unpack", "expanding a bundle of 3,000 files", unpackBundle)
	register("config/lock-5000", "checking 5,000 tools against their lock", func(b *bench) {
		config := b.write("servers.json", serversFile(1, stdioEntry(toolsServer(b)...)))
		b.setup("mcpbus", "tools", "lock", "--config", config)
		b.mcpbus("tools", "lock", "--check", "--config", config).as("lock --check").prints("[]")
		named := b.mcpbus("tools", "list", "--config", config).as("list, remembered").prints("tool_4999")
		unnamed := listTools(b).as("list")
		b.mcpbus("__complete", "call", "--config", config, "s0", "tool_49").as("complete").prints("tool_4999")
		b.race()
		named.atMostTimes(1.15, unnamed)
	})
}

// usualServers returns distinct entries as people write them, with variables and secrets, local and remote.
func usualServers(prefix string, count int) string {
	return "{" + joined(count, func(i int) string {
		name := fmt.Sprint(prefix, i)
		if i%3 == 0 {
			return fmt.Sprintf(`%q:{"type":"http","url":"https://%[1]s.example.com/mcp","headers":{"Authorization":"Bearer ${TOKEN:-none}"}}`, name)
		}
		return fmt.Sprintf(`%q:{"command":"npx","args":["-y","@example/%[1]s@1.2.0","${HOME}/data"],"env":{"API_KEY":"key-of-%[1]s-0123456789","LOG":"1"}}`, name)
	}) + "}"
}

func resolveUsual(b *bench) {
	history := fill(5*megabyte, ",", func(i int) string {
		prompts := joined(20, func(n int) string {
			return fmt.Sprintf(`{"display":"fix the failing test %d in \"parser\", then run the linter and say what changed","pastedContents":{}}`, n)
		})
		return fmt.Sprintf("\n    "+`"/home/user/project-%d": {"allowedTools": [], "history": [%s], "mcpServers": {}, "hasTrustDialogAccepted": true}`, i, prompts)
	})
	b.write(filepath.Join(b.home, ".claude.json"), fmt.Sprintf(`{"projects": {%s, %q: {"hasTrustDialogAccepted": true, "mcpServers": %s}}, "mcpServers": %s}`,
		history, b.dir, usualServers("local", 10), usualServers("user", 20)))
	b.write(".mcp.json", `{"mcpServers":`+usualServers("project", 20)+`}`)
	installPlugins(b, 20)

	ours := b.mcpbus("config", "resolve").prints(`"plugin:p19:`)
	bare := b.bare()
	b.race()
	ours.atMostTimes(3, bare)
}

// installPlugins lays out enabled plugins p0, p1 and so on, each with one server, as Claude Code installs them.
func installPlugins(b *bench, count int) {
	plugins := filepath.Join(b.home, ".claude", "plugins")
	market := filepath.Join(plugins, "marketplaces", "market")
	each := func(text string) string {
		return joined(count, func(i int) string { return strings.ReplaceAll(text, "NAME", fmt.Sprint("p", i)) })
	}
	root := filepath.Join(plugins, "cache", "market", "NAME", "1.0.0")
	for i := range count {
		name := fmt.Sprint("p", i)
		folder := strings.ReplaceAll(root, "NAME", name)
		b.write(folder+"/.claude-plugin/plugin.json", `{"name":"`+name+`","version":"1.0.0","description":"A plugin."}`)
		b.write(folder+"/.mcp.json", `{"mcpServers":{"main":{"command":"node","args":["${CLAUDE_PLUGIN_ROOT}/server.js"]}}}`)
	}
	b.write(market+"/.claude-plugin/marketplace.json", `{"name":"market","owner":{"name":"bench"},"plugins":[`+each(`{"name":"NAME","source":"./NAME"}`)+`]}`)
	b.write(plugins+"/known_marketplaces.json", fmt.Sprintf(`{"market":{"source":{"source":"github","repo":"example/market"},"installLocation":%q,"lastUpdated":"2026-01-01T00:00:00Z"}}`, market))
	b.write(plugins+"/installed_plugins.json", `{"version":2,"plugins":{`+each(fmt.Sprintf(`"NAME@market":[{"scope":"user","version":"1.0.0","installPath":%q}]`, root))+`}}`)
	b.write(plugins+"/../settings.json", `{"enabledPlugins":{`+each(`"NAME@market":true`)+`}}`)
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

func writeRepository(b *bench) {
	for i := range 300 {
		b.write(fmt.Sprintf("repo/src/package%d/file%d.go", i%30, i), "")
	}
	b.write("repo/.mcp.json", checkedServers(0))
	b.write("repo/.claude/settings.json", `{"enabledMcpjsonServers": ["docs"], "env": {"REGION": "eu"}}`)
	b.write("repo/.vscode/mcp.json", `{"servers": {"docs": {"url": "https://docs.example.com/mcp"}}}`)
	b.write("repo/kit/.claude-plugin/plugin.json", `{"name": "kit"}`)
	b.write("repo/kit/.mcp.json", checkedServers(1))
}

func checkWithPolicy(b *bench, folder string, flags ...string) *contender {
	policy := b.write("policy.yaml", `allowedMcpServers:
  - serverUrl: https://*.example.com/*
  - serverPackage: npm:@example/*
  - serverPackage: pypi:db-mcp@1.*
deniedMcpServers:
  - serverUrl: "*://old.example.com:*/*"
`)
	return b.mcpbus(append([]string{"config", "check", folder, "--policy", policy}, flags...)...).prints("unpinned-package")
}

func unpackBundle(b *bench) {
	var packed bytes.Buffer
	writer := zip.NewWriter(&packed)
	add := func(name, text string) {
		file, err := writer.Create(name)
		b.must(err)
		_, err = file.Write([]byte(text))
		b.must(err)
	}
	add("manifest.json", `{"manifest_version":"0.3","name":"many","version":"1","description":"d","author":{"name":"a"},
		"server":{"type":"node","mcp_config":{"command":"node","args":["${__dirname}/index.js"]}}}`)
	for i := range 3000 {
		add(fmt.Sprintf("node_modules/p%d/lib/f%d.js", i/20, i), joined(300, func(line int) string { return fmt.Sprintf("exports.v%d = %d\n", line, i*line) }))
	}
	b.must(writer.Close())
	path := b.write("many.mcpb", packed.String())
	time.Sleep(2 * time.Second) // a file that has only just changed is not remembered
	b.mcpbus("plugin", "expand", path).as("at first").prints("active").after(b.emptyHome)
	b.peer("unzip", "unzip", "-d", "out", path).prints("manifest.json").after(func() { b.remove("out") })
	b.race()
	again, bare := b.mcpbus("plugin", "expand", path).as("once unpacked").prints("active"), b.bare()
	b.race()
	again.atMostTimes(2, bare)
}
