package main

import "fmt"

func init() {
	register("session/script", "a script of 200 calls to server-everything, time for each", func(b *bench) {
		// Without a session each call costs the same, and 200 would take minutes for each round.
		const server, calls, coldCalls = "mcp-server-everything", 200, 20
		b.need(server)
		words := "s0 echo --config=" + b.write("servers.json", serversFile(1, stdioEntry(server)))
		inside := b.mcpbus("session", "sh", callLoop(b, calls, words, "message")).as("in a session, its start included").does(calls).prints(fmt.Sprint("hello", calls))
		without := b.command("without", "sh", callLoop(b, coldCalls, words, "message")).does(coldCalls).prints(fmt.Sprint("hello", coldCalls))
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
	return b.write(fmt.Sprint(calls, "-calls.sh"), fmt.Sprintf("for i in $(seq %d); do mcpbus call %s %s=hello$i || exit; done\n", calls, words, argument))
}
