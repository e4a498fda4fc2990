package main

import (
	"errors"
	"fmt"
	"strings"
)

// The peers are measured if they are on PATH: mcptools (f/mcptools), mcporter, and the inspector's mcp-inspector and mcpdo.

func init() {
	register("peers/cold-call", "cold call, trivial server", func(b *bench) {
		ours := b.mcpbus("call", "s0", "echo", "text=hello", "--config", peerConfig(b, "trivial")).prints("hello")
		mcptools, mcporter, inspector := peerCalls(b, "echo", "text", "hello", "trivial")
		b.race()
		ours.atMostTimes(2, mcptools)
		ours.faster(30, mcporter)
		ours.faster(30, inspector)
	})
	register("peers/kept-alive", "call to server-everything, kept alive by the clients that can", keptAlivePeers)
	register("peers/20MB", "20 MB result", func(b *bench) {
		server := []string{"trivial", "tools/call=" + b.write("result.json", plainText(20*megabyte))}
		ours := b.mcpbus("call", "s0", "big", "--config", peerConfig(b, server...)).prints(lastWords)
		mcptools, _, _ := peerCalls(b, "big", "text", lastWords, server...)
		b.race()
		ours.faster(5, mcptools)
		ours.peakAtMostTimes(0.5, mcptools)
	})
	register("peers/5000-tools", "listing 5,000 tools", func(b *bench) {
		server := toolsServer(b)
		config := peerConfig(b, server...)
		ours := b.mcpbus("tools", "list", "--config", config).prints("tool_4999")
		mcptools := b.peer("mcptools", append([]string{"mcptools", "tools", "--format", "json"}, server...)...).prints("tool_4999")
		b.peer("mcporter", "mcporter", "--config", config, "list", "s0", "--json").prints("tool_4999")
		inspect(b, config, "--method", "tools/list").prints("tool_4999")
		b.race()
		ours.faster(2.5, mcptools)
	})
	register("peers/1000-calls", "each of 1,000 calls", func(b *bench) {
		calls := b.write("calls.jsonl", strings.Repeat(echoArguments+"\n", 1000))
		batch := func(flags ...string) *contender {
			args := append([]string{"call", "s0", "echo", "--batch", "--config", peerConfig(b, "trivial")}, flags...)
			return b.mcpbus(args...).reads(calls).does(1000).prints(`"line":1000`)
		}
		ours := batch().as("--batch")
		// No peer has a batch mode, so each takes a process for a call. But mcptools' shell can be fed from a file.
		mcptools, _, _ := peerCalls(b, "echo", "text", "hello", "trivial")
		typed := b.write("typed.txt", strings.Repeat("call echo "+echoArguments+"\n", 999)+`call echo {"text":"last"}`+"\n/q\n")
		b.peer("mcptools", "mcptools", "shell", "--format", "json", "trivial").as("its shell").reads(typed).does(1000).prints("last")
		batch("--parallel", "64").as("--parallel 64")
		b.race()
		ours.faster(50, mcptools)
	})
}

const peerConfigFile = "servers.json"

// peerConfig writes a config that names the server s0. It has mcporter import no other host's servers.
func peerConfig(b *bench, server ...string) string {
	return b.write(peerConfigFile, `{"imports":[],"mcpServers":{"s0":`+stdioEntry(server...)+`}}`)
}

func inspect(b *bench, config string, args ...string) *contender {
	b.env = append(b.env, "MCP_INSPECTOR_SECRET_STORE=memory") // not the system's keyring
	return b.peer("inspector", append([]string{"mcp-inspector", "--cli", "--config", config, "--server", "s0"}, args...)...)
}

// peerCalls adds each peer's call of a tool with one argument, whose value the result must hold.
func peerCalls(b *bench, tool, key, value string, server ...string) (mcptools, mcporter, inspector *contender) {
	params := fmt.Sprintf("{%q:%q}", key, value)
	mcptools = b.peer("mcptools", append([]string{"mcptools", "call", tool, "--params", params, "--format", "json"}, server...)...)
	mcporter = b.peer("mcporter", "mcporter", "--config", peerConfigFile, "call", "s0."+tool, "--args", params, "--output", "json")
	inspector = inspect(b, peerConfigFile, "--method", "tools/call", "--tool-name", tool, "--tool-arg", key+"="+value)
	return mcptools.prints(value), mcporter.prints(value), inspector.prints(value)
}

func keptAlivePeers(b *bench) {
	const server = "mcp-server-everything"
	b.need(server)
	config := peerConfig(b, server)
	b.teardown("mcpbus", "server", "stop", "--all")
	b.setup("mcpbus", "server", "start", "s0", "--config", config)
	ours := b.mcpbus("call", "s0", "echo", "message=hello", "--config", config).prints("hello")

	// mcporter's first call starts its daemon. mcptools and the inspector start the server each time.
	b.env = append(b.env, "MCPORTER_KEEPALIVE=s0")
	b.teardown("mcporter", "--config", peerConfigFile, "daemon", "stop")
	mcptools, mcporter, _ := peerCalls(b, "echo", "message", "hello", server)
	if installed("mcpdo") {
		b.teardown("mcpdo", "daemon", "stop")
		b.setup("mcpdo", "--config", config, "connect", "s0")
		b.peer("inspector", "mcpdo", "--connection", "s0", "--format", "json", "tools/call", "echo", `{"message":"hello"}`).as("mcpdo").prints("hello")
	}
	b.race()
	if mcporter.time > 0 && !strings.Contains(b.setup("mcporter", "--config", peerConfigFile, "daemon", "status"), "s0: connected") {
		b.must(errors.New("mcporter's daemon did not keep the server"))
	}
	ours.faster(20, mcptools)
	ours.faster(40, mcporter)
}
