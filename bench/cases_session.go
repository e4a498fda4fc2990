package main

import "fmt"

func init() {
	register("session/script", "a script of 200 calls to server-everything", func(b *bench) {
		const server, calls = "mcp-server-everything", 200
		b.need(server)
		script := callLoop(b, calls, "s0 echo --config="+b.write("servers.json", serversFile(1, stdioEntry(server))), "message")
		inside := b.mcpbus("session", "sh", script).as("in a session").prints(fmt.Sprint("hello", calls))
		without := b.command("without", "sh", script).prints(fmt.Sprint("hello", calls))
		b.race()
		inside.faster(20, without)
	})
	register("session/call", "a call to a trivial Go server", func(b *bench) {
		const calls = 500 // among which the session's start is lost
		script := callLoop(b, calls, "s1 echo "+keepAlive(b, "trivial"), "text")
		inside := b.mcpbus("session", "sh", script).as("in a session").does(calls).prints(fmt.Sprint("hello", calls))
		kept := b.command("kept by server start", "sh", script).does(calls).prints(fmt.Sprint("hello", calls))
		b.race()
		inside.atMostTimes(1.05, kept) // the same, but for noise
	})
}

// callLoop writes a script that calls a tool again and again, with a numbered hello as that argument.
func callLoop(b *bench, calls int, words, argument string) string {
	return b.write("calls.sh", fmt.Sprintf("for i in $(seq %d); do mcpbus call %s %s=hello$i || exit; done\n", calls, words, argument))
}
