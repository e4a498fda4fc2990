package main

import (
	"fmt"
	"strings"
	"time"

	"mcpbus/bench/trivial"
)

func init() {
	register("call/http-call", "one call to a known 2026-07-28 server over HTTP", httpCall)
	register("call/http-text", "a 20 MB text result over HTTP", largeOverHTTP(false, 4))
	register("call/http-text-stream", "the same as an event stream", largeOverHTTP(true, 2.5))
	register("call/status-50", "server status on 50 servers that each take 200 ms", statusOfMany)
}

func httpCall(b *bench) {
	server := &webServer{}
	url := b.listen(server)
	ours := b.mcpbus("call", url, "echo", "text=hello").prints("hello")
	b.stock("-call", "echo", "-args", echoArguments, url).prints("hello")
	b.race()

	server.takeRequests()
	b.setup(ours.args...)
	requests := server.takeRequests()
	ours.goal("at most 2 HTTP requests", fmt.Sprintf("%d (%s)", len(requests), strings.Join(requests, ", ")), len(requests) <= 2)
}

func largeOverHTTP(eventStream bool, times float64) func(*bench) {
	return func(b *bench) {
		file := b.write("result.json", plainText(20*megabyte))
		url := b.listen(&webServer{Server: trivial.Server{Files: map[string]string{"tools/call": file}}, eventStream: eventStream})
		ours := b.mcpbus("call", url, "big").prints(lastWords).printsAtLeast(20 * megabyte)
		stock := b.stock("-call", "big", url).prints(lastWords)
		b.race()
		ours.faster(times, stock)
	}
}

func statusOfMany(b *bench) {
	const delay = 200 * time.Millisecond
	url := b.listen(&webServer{Server: trivial.Server{Delay: delay}})
	status := func(label, entry string) *contender {
		return b.mcpbus("server", "status", "--config", b.write(label+".json", serversFile(50, entry))).as(label).prints(`"s49"`)
	}
	remote := status("HTTP", `{"type":"http","url":"`+url+`"}`)
	local := status("stdio", stdioEntry("trivial", "-delay", delay.String()))
	b.race()
	remote.within(600 * time.Millisecond)
	local.within(600 * time.Millisecond)
}
