package main

import (
	"fmt"
	"path/filepath"
)

// configRows are the commands that only read and write files.
var configRows = []sweepRow{
	{"config resolve", 500, "servers", func(b *bench, n int) *contender { writeProject(b, n); return b.with() }},
	{"config check", 500, "servers", func(b *bench, n int) *contender { writeProject(b, n); return b.with("--fail-on", "note").exits(1) }},
	{"config add", 500, "servers", func(b *bench, n int) *contender {
		return b.with("added", "--scope", "project", "--", "trivial").prints("added").after(func() { writeProject(b, n) })
	}},
	{"config remove", 500, "servers", func(b *bench, n int) *contender {
		b.write(filepath.Join(b.home, ".claude.json"), `{"mcpServers":{"`+lastWords+`":{"command":"trivial"}}}`) // what is printed afterwards
		return b.with(lastWords, "--scope", "project").after(func() { writeProject(b, n) })
	}},
	{"server approve", 100, "servers", decided},
	{"server reject", 100, "servers", decided},
	{"server disable", 100, "servers", decided},
	{"server enable", 100, "servers", func(b *bench, n int) *contender {
		writeProject(b, n)
		return b.with(itemNames(n)...).after(func() {
			b.write(filepath.Join(b.home, ".claude.json"), fmt.Sprintf(`{"projects":{%q:{"disabledMcpServers":[%s]}}}`, b.dir, each(n, `"NAME"`)))
		})
	}},
	{"plugin list", 50, "plugins", func(b *bench, n int) *contender {
		installPlugins(b, n)
		return b.with().prints(fmt.Sprint("p", n-1))
	}},
	{"plugin expand", 500, "servers", func(b *bench, n int) *contender {
		b.write("kit/.claude-plugin/plugin.json", `{"name":"kit","description":"`+awkward+`"}`)
		b.write("kit/.mcp.json", sweptServers(n))
		return b.with("./kit")
	}},
}

func sweptServers(n int) string {
	return "{\n  \"mcpServers\": {" + each(n, "\n    "+`"NAME": {"command": "npx", "args": ["-y", "@example/pNUM", "${HOME}/TEXT"], `+
		`"env": {"API_KEY": "key-NUM-0123456789", "NOTE": "${NOTE:-TEXT}"}, "extra": DEEP}`) + "\n  }\n}\n"
}

func writeProject(b *bench, n int) { b.write(".mcp.json", sweptServers(n)) }

// decided names every server of a project about which nothing has been decided yet.
func decided(b *bench, n int) *contender {
	writeProject(b, n)
	return b.with(itemNames(n)...).after(b.emptyHome)
}
