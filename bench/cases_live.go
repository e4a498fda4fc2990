package main

import (
	"strings"
	"time"

	"mcpbus/bench/trivial"
)

func init() {
	register("call/blob", "saving a 50 MB blob", func(b *bench) {
		const size = 50 * megabyte
		file := b.write("blob.json", blobResource(size))
		server := []string{"--", "trivial", "resources/read=" + file}
		saved := b.mcpbus(append([]string{"resource", "read", "bench://blob"}, server...)...).as("saved").prints("blobSavedTo")
		b.floor("resources/read", `{"uri":"bench://blob"}`, server[1:]...)
		piped := b.mcpbus(append([]string{"resource", "read", "bench://blob", "-O", "-"}, server...)...).as("-O -").printsAtLeast(size)
		overHTTP := b.mcpbus("resource", "read", b.listen(&webServer{Server: trivial.Server{Files: map[string]string{"resources/read": file}}}), "bench://blob").as("over HTTP").prints("blobSavedTo")
		b.race()
		saved.peakUnder(3 * size)
		piped.peakUnder(3 * size)
		overHTTP.peakUnder(3 * size)
	})
	register("call/plain-call", "a call, with answers, a root and an output limit at hand", func(b *bench) {
		call := func(flags ...string) *contender {
			return b.mcpbus(append(append([]string{"call", "echo", "text=hello"}, flags...), "--", "trivial")...).prints("hello")
		}
		ready := call("--answer", "a=1", "--accept-defaults", "--on-elicit", "true", "--root", ".", "--max-output-tokens", "25000").as("with")
		plain := call().as("without")
		b.race()
		ready.atMostOver(500*time.Microsecond, plain)
	})
	register("call/flood", "a call after a flood of notifications", func(b *bench) {
		flooded := func(label string, count int) *contender {
			const notification = `{"jsonrpc":"2.0","method":"notifications/message","params":{"level":"debug","data":"noise"}}` + "\n"
			noise := b.write(label, strings.Repeat(notification, count))
			result := b.write("result.json", textResult(""))
			return b.mcpbus("call", "big", "--", "sh", "-c", `cat "$0"; exec trivial tools/call="$1"`, noise, result).as(label).prints(lastWords)
		}
		few, many := flooded("10,000", 10_000), flooded("1,000,000", 1_000_000)
		b.race()
		many.peakAtMostTimes(1.5, few)
	})
}
