package main

import (
	"fmt"
	"strings"
)

const everything = "mcp-server-everything"

// fewCold is how many calls or tests stand for a long series in which each starts a Node server, and so costs the same.
const fewCold = 5

func init() {
	register("peers/cold-call", "one cold call, trivial server", func(b *bench) {
		ours := peerCall{"echo", "text", "hello", []string{"trivial"}}.raceCold(b)
		ours.atMostTimes(2, b.fastestPeer())
	})
	register("peers/kept-alive", "one kept-alive call, Node server", func(b *bench) {
		b.need(everything)
		ours := peerCall{"echo", "message", "hello", []string{everything}}.raceKeptAlive(b)
		ours.atMostTimes(2, b.fastestPeer())
	})
	register("peers/script", "a script of 200 calls, Node server", scriptOfCalls)
	register("peers/20MB", "a 20 MB result, cold", largePeerResult(peerCall.raceCold))
	register("peers/20MB-kept", "a 20 MB result, kept alive", largePeerResult(peerCall.raceKeptAlive))
	register("peers/5000-tools", "listing 5,000 tools", func(b *bench) {
		const last = "tool_4999"
		server := toolsServer(b)
		ours := b.mcpbus("tools", "list", configurePeers(b, server...)).prints(last)
		b.peer("mcptools", append([]string{"mcptools", "tools", "--format", "json"}, server...)...).prints(last)
		b.peer("mcptocli", "mcptocli", "s0", "tools", "-o", "json").prints(last)
		b.peer("mcpx", "mcpx", "s0", "--json").prints(last).after(b.stopMCPX)
		b.peer("mcporter", "mcporter", "--config", peerConfigFile, "list", "s0", "--json").prints(last)
		inspect(b, "--method", "tools/list").prints(last)
		b.race()
		ours.faster(5, b.fastestPeer())
	})
	register("peers/1000-calls", "1,000 calls in a batch", batchOfCalls)
	register("peers/100-tests", "100 tests, Node server", suiteOfTests)
}

func largePeerResult(race func(peerCall, *bench) *contender) func(*bench) {
	return func(b *bench) {
		server := []string{"trivial", "tools/call=" + b.write("result.json", plainText(20*megabyte))}
		ours := race(peerCall{"big", "text", lastWords, server}, b)
		ours.faster(15, b.fastestPeer())
		ours.peakAtMostTimes(0.33, b.fastestPeer())
	}
}

// scriptOfCalls starts with nothing running, so the start of a session or a daemon is part of the time.
func scriptOfCalls(b *bench) {
	const calls = 200
	b.need(everything)
	ourCall := "mcpbus call s0 echo message=hello$i " + configurePeers(b, everything)
	ours := b.callLoop("mcpbus", calls, ourCall, "mcpbus", "session")
	without := b.callLoop("no session", fewCold, ourCall).doesOnly(fewCold, calls)
	mcptools := b.callLoop("mcptools", fewCold, `mcptools call echo --params '{"message":"hello'$i'"}' --format json `+everything).
		byPeer("mcptools").doesOnly(fewCold, calls)
	b.callLoop("mcpx", calls, "mcpx s0 echo --message=hello$i").byPeer("mcpx").after(b.stopMCPX)
	b.race()
	ours.faster(20, mcptools)
	ours.faster(20, without)
}

// batchOfCalls feeds the peers' interactive shells from a file, since none has a batch mode.
func batchOfCalls(b *bench) {
	const calls = 1000
	config := configurePeers(b, "trivial")
	lines := func(file, line string) string { return b.write(file, eachWith(calls, "", line+"\n")) }
	batch := lines("calls.jsonl", `{"text":"NAME"}`)
	ours := b.mcpbus("call", "s0", "echo", "--batch", "--parallel", "64", config).reads(batch)
	b.mcpbus("call", "s0", "echo", "--batch", config).as("mcpbus, one at a time").reads(batch)
	b.peer("mcptools shell", "mcptools", "shell", "--format", "json", "trivial").reads(lines("mcptools.txt", `call echo {"text":"NAME"}`))
	b.peer("mcptocli shell", "mcptocli", "s0", "shell").reads(lines("mcptocli.txt", "echo --text NAME"))
	for _, c := range b.contenders {
		c.prints(lastWords)
	}
	b.race()
	ours.faster(2, b.fastestPeer())
}

// suiteOfTests runs mcp-assert as it comes, with a server for each test, and with one server for all, as we do.
func suiteOfTests(b *bench) {
	const tests = 100
	b.need(everything)
	config := configurePeers(b, everything)
	file := b.write("tests.yaml", "tests:\n"+eachWith(tests, "", `  - name: NAME
    steps:
      - {call: echo, arguments: {message: helloNUM}, expect: ['.content[0].text | contains("helloNUM")']}
`))
	ours := b.mcpbus("server", "test", "s0", file, config).prints(lastWords)
	assert := func(count int, flags ...string) *contender {
		for i := range count {
			b.write(fmt.Sprintf("suite%d/%d.yaml", count, i), fmt.Sprintf(`name: %s
server: {command: %s}
assert: {tool: echo, args: {message: hello%d}, expect: {contains: [hello%[3]d]}}
`, itemName(i, count), everything, i))
		}
		args := append([]string{"mcp-assert", "run", "--json", "--suite", fmt.Sprint("suite", count)}, flags...)
		return b.peer(strings.Join(append([]string{"mcp-assert"}, flags...), " "), args...).doesOnly(count, tests).prints(lastWords)
	}
	isolated := assert(fewCold)
	assert(tests, "--reuse-server")
	cold := b.mcpbus("call", "s0", "echo", "message=hello", config).as("one cold call").prints("hello")
	b.race()
	ours.faster(40, isolated)
	ours.atMostTimes(2, cold)
}
