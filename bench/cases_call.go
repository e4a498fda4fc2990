package main

import (
	"fmt"
	"time"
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

func toolsServer(b *bench, count int) []string {
	return []string{"trivial", "tools/list=" + b.write(fmt.Sprintf("tools-%d.json", count), toolList(count))}
}

func listTools(b *bench, count int, flags ...string) *contender {
	args := append(append([]string{"tools", "list"}, flags...), "--")
	return b.mcpbus(append(args, toolsServer(b, count)...)...).prints(fmt.Sprint("tool_", count-1))
}

func manyTools(b *bench) {
	ours := listTools(b, 5000)
	server := toolsServer(b, 5000)
	stock := b.stock(server...).prints("tool_4999")
	b.floor("tools/list", "{}", server...).prints("tool_4999")
	b.race()
	ours.faster(6, stock)
}

func listEverything(b *bench) {
	const server = "mcp-server-everything"
	b.need(server)
	ours := b.mcpbus("tools", "list", "--", server).prints("get-sum")
	b.stock(server).prints("get-sum")
	floor := b.floor("tools/list", "{}", server).prints("get-sum")
	b.rounds = 41 // the goal is small beside the noise
	b.race()
	ours.atMostOver(25*time.Millisecond, floor)
}
