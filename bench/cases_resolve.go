package main

import (
	"fmt"
	"path/filepath"
	"strings"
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
