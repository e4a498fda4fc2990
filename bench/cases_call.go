package main

import (
	"fmt"
	"strings"
	"time"

	"mcpbus/bench/trivial"
)

func init() {
	register("call/cold", "one call to a trivial Go server, started for it", coldCall("trivial"))
	register("call/cold-legacy", "the same, with a server from before 2026-07-28", coldCall("trivial", "-legacy"))
	register("call/text", "a 20 MB text result", func(b *bench) {
		ours, stock := largeResult(b, plainText)
		ours.faster(6, stock)
		ours.peakUnder(70 * megabyte)
	})
	for _, shape := range append([]shape{{"structured", "20 MB of structured rows", structuredRows}}, awkwardShapes...) {
		register("call/"+shape.name, shape.title, func(b *bench) {
			ours, stock := largeResult(b, shape.result)
			ours.faster(2, stock)
		})
	}
	register("call/ten-times", "ten times the result", tenTimes)
	register("call/list-5000", "listing 5,000 tools", manyTools)
	register("call/list-everything", "listing the tools of server-everything", listEverything)
	register("call/http-call", "one call to a known 2026-07-28 server over HTTP", httpCall)
	register("call/http-text", "a 20 MB text result over HTTP", largeOverHTTP(false, 4))
	register("call/http-text-stream", "the same as an event stream", largeOverHTTP(true, 2.5))
	register("call/status-50", "server status on 50 servers that each take 200 ms", statusOfMany)
	register("call/blob", "a 50 MB blob", func(b *bench) {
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
	register("call/plain-call", "a call", func(b *bench) {
		call := func(flags ...string) *contender {
			return b.mcpbus(append(append([]string{"call", "echo", "text=hello"}, flags...), "--", "trivial")...).prints("hello")
		}
		ready := call("--answer", "a=1", "--accept-defaults", "--on-elicit", "true", "--root", ".", "--max-output-tokens", "25000").as("with answers, a root and an output limit")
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

const echoArguments = `{"text":"hello"}`

func coldCall(server ...string) func(*bench) {
	return func(b *bench) {
		ours := b.mcpbus(append([]string{"call", "echo", "text=hello", "--"}, server...)...).prints("hello")
		stock := b.stock(append([]string{"-call", "echo", "-args", echoArguments}, server...)...).prints("hello")
		b.floor("tools/call", `{"name":"echo","arguments":`+echoArguments+`}`, server...).prints("hello")
		b.bare()
		b.race()
		ours.atMostTimes(1.15, stock)
	}
}

// callBig adds a call that gets the result in a file, printed as the flags say.
func callBig(b *bench, file string, flags ...string) *contender {
	return b.mcpbus(append(append([]string{"call", "big"}, flags...), "--", "trivial", "tools/call="+file)...).prints(lastWords)
}

func largeResult(b *bench, result func(int) string) (ours, stock *contender) {
	file := b.write("result.json", result(20*megabyte))
	ours = callBig(b, file).printsAtLeast(20 * megabyte)
	stock = b.stock("-call", "big", "trivial", "tools/call="+file).prints(lastWords)
	b.floor("tools/call", `{"name":"big"}`, "trivial", "tools/call="+file).prints(lastWords)
	b.race()
	return ours, stock
}

func tenTimes(b *bench) {
	pair := func(name string, result func(int) string) {
		small := callBig(b, b.write("small.json", result(20*megabyte))).as(name + ", 20 MB")
		large := callBig(b, b.write("large.json", result(200*megabyte))).as(name + ", 200 MB")
		b.race()
		large.atMostTimes(linear, small)
		large.peakAtMostTimes(linear, small)
	}
	pair("text", plainText)
	pair("structured", structuredRows)
}

func toolsServer(b *bench) []string {
	return []string{"trivial", "tools/list=" + b.write("tools.json", toolList(5000))}
}

func listTools(b *bench, flags ...string) *contender {
	args := append(append([]string{"tools", "list"}, flags...), "--")
	return b.mcpbus(append(args, toolsServer(b)...)...).prints("tool_4999")
}

func manyTools(b *bench) {
	ours := listTools(b)
	server := toolsServer(b)
	stock := b.stock(server...).prints("tool_4999")
	b.floor("tools/list", "{}", server...).prints("tool_4999")
	b.race()
	ours.faster(6, stock)
}

func listEverything(b *bench) {
	b.need(everything)
	ours := b.mcpbus("tools", "list", "--", everything).prints("get-sum")
	b.stock(everything).prints("get-sum")
	floor := b.floor("tools/list", "{}", everything).prints("get-sum")
	b.rounds = 41 // the goal is small beside the noise
	b.race()
	ours.atMostOver(25*time.Millisecond, floor)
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
