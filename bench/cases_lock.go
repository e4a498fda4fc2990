package main

func init() {
	register("config/lock-5000", "checking 5,000 tools against their lock", func(b *bench) {
		config := b.write("servers.json", serversFile(1, stdioEntry(toolsServer(b, 5000)...)))
		b.setup("mcpbus", "tools", "lock", "--config", config)
		b.mcpbus("tools", "lock", "--check", "--config", config).as("lock --check").prints("[]")
		named := b.mcpbus("tools", "list", "--config", config).as("list, remembered").prints("tool_4999")
		unnamed := listTools(b, 5000).as("list")
		b.mcpbus("__complete", "call", "--config", config, "s0", "tool_49").as("complete").prints("tool_4999")
		b.race()
		named.atMostTimes(1.15, unnamed)
	})
}
