package main

import (
	"strconv"
	"time"
)

func init() {
	register("fuzz/trivial", "fuzzing a trivial Go server, time for each call", func(b *bench) {
		const calls = 5000
		fuzz := b.mcpbus("tools", "fuzz", "echo", "--allow-writes", "--runs", strconv.Itoa(calls), "--", "trivial").does(calls).prints("[]")
		b.race()
		fuzz.within(time.Second / 2000)
	})
}
