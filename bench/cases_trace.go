package main

import (
	"fmt"
	"strings"
)

func init() {
	register("many/trace-batch", "a batch of 20,000 calls, time for each", func(b *bench) {
		const calls = 20_000
		lines := b.write("calls.jsonl", strings.Repeat(echoArguments+"\n", calls))
		plain := b.mcpbus("call", "echo", "--batch", "--", "trivial").as("untraced").reads(lines).does(calls).prints("hello")
		traced := b.mcpbus("call", "echo", "--batch", "--trace", "batch.trace", "--", "trivial").as("traced").reads(lines).does(calls).prints("hello")
		b.race()
		traced.atMostTimes(1.3, plain)
	})
	register("many/trace-timeline", "showing a trace", func(b *bench) {
		show := func(calls int) *contender {
			file := b.write(fmt.Sprint(calls, ".trace"), traceOf(calls, func(int) string { return "hello" }))
			return b.mcpbus("server", "trace", file).as(fmt.Sprint(calls/1000, ",000 calls")).prints(`"outcome":"ok"`)
		}
		short, long := show(20_000), show(200_000)
		b.race()
		long.atMostTimes(linear, short)
		long.peakAtMostTimes(1.2, short)
	})
}
