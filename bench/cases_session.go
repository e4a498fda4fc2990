package main

import (
	"fmt"
	"slices"
)

// peers/script has a session against none.
func init() {
	register("session/call", "200 calls in a session, trivial server", func(b *bench) {
		const calls = 200 // among which the session's start is lost
		call := "mcpbus call s1 echo text=hello$i " + keepAlive(b, "trivial")
		inside := b.callLoop("mcpbus", calls, call, "mcpbus", "session")
		kept := b.callLoop("after server start", calls, call)
		b.race()
		inside.atMostTimes(1.05, kept) // the same, but for noise
	})
}

// callLoop adds a script that runs a command again and again, under a wrapper if one is given. The command must print hello$i.
func (b *bench) callLoop(label string, calls int, command string, wrapper ...string) *contender {
	script := fmt.Sprintf("for i in $(seq %d); do %s || exit; done", calls, command)
	return b.command(label, slices.Concat(wrapper, []string{"sh", "-c", script})...).prints(fmt.Sprint("hello", calls))
}
