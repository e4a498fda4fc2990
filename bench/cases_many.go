package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

func init() {
	register("many/everything", "one call to server-everything", warmEverything)
	register("many/batch", "a call to a trivial Go server", batches("trivial"))
	register("many/batch-legacy", "the same, with a server from before 2026-07-28", batches("trivial", "-legacy"))
	register("many/memory", "a 20 MB result", warmMemory)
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

// keepAlive writes a config with the servers s0 and s1, keeps s1 alive until the case ends, and returns the flag that names the file.
func keepAlive(b *bench, server ...string) (config string) {
	config = "--config=" + b.write("servers.json", serversFile(2, stdioEntry(server...)))
	b.setup("mcpbus", "server", "start", "s1", "--idle", "5m", config)
	b.teardown("mcpbus", "server", "stop", "--all")
	return config
}

func warmEverything(b *bench) {
	b.need(everything)
	config := keepAlive(b, everything)
	warm := b.mcpbus("call", "s1", "echo", "message=hello", config).as("kept alive").prints("hello")
	bare := b.bare()
	cold := b.mcpbus("call", "s0", "echo", "message=hello", config).as("cold").prints("hello")
	b.race()
	warm.faster(25, cold)
	warm.atMostOver(2*time.Millisecond, bare)
}

func batches(server ...string) func(*bench) {
	return func(b *bench) {
		config := keepAlive(b, server...)
		single := b.mcpbus("call", "s0", "echo", "text=hello", config).as("a process for each call").prints("hello")
		batch := func(label string, lines, parallel int, args ...string) *contender {
			input := b.write(fmt.Sprintf("lines-%d.jsonl", lines), strings.Repeat(echoArguments+"\n", lines))
			return b.mcpbus(append([]string{"call", "--batch", "--parallel", strconv.Itoa(parallel)}, args...)...).
				as(label).reads(input).does(lines).prints(fmt.Sprintf(`{"line":%d,"ok":true`, lines))
		}
		type speedUp struct {
			batch *contender
			times float64
		}
		var goals []speedUp
		for _, way := range []struct {
			label            string
			inTurn, parallel float64
			args             []string
		}{
			{"batch", 150, 600, []string{"s0", "echo", config}},
			{"batch, kept alive", 75, 350, []string{"s1", "echo", config}},
			{"batch, through serve", 75, 350, []string{"mcp__s0__echo", "--", "mcpbus", "serve", "s0", config}},
		} {
			goals = append(goals, speedUp{batch(way.label, 5000, 1, way.args...), way.inTurn},
				speedUp{batch(way.label+", --parallel 64", 30_000, 64, way.args...), way.parallel})
		}
		b.race()
		for _, goal := range goals {
			goal.batch.faster(goal.times, single)
		}
	}
}

func warmMemory(b *bench) {
	config := keepAlive(b, "trivial", "tools/call="+b.write("result.json", plainText(20*megabyte)))
	idle := keeperMemory(b)
	warm := b.mcpbus("call", "s1", "big", config).as("kept alive").prints(lastWords).printsAtLeast(20 * megabyte)
	b.mcpbus("call", "s0", "big", config).as("cold").prints(lastWords)
	b.race()
	time.Sleep(time.Second)
	warm.memoryUnder("the idle background process holds", idle, 25*megabyte)
	warm.memoryUnder("afterwards it holds", keeperMemory(b), 25*megabyte)
}

// keeperMemory returns the resident size of the case's one background process, whose lock file has its id.
func keeperMemory(b *bench) int64 {
	locks, _ := filepath.Glob(filepath.Join(b.home, "mcpbus", "run", "servers", "*.lock"))
	for _, lock := range locks {
		text, _ := os.ReadFile(lock)
		if pid, err := strconv.Atoi(string(text)); err == nil {
			return memoryOf(pid, "VmRSS")
		}
	}
	return 0
}
